// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Validates a launch's range, and chooses its work-group size if the program has not. */
#include "core/program/kernel.h"
#include "core/queue/queue.h"

/* The groups to aim for on each compute unit. With fewer, uneven groups would leave cores idle. */
#define GROUPS_PER_UNIT 16

/* The floats in a cache line. */
#define TILE_SIDE 16U

/* The largest divisor of @size up to @limit. It is cached, as launches in a loop repeat sizes. */
static uint32_t largest_divisor(uint64_t size, uint32_t limit, unsigned int dim)
{
	static __thread struct {
		uint64_t size;
		uint32_t limit;
		uint32_t divisor;
	} last[3];
	uint32_t divisor = limit;

	if (last[dim].size == size && last[dim].limit == limit)
		return last[dim].divisor;
	while (size % divisor)
		divisor--;
	last[dim] = (__typeof__(last[0])){ size, limit, divisor };
	return divisor;
}

/*
 * Chooses the group's size in the dimension that is vectorized. It prefers a multiple of the
 * kernel's SIMD lanes, so that no vector runs partly empty.
 */
static uint32_t choose_width(const struct binary_kernel *info, uint64_t size, uint32_t limit)
{
	bool needs_equal_groups = info->flags & BINARY_KERNEL_UNGROUPED ?
					  info->flags & BINARY_KERNEL_ONLY_EQUAL_GROUPS :
					  info->flags & BINARY_KERNEL_UNIFORM;
	uint32_t lanes = MAX(MIN(info->lanes, limit), 1), width;

	if (size <= limit)
		return size;
	if (info->flags & BINARY_KERNEL_UNGROUPED && !needs_equal_groups)
		return limit / lanes * lanes;
	if (size % lanes == 0)
		width = lanes * largest_divisor(size / lanes, limit / lanes, 0);
	else
		width = largest_divisor(size, limit, 0);
	if (needs_equal_groups || (width % lanes == 0 && width > limit / 4))
		return width;
	return limit / lanes * lanes;
}

/*
 * A kernel that cannot observe its groups may get wider ones than a program can ask for. That
 * spreads the fixed cost of a group over more work-items.
 */
static uint32_t longest_row(const struct binary_kernel *info)
{
	return info->flags & BINARY_KERNEL_UNGROUPED ? ABI_UNGROUPED_SIZE_MAX :
						       info->group_size_max;
}

/*
 * A tiled kernel reuses cache lines from row to row. Its groups are only as wide as its lanes need,
 * so that those lines are still cached for the next row.
 */
static uint32_t widest_row(const struct device_launch *launch, uint64_t items)
{
	const struct binary_kernel *info = launch->kernel;
	uint64_t rows = items / launch->global[binary_lane_dimension(info)];

	return info->flags & BINARY_KERNEL_TILED && rows >= TILE_SIDE ?
		       MAX(info->lanes, TILE_SIDE) :
		       UINT32_MAX;
}

static void choose_local(struct device_launch *launch, const struct device *device, uint64_t items)
{
	const struct binary_kernel *info = launch->kernel;
	unsigned int along = binary_lane_dimension(info);
	uint64_t share = items / device->compute_units / GROUPS_PER_UNIT;
	uint32_t limit = MIN(MAX(share, MAX(info->lanes, 1)), longest_row(info));

	/* A few work-items may each have much to do. Idle lanes then cost less than idle cores. */
	if (info->flags & BINARY_KERNEL_UNGROUPED && howmany(items, limit) < device->compute_units)
		limit = howmany(items, device->compute_units);
	launch->local[along] =
		choose_width(info, launch->global[along], MIN(limit, widest_row(launch, items)));
	limit /= launch->local[along];
	for (unsigned int i = 0; i < launch->dims; i++) {
		/* The dimension along which rows share cache lines needs the room most. */
		unsigned int dim =
			info->flags & BINARY_KERNEL_TILED_IN_DEPTH ? launch->dims - 1 - i : i;

		if (dim == along)
			continue;
		if (dim == 2)
			limit = MIN(limit, device->group_depth_max);
		launch->local[dim] =
			largest_divisor(launch->global[dim], MIN(limit, info->group_size_max), dim);
		limit /= MAX(launch->local[dim], 1);
	}
}

static uint64_t group_count(const struct device_launch *launch)
{
	uint64_t count = 1;

	for (unsigned int dim = 0; dim < launch->dims; dim++)
		count *= howmany(launch->global[dim], launch->local[dim]);
	return count;
}

static bool may_regroup(const struct device_launch *launch)
{
	uint32_t flags = launch->kernel->flags;

	for (unsigned int dim = 0; dim < launch->dims; dim++)
		if (flags & BINARY_KERNEL_ONLY_EQUAL_GROUPS &&
		    launch->global[dim] % launch->local[dim])
			return false;
	return flags & BINARY_KERNEL_UNGROUPED;
}

/*
 * A local size that suits a GPU may leave SIMD lanes idle here. So a kernel that cannot observe its
 * groups gets a better one. A launch whose groups can all run at once is left alone, because they
 * may wait for each other.
 */
static void regroup(struct device_launch *launch, const struct device *device, uint64_t items)
{
	const struct binary_kernel *info = launch->kernel;
	uint64_t share = items / device->compute_units / GROUPS_PER_UNIT;
	uint32_t rows = launch->local[1] * launch->local[2];
	uint32_t limit = MIN(share, rows > 1 ? info->group_size_max : longest_row(info)) / rows;
	uint32_t width = launch->local[binary_lane_dimension(info)];

	if (!may_regroup(launch))
		return;
	if (share < launch->local[0] * rows || share < info->lanes) {
		/*
		 * Scalar code stays scalar, as a first launch of so few groups is not timed to see
		 * if vectors win.
		 */
		if (width > ABI_SCALAR_ROW_MAX && width < info->lanes &&
		    group_count(launch) > device->compute_units)
			choose_local(launch, device, items);
	} else if (binary_lane_dimension(info) || info->flags & BINARY_KERNEL_TILED) {
		choose_local(launch, device, items);
	} else if (limit >= 2 * launch->local[0]) {
		launch->local[0] = choose_width(info, launch->global[0], limit);
	}
}

static cl_int set_local(const struct member *member, struct device_launch *launch,
			const size_t *local)
{
	struct context *context = member->context;

	for (unsigned int dim = 0; dim < launch->dims; dim++) {
		uint32_t limit =
			dim == 2 ? member->device->info.group_depth_max : ABI_GROUP_SIZE_MAX;

		if (!local[dim])
			return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
				      "the local size is 0 in dimension %u", dim);
		if (local[dim] > limit)
			return refuse(context, CL_INVALID_WORK_ITEM_SIZE,
				      "the local size is %zu in dimension %u, past the limit of %u",
				      local[dim], dim, limit);
		launch->local[dim] = local[dim];
	}
	return CL_SUCCESS;
}

static cl_int validate_local(struct context *context, const struct device_launch *launch)
{
	const struct binary_kernel *info = launch->kernel;
	const uint32_t *required = info->required_size, *local = launch->local;

	for (unsigned int dim = 0; dim < 3; dim++) {
		if (required[0] && local[dim] != required[dim])
			return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
				      "kernel \"%s\" requires a local size of %u x %u x %u",
				      info->name, required[0], required[1], required[2]);
		if (info->flags & BINARY_KERNEL_UNIFORM && launch->global[dim] % local[dim])
			return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
				      "kernel \"%s\" needs equal groups: %u does not divide %lu",
				      info->name, local[dim], launch->global[dim]);
	}
	if ((uint64_t)local[0] * local[1] * local[2] > info->group_size_max)
		return refuse(context, CL_INVALID_WORK_GROUP_SIZE,
			      "a group of %u x %u x %u is past the limit of %u for kernel \"%s\"",
			      local[0], local[1], local[2], info->group_size_max, info->name);
	return CL_SUCCESS;
}

static cl_int set_range(struct context *context, struct device_launch *launch, const size_t *offset,
			const size_t *global, uint64_t *items)
{
	*items = 1;
	for (unsigned int dim = 0; dim < launch->dims; dim++) {
		launch->global[dim] = global ? global[dim] : 0;
		launch->offset[dim] = offset ? offset[dim] : 0;
		if (launch->offset[dim] > SIZE_MAX - launch->global[dim])
			return refuse(context, CL_INVALID_GLOBAL_OFFSET,
				      "the global ids overflow in dimension %u", dim);
		if (__builtin_mul_overflow(*items, launch->global[dim], items) ||
		    *items > INT64_MAX)
			return refuse(context, CL_INVALID_GLOBAL_WORK_SIZE,
				      "the range has 2^63 work-items or more");
	}
	return CL_SUCCESS;
}

static cl_int validate_arguments(const struct member *member, const struct kernel *kernel)
{
	const struct device *device = &member->device->info;
	struct context *context = member->context;

	if (kernel->info->flags & BINARY_KERNEL_UNSUPPORTED)
		return kernel_refuse_lacking(kernel);
	for (unsigned int i = 0; kernel->unset_count && i < kernel->info->arg_count; i++) {
		if (!kernel->args[i].set)
			return refuse(context, CL_INVALID_KERNEL_ARGS,
				      "argument %u of kernel \"%s\" is not set", i,
				      kernel->info->name);
	}
	if (kernel->local_size > device->local_size_max)
		return refuse(context, CL_OUT_OF_RESOURCES,
			      "kernel \"%s\" needs %zu bytes of local memory, past the limit of %u",
			      kernel->info->name, kernel->local_size, device->local_size_max);
	return CL_SUCCESS;
}

void request_narrow_groups(struct request *request)
{
	struct device_launch *launch = &request->command.launch;
	uint32_t limit = launch->kernel->group_size_max;

	for (unsigned int dim = 0; dim < launch->dims; dim++) {
		launch->local[dim] =
			largest_divisor(launch->global[dim], MIN(launch->local[dim], limit), dim);
		limit /= launch->local[dim];
	}
}

cl_int request_range(struct request *request, const struct member *member,
		     const struct kernel *kernel, unsigned int dims, const size_t *offset,
		     const size_t *global, const size_t *local)
{
	const struct kernel_code *code = &kernel->codes[member->index];
	const uint32_t *sizes = (code->info ?: kernel->info)->required_size;
	const size_t required[3] = { sizes[0], sizes[1], sizes[2] };
	struct context *context = member->context;
	struct device_launch *launch = &request->command.launch;
	uint64_t items;
	cl_int error;

	if (!code->info)
		return kernel_refuse_member(kernel, member, CL_INVALID_PROGRAM_EXECUTABLE);
	if (dims < 1 || dims > 3)
		return refuse(context, CL_INVALID_WORK_DIMENSION,
			      "the range has %u dimensions, not 1, 2 or 3", dims);
	if (!local && required[0])
		local = required;
	*launch = (struct device_launch){
		.program = code->binary->loaded,
		.kernel = code->info,
		.args = kernel->block,
		.global = { 1, 1, 1 },
		.local = { 1, 1, 1 },
		.local_size = kernel->local_size,
		.dims = dims,
		.explicit_groups = local,
	};
	error = set_range(context, launch, offset, global, &items);
	if (error)
		return error;
	request->kernel = kernel;
	request->binary = code->binary;
	request->command.op = items ? DEVICE_LAUNCH : DEVICE_NOP;
	if (!items)
		return CL_SUCCESS;
	if (!local) {
		choose_local(launch, &member->device->info, items);
		return CL_SUCCESS;
	}
	error = set_local(member, launch, local) ?: validate_local(context, launch);
	if (!error)
		regroup(launch, &member->device->info, items);
	return error;
}

cl_int request_launch(struct request *request, const struct member *member,
		      const struct kernel *kernel, unsigned int dims, const size_t *offset,
		      const size_t *global, const size_t *local)
{
	return validate_arguments(member, kernel) ?:
		       request_range(request, member, kernel, dims, offset, global, local);
}
