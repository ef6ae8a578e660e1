/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * svmdev's OpenCL extensions, for host programs. Each NAME_fn is the type of what
 * clGetExtensionFunctionAddressForPlatform() returns for "NAME".
 */
#ifndef SVMDEV_OPENCL_H
#define SVMDEV_OPENCL_H

#include <svmdev.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_svmdev_stream 1

/* A kernel takes one through clSetKernelArg(kernel, index, sizeof(stream), &stream). */
typedef struct svmdev_stream *cl_stream_svmdev;

/* As svmdev_create_stream(). A bad size is CL_INVALID_VALUE. */
typedef cl_stream_svmdev (*clCreateStreamSVMDEV_fn)(cl_context context, size_t buffer_size,
						    size_t statement_size, cl_int *errcode_ret);

/* A handle that is no stream is CL_INVALID_VALUE. Queued kernels keep the streams that they use. */
typedef cl_int (*clRetainStreamSVMDEV_fn)(cl_stream_svmdev stream);
typedef cl_int (*clReleaseStreamSVMDEV_fn)(cl_stream_svmdev stream);

/* As svmdev_set_output(). */
typedef cl_int (*clSetOutputCallbackSVMDEV_fn)(cl_context context,
					       void (*output)(void *data, cl_stream_svmdev stream,
							      const char *text, size_t length,
							      unsigned int flags),
					       void *data);

#define cl_svmdev_query 1

/* As svmdev_query(), for the context's first device. */
typedef cl_int (*clQueryContextSVMDEV_fn)(cl_context context, enum svmdev_query what,
					  cl_ulong *value);

#ifdef __cplusplus
}
#endif

#endif
