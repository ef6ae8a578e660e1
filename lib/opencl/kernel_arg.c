// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Setting a kernel's arguments and its execution info. */
#include <stdio.h>
#include <string.h>

#include "core/memory/svm.h"
#include "opencl/usm.h"

static void warn_of_svm_arg(struct kernel *kernel, cl_uint index)
{
	struct context *context = kernel->program->context;
	char what[256];

	if (kernel->args[index].warned)
		return;
	kernel->args[index].warned = true;
	snprintf(what, sizeof(what),
		 "clSetKernelArg() is given an SVM pointer, for argument %u of kernel \"%.80s\"",
		 index, kernel->info->name);
	context->checker->warn(context, what, NULL, "use clSetKernelArgSVMPointer()");
}

static cl_int set_memory_arg(struct kernel *kernel, cl_uint index, size_t size, const void *value)
{
	struct context *context = kernel->program->context;
	struct buffer *buffer;
	void *given = NULL;

	if (size != sizeof(cl_mem))
		return refuse(context, CL_INVALID_ARG_SIZE,
			      "argument %u of %s is a buffer, whose handle has %zu bytes, not %zu",
			      index, kernel->info->name, sizeof(cl_mem), size);
	if (value)
		memcpy(&given, value, sizeof(given));

	if (!given) {
		kernel_set_address(kernel, index, NULL);
		return CL_SUCCESS;
	}
	buffer = buffer_lookup(context, given);
	if (buffer && !buffer->image.shape) {
		kernel_set_buffer(kernel, index, buffer);
		return CL_SUCCESS;
	}
	/* Against the specification, some programs pass an SVM pointer this way. */
	if (svm_find(context, given, NULL)) {
		warn_of_svm_arg(kernel, index);
		return kernel_set_svm_pointer(kernel, index, given);
	}
	if (context->checker->owns(given))
		return kernel_refuse_pointer(kernel, index, CL_INVALID_MEM_OBJECT, given);
	return refuse(context, CL_INVALID_MEM_OBJECT,
		      "argument %u of %s: %p is no buffer or SVM of the context", index,
		      kernel->info->name, given);
}

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
	struct kernel *kernel = (struct kernel *)handle;
	const struct binary_arg *arg;
	cl_int err;

	err = handle_validate(kernel, OBJECT_KERNEL) ?: kernel_arg_info(kernel, index, &arg);
	if (err)
		return err;
	if (arg_is_pointer(arg))
		return set_memory_arg(kernel, index, size, value);
	return kernel_set_arg(kernel, index, size, value);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
	return first_error(handle_validate(kernel, OBJECT_KERNEL),
			   kernel_set_svm_pointer((struct kernel *)kernel, index, pointer));
}

static cl_int set_system_svm(struct kernel *kernel, size_t size, const cl_bool *wanted)
{
	struct context *context = kernel->program->context;

	if (size != sizeof(*wanted) || !wanted)
		return refuse(context, CL_INVALID_VALUE, "the value must be one cl_bool");
	if (*wanted && !(context->common.svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
		return refuse(context, CL_INVALID_OPERATION, "the device has no system SVM");
	kernel->system_svm_off = !*wanted;
	return CL_SUCCESS;
}

static cl_int set_indirect_access(struct kernel *kernel, cl_kernel_exec_info name,
				  enum memory_class class, size_t size, const cl_bool *wanted)
{
	cl_int err = usm_validate_exec_info(kernel->program->context, name, size, wanted);

	if (!err)
		kernel->indirect_access = *wanted ? kernel->indirect_access | class :
						    kernel->indirect_access & ~class;
	return err;
}

static cl_int set_pointers(struct kernel *kernel, enum kernel_list list, size_t size,
			   void *const *pointers)
{
	if (size % sizeof(void *) || (size && !pointers))
		return refuse(kernel->program->context, CL_INVALID_VALUE,
			      "the value must be a list of pointers");
	return kernel_declare(kernel, list, pointers, size / sizeof(void *));
}

cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size,
			   const void *value)
{
	struct kernel *kernel = (struct kernel *)handle;
	cl_int err;

	err = handle_validate(kernel, OBJECT_KERNEL) ?:
		      svm_validate_supported(kernel->program->context);
	if (err)
		return err;

	switch (name) {
	case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
		return set_indirect_access(kernel, name, MEMORY_USM_HOST, size, value);
	case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
		return set_indirect_access(kernel, name, MEMORY_USM_DEVICE, size, value);
	case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
		return set_indirect_access(kernel, name, MEMORY_USM_SHARED, size, value);
	case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
		return set_pointers(kernel, KERNEL_USM_POINTERS, size, value);
	case CL_KERNEL_EXEC_INFO_SVM_PTRS:
		return set_pointers(kernel, KERNEL_SVM_POINTERS, size, value);
	case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
		return set_system_svm(kernel, size, value);
	default:
		return refuse(kernel->program->context, CL_INVALID_VALUE,
			      "unknown execution info %#x", name);
	}
}
