// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The how-to through <svmdev.h>. A failed call hands NULL on, so one check at the end will do. */
#include <err.h>
#include <stdio.h>

#include <svmdev.h>

static const char source[] = "kernel void add_one(global int *data, int count) {"
			     "	if (get_global_id(0) < count) data[get_global_id(0)]++; }";

int main(void)
{
	int count = 1 << 18, right = 0;
	size_t size = count * sizeof(int);
	struct svmdev_context *context = svmdev_open(NULL);
	struct svmdev_program *program = svmdev_build(context, source, NULL);
	struct svmdev_kernel *kernel = svmdev_find_kernel(program, "add_one");
	int *data =
		svmdev_alloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 64);
	struct svmdev_arg args[] = { SVMDEV_ARG(data), SVMDEV_ARG(count) };
	struct svmdev_range range = { .global = { count } };
	struct svmdev_event *event;
	cl_ulong start, end, copied;

	if (!kernel || !data)
		errx(1, "%s", svmdev_reason());
	for (int i = 0; i < count; i++)
		data[i] = i;
	if (svmdev_launch(context, kernel, &range, args, 2, &event) || svmdev_wait(event) ||
	    svmdev_profile(event, CL_PROFILING_COMMAND_START, &start) ||
	    svmdev_profile(event, CL_PROFILING_COMMAND_END, &end) ||
	    svmdev_query(context, SVMDEV_QUERY_BYTES_COPIED, &copied))
		errx(1, "%s", svmdev_reason());
	for (int i = 0; i < count; i++)
		right += data[i] == i + 1;
	printf("%d of %d right on %s, in %.3f ms, with %lu bytes copied\n", right, count,
	       svmdev_device_name(context), (end - start) / 1e6, copied);

	svmdev_free(context, data);
	svmdev_release(event);
	svmdev_release(kernel);
	svmdev_release(program);
	svmdev_release(context);
	return right != count;
}
