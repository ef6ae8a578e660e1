// SPDX-License-Identifier: GPL-2.0 OR MIT
/* USM allocations. Each is an SVM allocation, with a struct usm_info for the queries. */
#include "core/memory/svm.h"
#include "opencl/info.h"
#include "opencl/usm.h"

#define PLACEMENTS \
	(CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL)

cl_bitfield usm_capabilities(const struct device *device, cl_uint type)
{
	cl_device_svm_capabilities needed = CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
	cl_bitfield offered = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL |
			      CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;

	if (type == CL_MEM_TYPE_DEVICE_INTEL)
		needed = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
	else if (type == CL_MEM_TYPE_UNKNOWN_INTEL)
		needed = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
	if (device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
		offered |= CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
	if (device->svm & CL_DEVICE_SVM_ATOMICS)
		offered |= CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
	return device->svm & needed ? offered : 0;
}

static cl_int validate_offered(struct context *context, cl_uint type)
{
	if (!usm_capabilities(&context->common, type))
		return refuse(context, CL_INVALID_OPERATION,
			      "SVMDEV_SVM leaves the device without this kind of USM");
	return CL_SUCCESS;
}

static cl_int read_usm_properties(struct context *context,
				  const cl_mem_properties_intel *properties, struct usm_info *usm)
{
	cl_bitfield known = CL_MEM_ALLOC_WRITE_COMBINED_INTEL |
			    (usm->type == CL_MEM_TYPE_SHARED_INTEL ? PLACEMENTS : 0);

	if (!properties || !*properties)
		return CL_SUCCESS;
	if (*properties != CL_MEM_ALLOC_FLAGS_INTEL || properties[2])
		return refuse(context, CL_INVALID_PROPERTY,
			      "the only property is CL_MEM_ALLOC_FLAGS_INTEL, at most once");
	if (properties[1] & ~known || (properties[1] & PLACEMENTS) == PLACEMENTS)
		return refuse(context, CL_INVALID_PROPERTY,
			      "the flags %#lx do not apply to this kind of USM", properties[1]);
	usm->flags = properties[1];
	return CL_SUCCESS;
}

static cl_int read_device(struct context *context, cl_device_id device, struct usm_info *usm)
{
	if (!device && usm->type != CL_MEM_TYPE_DEVICE_INTEL)
		return CL_SUCCESS;
	usm->member = handle_member(context, device);
	return usm->member ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static void *allocate(cl_context handle, cl_uint type, cl_device_id device,
		      const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
		      cl_int *errcode_ret)
{
	struct context *context = (struct context *)handle;
	struct usm_info usm = { .type = type };
	cl_svm_mem_flags flags =
		type == CL_MEM_TYPE_DEVICE_INTEL ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
	void *memory;
	cl_int err;

	err = first_error(handle_validate(context, OBJECT_CONTEXT),
			  read_device(context, device, &usm), validate_offered(context, type),
			  read_usm_properties(context, properties, &usm));
	if (err)
		return failure(err, errcode_ret);
	memory = svm_alloc_usm(context, flags, size, alignment, usm);
	if (!memory)
		return failure(error_code(), errcode_ret);
	return outcome(CL_SUCCESS, memory, errcode_ret);
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
			  size_t size, cl_uint alignment, cl_int *errcode_ret)
{
	return allocate(context, CL_MEM_TYPE_HOST_INTEL, NULL, properties, size, alignment,
			errcode_ret);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
			    const cl_mem_properties_intel *properties, size_t size,
			    cl_uint alignment, cl_int *errcode_ret)
{
	return allocate(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment,
			errcode_ret);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
			    const cl_mem_properties_intel *properties, size_t size,
			    cl_uint alignment, cl_int *errcode_ret)
{
	return allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment,
			errcode_ret);
}

static cl_int free_usm(cl_context handle, void *pointer,
		       cl_int (*release)(struct context *context, void *pointer))
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);

	if (!context)
		return CL_INVALID_CONTEXT;
	if (svm_find(context, pointer, NULL) && !svm_describe(context, pointer).usm.type)
		return refuse(context, CL_INVALID_VALUE, "%p is SVM, and no USM", pointer);
	return release(context, pointer);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
	return free_usm(context, pointer, svm_free);
}

cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
	return free_usm(context, pointer, svm_free_blocking);
}

static cl_int allocation_info(struct context *context, struct svm_description found,
			      const struct query *query)
{
	const struct usm_info *usm = &found.usm;
	const struct info table[] = {
		INFO(CL_MEM_ALLOC_TYPE_INTEL, cl_uint, usm->type ?: CL_MEM_TYPE_UNKNOWN_INTEL),
		INFO_HANDLE(CL_MEM_ALLOC_BASE_PTR_INTEL, usm->type ? found.start : NULL),
		INFO(CL_MEM_ALLOC_SIZE_INTEL, size_t, usm->type ? found.size : 0),
		INFO_HANDLE(CL_MEM_ALLOC_DEVICE_INTEL, usm->member ? usm->member->device : NULL),
		INFO(CL_MEM_ALLOC_FLAGS_INTEL, cl_mem_alloc_flags_intel, usm->flags),
	};

	return info_answer(context, query, table, ARRAY_SIZE(table));
}

cl_int clGetMemAllocInfoINTEL(cl_context handle, const void *pointer, cl_mem_info_intel name,
			      size_t size, void *value, size_t *size_ret)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	const struct query query = { name, size, value, size_ret };

	if (!context)
		return CL_INVALID_CONTEXT;
	return allocation_info(context, svm_describe(context, pointer), &query);
}

/* The pointer is not validated: SYCL passes every pointer that a kernel captures, used or not. */
cl_int clSetKernelArgMemPointerINTEL(cl_kernel handle, cl_uint index, const void *pointer)
{
	struct kernel *kernel = (struct kernel *)handle;
	const struct binary_arg *arg = NULL;
	cl_int err = handle_validate(kernel, OBJECT_KERNEL) ?: kernel_arg_info(kernel, index, &arg);

	if (err)
		return err;
	if (!arg_is_pointer(arg))
		return refuse(kernel->program->context, CL_INVALID_ARG_VALUE,
			      "argument %u of %s is not a pointer to global or constant memory",
			      index, kernel->info->name);
	kernel_set_address(kernel, index, pointer);
	return CL_SUCCESS;
}

cl_int usm_validate_exec_info(struct context *context, cl_kernel_exec_info name, size_t size,
			      const void *value)
{
	if (size != sizeof(cl_bool) || !value)
		return refuse(context, CL_INVALID_VALUE, "the value must be one cl_bool");
	return validate_offered(context, name == CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL ?
						 CL_MEM_TYPE_DEVICE_INTEL :
						 CL_MEM_TYPE_SHARED_INTEL);
}
