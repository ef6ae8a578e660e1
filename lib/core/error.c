// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"

static __thread cl_int last_code;
static pthread_key_t last_reason;
static bool debug;

static __attribute__((constructor)) void error_init(void)
{
	pthread_key_create(&last_reason, free);
	debug = !strcmp(getenv("SVMDEV_DEBUG") ?: "", "1");
}

static void keep(cl_int code, char *reason)
{
	free(pthread_getspecific(last_reason));
	pthread_setspecific(last_reason, reason);
	last_code = code;
}

void error_set(cl_int code, const char *reason)
{
	keep(code, reason ? strdup(reason) : NULL);
}

void error_notify(struct context *context, const char *reason)
{
	__typeof__(context->notify) call;
	void *data;

	pthread_mutex_lock(&context->lock);
	call = context->notify;
	data = context->notify_data;
	pthread_mutex_unlock(&context->lock);
	if (call)
		call(reason, NULL, 0, data);
}

void error_report(struct context *context, cl_int code, const char *format, ...)
{
	va_list args;
	char *reason;

	va_start(args, format);
	if (vasprintf(&reason, format, args) < 0)
		reason = NULL;
	va_end(args);
	if (reason && debug)
		fprintf(stderr, "svmdev: %s (error %d)\n", reason, code);
	/* The callback may be refused something itself, so keep the reason afterwards. */
	if (reason && context && !object_is_inherited(&context->object))
		error_notify(context, reason);
	keep(code, reason);
}

cl_int error_code(void)
{
	return last_code;
}

const char *error_reason(void)
{
	return pthread_getspecific(last_reason) ?: last_code ? "out of memory" : "no error";
}
