// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "device/cuda/launch.h"
#include "device/cuda/program.h"
#include "binary/ptx.h"

#define BLOCK_SIZE	 256
#define DIRECT_GRIDS_MAX 4

static const uint32_t grid_size_max[3] = { INT32_MAX, UINT16_MAX, UINT16_MAX };

/* A run of groups of one size, in one dimension. */
struct span {
	uint32_t groups;
	uint32_t size;
};

struct shape {
	struct ptx_launch range;
	bool guarded; /* the kernel itself skips work-items past the end of dimension 0 */
};

/* The largest divisor of @size up to @limit. */
static uint32_t even_part(uint64_t size, uint32_t limit)
{
	uint32_t part = MIN(size, limit);

	while (part > 1 && size % part)
		part--;
	return MAX(part, 1);
}

/*
 * Chooses the block for a kernel whose results do not depend on its local size. A warp lies along a
 * row, so that its accesses coalesce. A small range gets small blocks, to keep every multiprocessor
 * busy.
 */
static void choose_block(uint32_t block[3], const struct device *device,
			 const struct device_launch *launch)
{
	const uint64_t *global = launch->global;
	uint64_t share = global[0] * global[1] * global[2] / device->compute_units;
	uint32_t size = MIN(MAX(share, PTX_WARP_SIZE), BLOCK_SIZE);
	uint32_t width = MIN(global[0], PTX_WARP_SIZE);
	uint32_t rows = MIN(size, launch->kernel->group_size_max) / width;

	block[1] = even_part(global[1], rows);
	rows /= block[1];
	block[2] = even_part(global[2], MIN(rows, device->group_depth_max));
	rows /= block[2];
	block[0] = rows > 1 ? width * MIN(rows, howmany(global[0], width)) : width;
}

static struct shape shape_of(const struct device *device, const struct device_launch *launch)
{
	struct shape shape = { .guarded = launch->kernel->flags & BINARY_KERNEL_GUARDED };
	struct ptx_launch *range = &shape.range;

	range->work_dim = launch->dims;
	memcpy(range->global_size, launch->global, sizeof(range->global_size));
	memcpy(range->global_offset, launch->offset, sizeof(range->global_offset));
	memcpy(range->enqueued_local_size, launch->local, sizeof(range->enqueued_local_size));
	if (shape.guarded && !launch->explicit_groups)
		choose_block(range->enqueued_local_size, device, launch);
	for (int dim = 0; dim < 3; dim++)
		range->num_groups[dim] =
			howmany(range->global_size[dim], range->enqueued_local_size[dim]);
	return shape;
}

/* The span that starts at the range's first_group. A smaller last group is a span of its own. */
static struct span span_of(const struct shape *shape, int dim)
{
	const struct ptx_launch *range = &shape->range;
	uint32_t size = range->enqueued_local_size[dim];
	uint64_t left = range->global_size[dim] - range->first_group[dim] * size;
	uint64_t groups = shape->guarded && !dim ? howmany(left, size) : left / size;

	return groups ? (struct span){ MIN(groups, grid_size_max[dim]), size } :
			(struct span){ 1, left };
}

/* Moves on to the range's next grid. Returns false if there is none. */
static bool next_grid(struct shape *shape)
{
	for (int dim = 0; dim < 3; dim++) {
		shape->range.first_group[dim] += span_of(shape, dim).groups;
		if (shape->range.first_group[dim] < shape->range.num_groups[dim])
			return true;
		shape->range.first_group[dim] = 0;
	}
	return false;
}

static bool needs_constructing(const struct device_launch *launch)
{
	const struct module *module = (const struct module *)launch->program;

	return module->constructor && !shared_load(module->constructed);
}

bool launch_is_direct(const struct device *device, const struct device_launch *launch)
{
	struct shape shape = shape_of(device, launch);

	if (needs_constructing(launch))
		return false;
	for (int grids = 0; grids < DIRECT_GRIDS_MAX; grids++) {
		if (!next_grid(&shape))
			return true;
	}
	return false;
}

bool launch_has_output(const struct device_launch *launch)
{
	return launch->kernel->flags & BINARY_KERNEL_OUTPUT || needs_constructing(launch);
}

static int issue_grids(const struct launch_site *site, struct cu_function *function,
		       const struct device_launch *launch)
{
	void *params[1 + ABI_ARGS_SIZE_MAX / sizeof(uint32_t)];
	struct shape shape = shape_of(site->device, launch);
	size_t count = 0;
	int error;

	shape.range.output = (uintptr_t)site->output;
	shape.range.seqno = site->seqno;
	params[count++] = &shape.range;
	for (uint32_t i = 0; i < launch->kernel->arg_count && count < ARRAY_SIZE(params); i++) {
		if (launch->kernel->args[i].size)
			params[count++] = (char *)launch->args + launch->kernel->args[i].offset;
	}
	do {
		struct span x = span_of(&shape, 0), y = span_of(&shape, 1), z = span_of(&shape, 2);

		error = cu.launch(function, x.groups, y.groups, z.groups, x.size, y.size, z.size,
				  launch->local_size, site->stream->handle, params, NULL);
	} while (!error && !gpu_lost() && next_grid(&shape));
	return error;
}

/* This waits for the constructors to end, as a launch on any other stream may follow at once. */
static int construct(const struct launch_site *site, struct module *module)
{
	struct ptx_launch one = {
		.num_groups = { 1, 1, 1 },
		.global_size = { 1, 1, 1 },
		.enqueued_local_size = { 1, 1, 1 },
		.work_dim = 1,
		.output = (uintptr_t)site->output,
		.seqno = site->seqno,
	};
	void *params[] = { &one };
	int error = cu.launch(module->constructor, 1, 1, 1, 1, 1, 1, 0, site->stream->handle,
			      params, NULL);

	error = error ?: stream_finish(site->stream);
	shared_store(module->constructed, !error);
	return error;
}

int launch_issue(const struct launch_site *site, const struct device_launch *launch)
{
	struct module *module = (struct module *)launch->program;
	int error = 0;

	if (needs_constructing(launch)) {
		pthread_mutex_lock(&module->construct_lock);
		if (needs_constructing(launch))
			error = construct(site, module);
		pthread_mutex_unlock(&module->construct_lock);
	}
	return error ?:
		       issue_grids(site, module->functions[launch->kernel - module->kernels],
				   launch);
}
