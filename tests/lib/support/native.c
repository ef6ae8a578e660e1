// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/native.h"
#include "support/spirv.h"

static void must(bool done)
{
	if (!done) {
		fprintf(stderr, "# %s\n", svmdev_reason());
		abort();
	}
}

void native_open(struct native *native, const char *source, const char *options)
{
	*native =
		(struct native){ .context = svmdev_open(NULL), .lock = PTHREAD_MUTEX_INITIALIZER };
	must(native->context);
	if (source && spirv_level()) {
		struct spirv_module module = spirv_compile(source, options, spirv_level());

		native->program = svmdev_build_spirv(native->context, module.words, module.size,
						     NULL, 0, options);
		free(module.words);
	} else if (source) {
		native->program = svmdev_build(native->context, source, options);
	}
	must(!source || native->program);
}

void native_close(struct native *native)
{
	svmdev_finish(native->context);
	while (native->kernel_count)
		svmdev_release(native->kernels[--native->kernel_count]);
	svmdev_release(native->program);
	svmdev_release(native->context);
	if (native->capture)
		fclose(native->capture);
	free(native->text);
}

bool native_is_accel(const struct native *native)
{
	return !strcmp(svmdev_device_name(native->context), "accel");
}

cl_ulong native_query(const struct native *native, enum svmdev_query what)
{
	cl_ulong value;

	must(!svmdev_query(native->context, what, &value));
	return value;
}

void *native_share(struct native *native, const volatile void *memory, size_t size)
{
	if (!(native_query(native, SVMDEV_QUERY_SVM_CAPABILITIES) &
	      CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
		/* A test may ask again for the same variable. */
		must(!svmdev_register(native->context, (void *)memory, size) ||
		     strstr(svmdev_reason(), "overlap"));
	return (void *)memory;
}

struct svmdev_kernel *native_kernel(struct native *native, const char *name)
{
	struct svmdev_kernel *kernel = svmdev_find_kernel(native->program, name);

	must(kernel && native->kernel_count < sizeof(native->kernels) / sizeof(kernel));
	native->kernels[native->kernel_count++] = kernel;
	return kernel;
}

void native_start(struct native *native, const char *name, const struct svmdev_range *range,
		  const struct svmdev_arg *args, unsigned int arg_count,
		  struct svmdev_event **event)
{
	struct svmdev_kernel *kernel = svmdev_find_kernel(native->program, name);

	must(!svmdev_launch(native->context, kernel, range, args, arg_count, event));
	svmdev_release(kernel);
}

cl_int native_run(struct native *native, const char *name, const struct svmdev_range *range,
		  const struct svmdev_arg *args, unsigned int arg_count)
{
	struct svmdev_event *event;
	cl_int status;

	native_start(native, name, range, args, arg_count, &event);
	status = svmdev_wait(event);
	svmdev_release(event);
	return status;
}

static void collect(void *data, struct svmdev_stream *stream, const char *text, size_t length,
		    unsigned int flags)
{
	struct native *native = data;

	pthread_mutex_lock(&native->lock);
	fwrite(text, 1, length, native->capture);
	native->statements++;
	native->cuts += !!(flags & SVMDEV_OUTPUT_CUT);
	native->last_stream = stream;
	pthread_mutex_unlock(&native->lock);
}

void native_capture(struct native *native)
{
	native->capture = open_memstream(&native->text, &native->length);
	must(!svmdev_set_output(native->context, collect, native));
}

const char *native_output(struct native *native)
{
	static char *taken;

	free(taken);
	pthread_mutex_lock(&native->lock);
	fflush(native->capture);
	taken = strndup(native->text, native->length);
	rewind(native->capture);
	pthread_mutex_unlock(&native->lock);
	return taken;
}

const char *text_of_file(const char *path)
{
	static size_t size;
	static char *text;
	FILE *file = fopen(path, "re");
	bool has_text = file && getdelim(&text, &size, '\0', file) > 0;

	if (file)
		fclose(file);
	return has_text ? text : "";
}

static pid_t first_child(pid_t parent)
{
	glob_t threads = {};
	pid_t child = 0;
	char pattern[64];

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", parent);
	glob(pattern, 0, NULL, &threads);
	for (size_t i = 0; !child && i < threads.gl_pathc; i++)
		child = atoi(text_of_file(threads.gl_pathv[i]));
	globfree(&threads);
	return child;
}

pid_t find_worker(void)
{
	pid_t keeper = first_child(getpid());

	return keeper ? first_child(keeper) : 0;
}
