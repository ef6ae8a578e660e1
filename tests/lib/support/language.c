// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/language.h"

#define INTS 4096

static const char preamble[] =
	"#define KERNEL kernel void k(global int *data, local int *shared, global int *failed)\n"
	"#define ID(d) (get_global_id(d) - get_global_offset(d))\n"
	"#define ITEM ((ID(2) * get_global_size(1) + ID(1)) * get_global_size(0) + ID(0))\n"
	"#define CHECK(c) (failed[ITEM] = failed[ITEM] > 0 ? failed[ITEM] : (c) ? 0 : __LINE__)\n"
	"#line 1\n";

static int check_once(struct opencl *cl, const char *source, const char *options,
		      const struct language_range *range)
{
	cl_kernel kernel = opencl_kernel(cl, source, options, "k");
	size_t items = 1, dims = 0;
	int *failed, result = 0;

	while (dims < 3 && range->global[dims])
		items *= range->global[dims++];
	failed = memset(opencl_svm(cl, items * sizeof(int)), -1, items * sizeof(int));
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, opencl_svm(cl, INTS * sizeof(int))));
	opencl_must(clSetKernelArg(kernel, 1, INTS * sizeof(int), NULL));
	opencl_must(clSetKernelArgSVMPointer(kernel, 2, failed));
	opencl_must(clEnqueueNDRangeKernel(cl->queue, kernel, dims, range->offset, range->global,
					   range->local[0] ? range->local : NULL, 0, NULL, NULL));
	opencl_must(clFinish(cl->queue));
	opencl_must(clReleaseKernel(kernel));
	for (size_t i = 0; i < items && !result; i++)
		result = failed[i];
	return result;
}

int language_check(struct opencl *cl, const char *source, const char *options,
		   const struct language_range *range)
{
	char *whole, *unoptimized;
	int result;

	if (asprintf(&whole, "%s%s", preamble, source) < 0 ||
	    asprintf(&unoptimized, "%s -cl-opt-disable", options) < 0)
		abort();
	result = check_once(cl, whole, options, range) ?: check_once(cl, whole, unoptimized, range);
	free(unoptimized);
	free(whole);
	return result;
}

const char *language_refusal(struct opencl *cl, const char *source, const char *options)
{
	cl_program program = opencl_source(cl, source);
	cl_int err = clBuildProgram(program, 0, NULL, options, NULL, NULL);
	const char *log = opencl_log(cl, program);

	opencl_must(err ? CL_SUCCESS : CL_INVALID_PROGRAM);
	opencl_must(clReleaseProgram(program));
	return log;
}
