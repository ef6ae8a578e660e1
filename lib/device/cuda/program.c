// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "device/cuda/program.h"
#include "binary/ptx.h"

/* The driver reserves this for every thread that the GPU can hold, which takes gigabytes in all. */
#define RECURSION_STACK_SIZE (8 << 10)

static void release(struct deferred *work)
{
	struct module *module = container_of(work, struct module, unload);

	if (module->handle)
		cu.module_unload(module->handle);
	pthread_mutex_destroy(&module->construct_lock);
	free(module);
}

/* Otherwise the driver would grow the stacks during a launch, and wait there for all kernels. */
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
		       const struct binary *binary, uint32_t index)
{
	if (binary->kernels[index].flags & BINARY_KERNEL_UNSUPPORTED)
		return 0;

	/* The largest group depends on the kernel's registers, which only the driver knows. */
	struct binary_kernel *kernel = (struct binary_kernel *)&binary->kernels[index];
	const char *entry = (const char *)binary->code.data + kernel->entry;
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
		       reserve_stack(*function, !(kernel->flags & BINARY_KERNEL_SHALLOW));
}

static bool load_kernels(struct module *module, const struct device *device,
			 const struct binary *binary, char *why)
{
	char log[DEVICE_MESSAGE_SIZE] = "";
	int options[] = { CU_LOG, CU_LOG_SIZE };
	void *values[] = { log, (void *)(sizeof(log) - 1) };
	int error = cu.module_load(&module->handle, binary->code.data, ARRAY_SIZE(options), options,
				   values);

	if (error)
		return explain(why, "NVIDIA's driver cannot load the program: %s. %s",
			       gpu_error_text(error), log);
	for (uint32_t i = 0; i < binary->kernel_count; i++) {
		error = find_kernel(module, device, binary, i);
		if (error)
			return explain(why, "the GPU cannot take kernel \"%s\": %s",
				       binary->kernels[i].name,
				       error == CU_OUT_OF_MEMORY ?
					       "it has no memory for the private variables" :
					       gpu_error_text(error));
	}
	error = cu.function(&module->constructor, module->handle, PTX_CONSTRUCTOR) ?:
			reserve_stack(module->constructor, false);
	return !error || error == CU_NOT_FOUND ||
	       explain(why, "the GPU cannot take the constructors: %s", gpu_error_text(error));
}

struct device_program *module_load(struct device_context *dc, const struct binary *binary,
				   struct binary_bytes symbols, char *why)
{
	struct module *module =
		calloc(1, sizeof(*module) + binary->kernel_count * sizeof(struct cu_function *));
	bool loaded;

	if (!module) {
		explain(why, "out of memory");
		return NULL;
	}
	pthread_mutex_init(&module->construct_lock, NULL);
	module->kernels = binary->kernels;
	gpu_quiesce();
	gpu_enter(dc->device->number);
	loaded = gpu_is_usable(why) && load_kernels(module, dc->device, binary, why);
	if (!loaded)
		release(&module->unload);
	gpu_leave();
	gpu_resume();
	return loaded ? (struct device_program *)module : NULL;
}

void module_unload(struct device_context *dc, struct device_program *program)
{
	defer(&((struct module *)program)->unload, dc->device->number, release);
	dc->device->ops->kick(dc);
}
