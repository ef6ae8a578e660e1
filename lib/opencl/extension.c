// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Our own extensions, and how programs and ICD loaders find functions. */
#include <string.h>

#include "core/queue/stream.h"
#include "opencl/command_buffer.h"
#include "opencl/extension.h"

#include <svmdev/opencl.h>

static cl_stream_svmdev create_stream(cl_context context, size_t buffer_size, size_t statement_size,
				      cl_int *errcode_ret)
{
	struct stream *stream = NULL;
	cl_int err;

	err = first_error(handle_validate(context, OBJECT_CONTEXT),
			  stream_create((struct context *)context, buffer_size, statement_size,
					&stream));
	return outcome(err, stream, errcode_ret);
}

static cl_int retain_stream(cl_stream_svmdev stream)
{
	return handle_retain(stream, OBJECT_STREAM);
}

static cl_int release_stream(cl_stream_svmdev stream)
{
	return handle_release(stream, OBJECT_STREAM);
}

static cl_int set_output(cl_context context, output_fn *output, void *data)
{
	cl_int err = handle_validate(context, OBJECT_CONTEXT);

	if (!err)
		output_set((struct context *)context, output, data);
	return err;
}

static cl_int query_context(cl_context handle, enum svmdev_query what, cl_ulong *value)
{
	struct context *context = (struct context *)handle;

	return first_error(handle_validate(context, OBJECT_CONTEXT), validate_given(context, value),
			   member_query(context->members, what, value));
}

static const struct named_function functions[] = {
	{ "clCreateStreamSVMDEV", create_stream },
	{ "clRetainStreamSVMDEV", retain_stream },
	{ "clReleaseStreamSVMDEV", release_stream },
	{ "clSetOutputCallbackSVMDEV", set_output },
	{ "clQueryContextSVMDEV", query_context },
	{ "clCreateProgramWithILKHR", clCreateProgramWithIL },
	{ "clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo },
	{ "clGetKernelSuggestedLocalWorkSizeKHR", clGetKernelSuggestedLocalWorkSizeKHR },
	{ "clCreateCommandBufferKHR", create_command_buffer },
	{ "clRetainCommandBufferKHR", retain_command_buffer },
	{ "clReleaseCommandBufferKHR", release_command_buffer },
	{ "clFinalizeCommandBufferKHR", finalize_command_buffer },
	{ "clEnqueueCommandBufferKHR", enqueue_command_buffer },
	{ "clGetCommandBufferInfoKHR", get_command_buffer_info },
	{ "clUpdateMutableCommandsKHR", update_mutable_commands },
	{ "clGetMutableCommandInfoKHR", get_mutable_command_info },
	{ "clHostMemAllocINTEL", clHostMemAllocINTEL },
	{ "clDeviceMemAllocINTEL", clDeviceMemAllocINTEL },
	{ "clSharedMemAllocINTEL", clSharedMemAllocINTEL },
	{ "clMemFreeINTEL", clMemFreeINTEL },
	{ "clMemBlockingFreeINTEL", clMemBlockingFreeINTEL },
	{ "clGetMemAllocInfoINTEL", clGetMemAllocInfoINTEL },
	{ "clSetKernelArgMemPointerINTEL", clSetKernelArgMemPointerINTEL },
	{ "clEnqueueMemFillINTEL", clEnqueueMemFillINTEL },
	{ "clEnqueueMemsetINTEL", clEnqueueMemsetINTEL },
	{ "clEnqueueMemcpyINTEL", clEnqueueMemcpyINTEL },
	{ "clEnqueueMigrateMemINTEL", clEnqueueMigrateMemINTEL },
	{ "clEnqueueMemAdviseINTEL", clEnqueueMemAdviseINTEL },
	{ "clIcdGetPlatformIDsKHR", clIcdGetPlatformIDsKHR },
	/* ocl-icd asks for this before it trusts the dispatch table. */
	{ "clGetPlatformInfo", clGetPlatformInfo },
};

void *function_named(const char *name, const struct named_function *table, size_t count)
{
	for (size_t i = 0; name && i < count; i++) {
		if (!strcmp(table[i].name, name))
			return table[i].function;
	}
	return NULL;
}

void *find_function(const char *name)
{
	void *function = function_named(name, functions, ARRAY_SIZE(functions));

	return function ?: find_recording_function(name);
}

/*
 * The only OpenCL function that the library exports. With an empty version, dlsym() finds it but
 * linkers do not. So a program that links -lsvmdev before -lOpenCL still calls the loader's
 * function of this name.
 */
__asm__(".symver find_function, clGetExtensionFunctionAddress@");

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
	return handle_validate(platform, OBJECT_PLATFORM) ? NULL : find_function(name);
}
