// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "core/check_settings.h"
#include "core/context.h"

#define FAILURE_BURST 10

struct deferred_message {
	STAILQ_ENTRY(deferred_message) link;
	struct context *context;
	char text[];
};

static __thread bool deferring;
static __thread STAILQ_HEAD(, deferred_message) deferred;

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

static void defer(struct context *context, const char *reason)
{
	size_t size = strlen(reason) + 1;
	struct deferred_message *message = malloc(sizeof(*message) + size);

	if (!message)
		return;
	message->context = context;
	memcpy(message->text, reason, size);
	STAILQ_INSERT_TAIL(&deferred, message, link);
}

void error_notify(struct context *context, const char *reason)
{
	notify_fn *call;
	void *data;

	if (deferring) {
		defer(context, reason);
		return;
	}
	pthread_mutex_lock(&context->lock);
	call = context->notify;
	data = context->notify_data;
	pthread_mutex_unlock(&context->lock);
	if (call)
		call(reason, NULL, 0, data);
}

void error_defer_begin(void)
{
	deferring = true;
	STAILQ_INIT(&deferred);
}

void error_defer_end(void)
{
	struct deferred_message *message = STAILQ_FIRST(&deferred), *next;

	deferring = false;
	for (; message; message = next) {
		next = STAILQ_NEXT(message, link);
		error_notify(message->context, message->text);
		free(message);
	}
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
	/* The callback may make a failing call of its own, so store this error after it. */
	if (reason && context && !object_is_inherited(&context->object))
		error_notify(context, reason);
	keep(code, reason);
}

void error_sanitize(char *text)
{
	for (; *text; text++) {
		if (*text == '\t')
			*text = ' ';
		else if (*text != '\n' && ((unsigned char)*text < ' ' || *text == '\x7f'))
			*text = '?';
	}
}

/* It uses _exit(), because exit handlers could tear down what other threads still use. */
void error_exit_if_fatal(void)
{
	if (!check_settings.fatal)
		return;
	if (!ftrylockfile(stdout))
		fflush_unlocked(stdout);
	_exit(EX_SOFTWARE);
}

/* A rate limit: FAILURE_BURST lines at once, and after that one line a second. */
static bool may_print_failure(void)
{
	static _Atomic uint64_t empty_at_ns;
	uint64_t now = monotonic_ns(), seen = empty_at_ns;

	do {
		if (seen > now + (FAILURE_BURST - 1UL) * NSEC_PER_SEC)
			return false;
	} while (!atomic_compare_exchange_weak(&empty_at_ns, &seen, MAX(seen, now) + NSEC_PER_SEC));
	return true;
}

void error_print_failure(const char *reason)
{
	static atomic_ulong left_out;
	char line[PIPE_BUF];
	unsigned long earlier;

	if (!may_print_failure() && !check_settings.fatal) {
		left_out++;
		return;
	}
	snprintf(line, sizeof(line), "%s", reason);
	error_sanitize(line);
	line[strcspn(line, "\n")] = '\0';
	earlier = atomic_exchange(&left_out, 0);
	/* The program may hold the lock of the stderr stream, so write to the descriptor. */
	if (earlier)
		dprintf(STDERR_FILENO, "svmdev: %s (and %lu earlier failures were not shown)\n",
			line, earlier);
	else
		dprintf(STDERR_FILENO, "svmdev: %s\n", line);
	error_exit_if_fatal();
}

cl_int error_code(void)
{
	return last_code;
}

const char *error_reason(void)
{
	return pthread_getspecific(last_reason) ?: last_code ? "out of memory" : "no error";
}
