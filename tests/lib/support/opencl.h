/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* OpenCL set-up for tests. A helper that cannot do its job says why and fails the test. */
#ifndef SVMDEV_TESTS_OPENCL_H
#define SVMDEV_TESTS_OPENCL_H

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <svmdev/opencl.h>

struct opencl {
	cl_platform_id platform;
	cl_device_id device;
	cl_context context;
	cl_command_queue queue; /* in order, with profiling */
};

/* Opens the first device, which SVMDEV_DEVICE chooses, through the ICD loader. */
void opencl_open(struct opencl *cl);
void opencl_close(struct opencl *cl);

/* For calls that are not the point of a test, and for code outside the harness's macros. */
#define opencl_must(call) opencl_must_at(call, __FILE__, __LINE__)
void opencl_must_at(cl_int err, const char *file, int line);

/* The program is not built yet. */
cl_program opencl_source(struct opencl *cl, const char *source);
cl_program opencl_build(struct opencl *cl, const char *source, const char *options);

/* The log is valid until the thread's next call of this. */
const char *opencl_log(struct opencl *cl, cl_program program);

/* Builds a program and returns one of its kernels, which alone keeps the program. */
cl_kernel opencl_kernel(struct opencl *cl, const char *source, const char *options,
			const char *name);

/* Zeroed, fine-grained and with atomics. It goes with the context. */
void *opencl_svm(struct opencl *cl, size_t size);

/* Starts as a copy of @contents, unless that is NULL. */
cl_mem opencl_buffer(struct opencl *cl, size_t size, const void *contents);

/* Runs a range of one dimension and returns how that ended. A @local of 0 leaves it open. */
cl_int opencl_run(struct opencl *cl, cl_kernel kernel, size_t global, size_t local);

cl_int opencl_status(cl_event event);
cl_ulong opencl_counter(struct opencl *cl, enum svmdev_query what);

#endif
