// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "device/cuda_program.h"
#include "image/ptx.h"

#define BLOCK_SIZE	 256
#define DIRECT_GRIDS_MAX 4

/* Every thread that the GPU can hold gets the stack, so this takes gigabytes. */
#define RECURSION_STACK_SIZE (8 << 10)

static const uint32_t grid_size_max[3] = { INT32_MAX, UINT16_MAX, UINT16_MAX };

struct module {
	struct garbage garbage;
	struct cu_module *handle;
	const struct image_kernel *kernels;
	struct cu_function *constructor;
	bool constructed;
	struct cu_function *functions[];
};

/* A run of groups of one size, in one dimension. */
struct span {
	uint32_t groups;
	uint32_t size;
};

struct shape {
	struct ptx_launch range;
	bool guarded;
};

static struct {
	struct cu_function *function;
	struct cu_stream *stream;
} stopper;

static void release(struct garbage *garbage)
{
	struct module *module = container_of(garbage, struct module, garbage);

	if (module->handle)
		cu.module_unload(module->handle);
	free(module);
}

/* Left to itself, the driver would do this in a launch, and wait there for running kernels. */
static int reserve_stack(struct cu_function *function, bool recursive)
{
	size_t reserved, needed;
	int frame;
	int error = cu.function_get(&frame, CU_FUNCTION_FRAME, function) ?:
			    cu.get_limit(&reserved, CU_STACK_SIZE);

	if (error)
		return error;
	needed = frame + (recursive ? RECURSION_STACK_SIZE : 0);
	return needed > reserved ? cu.set_limit(CU_STACK_SIZE, needed) : 0;
}

static int find_kernel(struct module *module, const struct device *device,
		       const struct image *image, uint32_t index)
{
	/* Only now is it known how many registers it takes, and so how large a group can be. */
	struct image_kernel *kernel = (struct image_kernel *)&image->kernels[index];
	const char *entry = (const char *)image->code.data + kernel->entry;
	struct cu_function **function = &module->functions[index];
	char *name = strndup(entry, strcspn(entry, "("));
	int error = name ? cu.function(function, module->handle, name) : CU_OUT_OF_MEMORY;
	int threads;

	free(name);
	error = error ?: cu.function_get(&threads, CU_FUNCTION_THREADS, *function);
	if (error)
		return error;
	kernel->group_size_max = MIN(kernel->group_size_max, threads);
	return cu.function_set(*function, CU_FUNCTION_SHARED_SIZE, (int)device->local_size_max) ?:
		       reserve_stack(*function, !(kernel->flags & IMAGE_KERNEL_SHALLOW));
}

static bool load_kernels(struct module *module, const struct device *device,
			 const struct image *image, char *why)
{
	char log[DEVICE_MESSAGE_SIZE] = "";
	int options[] = { CU_LOG, CU_LOG_SIZE };
	void *values[] = { log, (void *)(sizeof(log) - 1) };
	int error = cu.module_load(&module->handle, image->code.data, ARRAY_SIZE(options), options,
				   values);

	if (error)
		return explain(why, "NVIDIA's driver cannot load the program: %s. %s",
			       gpu_error_text(error), log);
	for (uint32_t i = 0; i < image->kernel_count; i++) {
		error = find_kernel(module, device, image, i);
		if (error)
			return explain(why, "the GPU cannot take kernel \"%s\": %s",
				       image->kernels[i].name,
				       error == CU_OUT_OF_MEMORY ?
					       "it has no memory for the private variables" :
					       gpu_error_text(error));
	}
	error = cu.function(&module->constructor, module->handle, PTX_CONSTRUCTOR) ?:
			reserve_stack(module->constructor, false);
	return !error || error == CU_NOT_FOUND ||
	       explain(why, "the GPU cannot take the constructors: %s", gpu_error_text(error));
}

struct device_program *module_load(struct device_context *dc, const struct image *image, char *why)
{
	struct module *module =
		calloc(1, sizeof(*module) + image->kernel_count * sizeof(struct cu_function *));
	bool loaded;

	if (!module) {
		explain(why, "out of memory");
		return NULL;
	}
	module->garbage.release = release;
	module->kernels = image->kernels;
	gate_shut();
	gpu_enter();
	loaded = gpu_is_usable(why) && load_kernels(module, dc->device, image, why);
	if (!loaded)
		release(&module->garbage);
	gpu_leave();
	gate_open();
	return loaded ? (struct device_program *)module : NULL;
}

void module_unload(struct device_context *dc, struct device_program *program)
{
	garbage_add(&((struct module *)program)->garbage);
	dc->device->ops->kick(dc);
}

static uint32_t even_part(uint64_t size, uint32_t limit)
{
	while (size % limit)
		limit--;
	return limit;
}

/* A warp runs along a row. Blocks are smaller where the range would otherwise leave units idle. */
static void choose_block(uint32_t block[3], const struct device *device,
			 const struct device_launch *launch)
{
	const uint64_t *global = launch->global;
	uint64_t share = global[0] * global[1] * global[2] / device->compute_units;
	uint32_t size = MIN(MAX(share, PTX_WARP_SIZE), BLOCK_SIZE);
	uint32_t rows, warps;

	size = MIN(size, launch->kernel->group_size_max);
	block[0] = MIN(MIN(global[0], PTX_WARP_SIZE), size);
	rows = size / block[0];
	block[1] = even_part(global[1], MIN(rows, global[1]));
	block[2] =
		even_part(global[2], MIN(MIN(rows / block[1], global[2]), device->group_depth_max));
	warps = rows / block[1] / block[2];
	block[0] *= MIN(warps, howmany(global[0], block[0]));
}

static struct shape shape_of(const struct device *device, const struct device_launch *launch)
{
	struct shape shape = { .guarded = launch->kernel->flags & IMAGE_KERNEL_GUARDED };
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

/* The one that starts at the range's first_group. A smaller last group is a span of its own. */
static struct span span_of(const struct shape *shape, int dim)
{
	const struct ptx_launch *range = &shape->range;
	uint32_t size = range->enqueued_local_size[dim];
	uint64_t left = range->global_size[dim] - range->first_group[dim] * size;
	uint64_t groups = shape->guarded && !dim ? howmany(left, size) : left / size;

	return groups ? (struct span){ MIN(groups, grid_size_max[dim]), size } :
			(struct span){ 1, left };
}

/* Returns false after the last. */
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

bool launch_is_direct(const struct device *device, const struct device_launch *launch)
{
	struct shape shape = shape_of(device, launch);

	for (int grids = 0; grids < DIRECT_GRIDS_MAX; grids++) {
		if (!next_grid(&shape))
			return true;
	}
	return false;
}

bool launch_has_output(const struct device_launch *launch)
{
	const struct module *module = (const struct module *)launch->program;

	return launch->kernel->flags & IMAGE_KERNEL_OUTPUT ||
	       (module->constructor && !shared_load(module->constructed));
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
				  launch->local_size, site->stream, params, NULL);
	} while (!error && !gpu_lost() && next_grid(&shape));
	return error;
}

int launch_issue(const struct launch_site *site, const struct device_launch *launch)
{
	static const struct image_kernel no_args;
	static const struct device_launch once = {
		.kernel = &no_args,
		.global = { 1, 1, 1 },
		.local = { 1, 1, 1 },
		.dims = 1,
	};
	struct module *module = (struct module *)launch->program;

	if (module->constructor && !shared_load(module->constructed)) {
		int error = issue_grids(site, module->constructor, &once);

		if (error)
			return error;
		shared_store(module->constructed, true);
	}
	return issue_grids(site, module->functions[launch->kernel - module->kernels], launch);
}

int stop_prepare(void)
{
	static const char text[] = ".version 6.3\n.target " PTX_PROCESSOR "\n.address_size 64\n"
				   ".visible .entry stop() { trap; }\n";
	struct cu_module *module;
	int error = 0;

	if (shared_load(stopper.stream))
		return 0;
	gate_shut();
	if (!stopper.stream)
		error = cu.module_load(&module, text, 0, NULL, NULL)	       ?:
				cu.function(&stopper.function, module, "stop") ?:
				cu.stream_create(&stopper.stream, CU_INDEPENDENT);
	gate_open();
	return error;
}

void stop_all_kernels(void)
{
	gpu_enter();
	cu.launch(stopper.function, 1, 1, 1, 1, 1, 1, 0, stopper.stream, NULL, NULL);
	gpu_leave();
}
