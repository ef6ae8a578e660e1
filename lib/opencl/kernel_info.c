// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Kernel queries. */
#include "opencl/info.h"

cl_int clGetKernelInfo(cl_kernel handle, cl_kernel_info name, size_t size, void *value,
		       size_t *size_ret)
{
	struct kernel *kernel = handle_object(handle, OBJECT_KERNEL);
	struct query query = { name, size, value, size_ret };

	if (!kernel)
		return CL_INVALID_KERNEL;

	const struct info table[] = {
		info_string(CL_KERNEL_FUNCTION_NAME, kernel->info->name),
		INFO(CL_KERNEL_NUM_ARGS, cl_uint, kernel->info->arg_count),
		INFO(CL_KERNEL_REFERENCE_COUNT, cl_uint, kernel->object.refs),
		INFO_HANDLE(CL_KERNEL_CONTEXT, kernel->program->context),
		INFO_HANDLE(CL_KERNEL_PROGRAM, kernel->program),
		info_string(CL_KERNEL_ATTRIBUTES, kernel->info->attributes),
	};

	return info_answer(kernel->program->context, &query, table, ARRAY_SIZE(table));
}

/* Gives the kernel as it is built for @device. NULL stands for the program's only device. */
static cl_int find_code(const struct kernel *kernel, cl_device_id device,
			const struct binary_kernel **info)
{
	cl_int err = handle_validate(kernel, OBJECT_KERNEL);
	struct program *program = err ? NULL : kernel->program;
	const struct member *member;

	if (err)
		return err;
	if (!device && program->listed_count > 1)
		return refuse(program->context, CL_INVALID_DEVICE,
			      "the kernel has several devices, so one must be named");
	member = device ? handle_member(program->context, device) : program->builds->member;
	if (!member)
		return CL_INVALID_DEVICE;
	*info = kernel->codes[member->index].info;
	if (*info)
		return CL_SUCCESS;
	kernel_refuse_member(kernel, member, CL_INVALID_DEVICE);
	return CL_INVALID_DEVICE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id device,
				cl_kernel_work_group_info name, size_t size, void *value,
				size_t *size_ret)
{
	struct query query = { name, size, value, size_ret };
	struct kernel *kernel = (struct kernel *)handle;
	const struct binary_kernel *info = NULL;
	cl_int err = find_code(kernel, device, &info);

	if (err)
		return err;

	const struct info table[] = {
		INFO(CL_KERNEL_WORK_GROUP_SIZE, size_t, info->group_size_max),
		INFO(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size_t, info->required_size[0],
		     info->required_size[1], info->required_size[2]),
		INFO(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, kernel->local_size),
		INFO(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, info->lanes),
		INFO(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong, info->private_size),
		/* Spills go to the stack, which is private memory. */
		INFO(CL_KERNEL_SPILL_MEM_SIZE_INTEL, cl_ulong, 0),
	};

	return info_answer(kernel->program->context, &query, table, ARRAY_SIZE(table));
}

/* For the queries whose input is a local size. */
static cl_int range_info(struct context *context, const struct binary_kernel *info,
			 const struct query *query, size_t input_size, const size_t *local)
{
	size_t items = 1, width = info->sub_group_size;

	if (!local || !input_size || input_size % sizeof(*local) || input_size > 3 * sizeof(*local))
		return refuse(context, CL_INVALID_VALUE, "the input must be one to three sizes");
	for (size_t i = 0; i < input_size / sizeof(*local); i++)
		items *= local[i];

	const struct info table[] = {
		INFO(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, size_t, width),
		INFO(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, size_t, howmany(items, width)),
	};

	return info_answer(context, query, table, ARRAY_SIZE(table));
}

/* Leaves @local alone if no work-group has @count sub-groups. */
static void find_local_size(const struct binary_kernel *info, size_t count, size_t local[3])
{
	const uint32_t *required = info->required_size;
	size_t items = (size_t)required[0] * required[1] * required[2];

	if (items && howmany(items, info->sub_group_size) == count) {
		for (int i = 0; i < 3; i++)
			local[i] = required[i];
	} else if (!items && count &&
		   count <= howmany(info->group_size_max, info->sub_group_size)) {
		local[0] = MIN(count * info->sub_group_size, info->group_size_max);
		local[1] = 1;
		local[2] = 1;
	}
}

/* The size of the caller's buffer says how many dimensions it wants. */
static cl_int local_size_info(struct context *context, const struct binary_kernel *info,
			      const struct query *query, size_t input_size, const size_t *count)
{
	size_t dims = query->value ? MAX(MIN(query->size / sizeof(size_t), 3), 1) : 3;
	size_t local[3] = {};
	const struct info row = { query->name, local, dims * sizeof(size_t) };

	if (!count || input_size != sizeof(*count))
		return refuse(context, CL_INVALID_VALUE, "the input must be one size_t");
	find_local_size(info, *count, local);
	if ((dims < 2 && local[1] > 1) || (dims < 3 && local[2] > 1))
		memset(local, 0, sizeof(local));
	return info_answer(context, query, &row, 1);
}

cl_int clGetKernelSubGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name,
			       size_t input_size, const void *input, size_t size, void *value,
			       size_t *size_ret)
{
	struct query query = { name, size, value, size_ret };
	struct kernel *kernel = (struct kernel *)handle;
	const struct binary_kernel *info = NULL;
	cl_int err = find_code(kernel, device, &info);

	if (err)
		return err;
	if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE ||
	    name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)
		return range_info(kernel->program->context, info, &query, input_size, input);
	if (name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT)
		return local_size_info(kernel->program->context, info, &query, input_size, input);

	const struct info table[] = {
		INFO(CL_KERNEL_MAX_NUM_SUB_GROUPS, size_t,
		     howmany(info->group_size_max, info->sub_group_size)),
		INFO(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t, 0),
		INFO(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, size_t,
		     (info->flags & BINARY_KERNEL_SIZED_SUB_GROUPS) ? info->sub_group_size : 0),
	};

	return info_answer(kernel->program->context, &query, table, ARRAY_SIZE(table));
}

static cl_kernel_arg_address_qualifier address_qualifier(const struct binary_arg *arg)
{
	switch (arg->kind) {
	case BINARY_ARG_GLOBAL:
	case BINARY_ARG_IMAGE:
		return CL_KERNEL_ARG_ADDRESS_GLOBAL;
	case BINARY_ARG_CONSTANT:
		return CL_KERNEL_ARG_ADDRESS_CONSTANT;
	case BINARY_ARG_LOCAL:
		return CL_KERNEL_ARG_ADDRESS_LOCAL;
	default:
		return CL_KERNEL_ARG_ADDRESS_PRIVATE;
	}
}

static cl_kernel_arg_access_qualifier access_qualifier(const struct binary_arg *arg)
{
	if (arg->qualifiers & BINARY_ARG_READS)
		return arg->qualifiers & BINARY_ARG_WRITES ? CL_KERNEL_ARG_ACCESS_READ_WRITE :
							     CL_KERNEL_ARG_ACCESS_READ_ONLY;
	return arg->qualifiers & BINARY_ARG_WRITES ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY :
						     CL_KERNEL_ARG_ACCESS_NONE;
}

static cl_kernel_arg_type_qualifier type_qualifier(const struct binary_arg *arg)
{
	return (arg->qualifiers & BINARY_ARG_CONST ? CL_KERNEL_ARG_TYPE_CONST : 0) |
	       (arg->qualifiers & BINARY_ARG_RESTRICT ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
	       (arg->qualifiers & BINARY_ARG_VOLATILE ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

/*
 * Every binary has the information. But a program that built without the option would fail on other
 * drivers, so it fails here too.
 */
static cl_int validate_arg_info_wanted(const struct kernel *kernel)
{
	const struct program *program = kernel->program;

	for_each_build(build, program) {
		if (kernel->codes[build->member->index].info &&
		    (!program->source || strstr(build->options ?: "", "-cl-kernel-arg-info")))
			return CL_SUCCESS;
	}
	return refuse(program->context, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
		      "the program was built without -cl-kernel-arg-info");
}

cl_int clGetKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t size,
			  void *value, size_t *size_ret)
{
	struct query query = { name, size, value, size_ret };
	struct kernel *kernel = (struct kernel *)handle;
	const struct binary_arg *arg;
	cl_int err;

	err = first_error(handle_validate(kernel, OBJECT_KERNEL),
			  kernel_arg_info(kernel, index, &arg), validate_arg_info_wanted(kernel));
	if (err)
		return err;

	const struct info table[] = {
		INFO(CL_KERNEL_ARG_ADDRESS_QUALIFIER, cl_kernel_arg_address_qualifier,
		     address_qualifier(arg)),
		INFO(CL_KERNEL_ARG_ACCESS_QUALIFIER, cl_kernel_arg_access_qualifier,
		     access_qualifier(arg)),
		info_string(CL_KERNEL_ARG_TYPE_NAME, arg->type_name),
		INFO(CL_KERNEL_ARG_TYPE_QUALIFIER, cl_kernel_arg_type_qualifier,
		     type_qualifier(arg)),
		info_string(CL_KERNEL_ARG_NAME, arg->name),
	};

	return info_answer(kernel->program->context, &query, table, ARRAY_SIZE(table));
}
