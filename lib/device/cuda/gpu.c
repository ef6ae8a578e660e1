// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>

#include "base/thread.h"
#include "device/cuda/gpu.h"
#include "binary/ptx.h"

#define CONTROL_NODE "/dev/nvidiactl"
#define GPU_NODES    "/dev/nvidia[0-9]*"

struct cu_calls cu;

/* Deeper than calls of gpu_enter() ever nest. */
#define NESTING_MAX 8

static struct {
	struct cu_context *context;
	char name[64];
} gpus[DEVICES_MAX];

static struct {
	pid_t owner; /* 0 until the driver has started */
	int lost;
	unsigned int any_open; /* the number of a GPU that has its context */
	pthread_mutex_t lock; /* for creating contexts */
} driver = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The GPUs that this thread has entered, the latest last. */
static __thread unsigned int entered[NESTING_MAX], depth;

/* Counts the usable nodes, as asking the driver would start it. A container may have others too. */
static unsigned int count_nodes(void)
{
	unsigned int count = 0;
	glob_t nodes = {};

	glob(GPU_NODES, GLOB_NOSORT, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc; i++)
		count += !access(nodes.gl_pathv[i], R_OK | W_OK);
	globfree(&nodes);
	return count;
}

/* The driver reads the list up to its first entry that is no GPU, which by custom is -1. */
static unsigned int count_visible(const char *list)
{
	unsigned int count = 0;

	for (; *list && *list != '-'; list += *list == ',', count++)
		list += strcspn(list, ",");
	return count;
}

unsigned int gpu_probe(struct device *devices, char *why)
{
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");
	unsigned int count;

	if (access(CONTROL_NODE, R_OK | W_OK))
		return explain(why, "it needs an NVIDIA GPU and its driver: " CONTROL_NODE ": %m");
	/* The driver makes a GPU's node when it first needs it. */
	count = MIN(MAX(count_nodes(), 1), visible ? count_visible(visible) : DEVICES_MAX);
	if (!count)
		return explain(why, "CUDA_VISIBLE_DEVICES hides every GPU");
	count = MIN(count, DEVICES_MAX);
	for (struct device *device = devices; device < devices + count; device++) {
		device->type = CL_DEVICE_TYPE_GPU;
		device->has_warps = true;
		device->description = "NVIDIA GPU";
		device->target = PTX_TARGET;
		device->stages = true;
	}
	return count;
}

static bool load_driver(char *why)
{
#define CU_ENTRY(name, symbol, ...) { #symbol, &cu.name },
	const struct {
		const char *symbol;
		void *pointer;
	} entries[] = { CU_CALLS(CU_ENTRY) };
	void *library = dlopen(CU_LIBRARY, RTLD_LAZY);
	int version = 0;

	if (!library)
		return explain(why, "it needs NVIDIA's driver: %s", dlerror());
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		void *function = dlsym(library, entries[i].symbol);

		if (!function)
			return explain(why, "NVIDIA's driver is too old: it has no %s()",
				       entries[i].symbol);
		memcpy(entries[i].pointer, &function, sizeof(function));
	}
	cu.version(&version);
	if (version < PTX_DRIVER_LEAST)
		return explain(why, "NVIDIA's driver is for CUDA %d.%d, and %d.%d is needed",
			       version / 1000, version % 1000 / 10, PTX_DRIVER_LEAST / 1000,
			       PTX_DRIVER_LEAST % 1000 / 10);
	return true;
}

static int attribute(int which, int handle)
{
	int value = 0;

	cu.device_attribute(&value, which, handle);
	return value;
}

static bool describe(struct device *device, int handle, char *why)
{
	int capability = 10 * attribute(CU_MAJOR, handle) + attribute(CU_MINOR, handle);
	char *name = gpus[device->number].name;

	cu.device_name(name, sizeof(gpus->name) - 1, handle);
	if (capability < PTX_CAPABILITY_LEAST)
		return explain(why, "%s has compute capability %.1f, and %.1f is needed", name,
			       capability / 10.0, PTX_CAPABILITY_LEAST / 10.0);
	if (!attribute(CU_HOST_POINTERS, handle))
		return explain(why, "%s cannot use the host's addresses", name);
	cu.device_memory(&device->memory_size, handle);
	device->description = name;
	device->compute_units = attribute(CU_UNITS, handle);
	device->local_size_max = MIN(attribute(CU_SHARED_SIZE, handle), ABI_LOCAL_SIZE_MAX);
	device->group_depth_max = attribute(CU_BLOCK_DEPTH, handle);
	device->clock_mhz = attribute(CU_CLOCK_KHZ, handle) / 1000;
	device->cache_size = attribute(CU_CACHE_SIZE, handle);
	device->vector_bytes = PTX_WARP_SIZE * sizeof(float);
	device->queue_depth = GPU_QUEUE_DEPTH;
	device->svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
	if (attribute(CU_PAGEABLE, handle))
		device->svm |= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
	if (attribute(CU_HOST_ATOMICS, handle))
		device->svm |= CL_DEVICE_SVM_ATOMICS;
	return true;
}

/* The core starts one device at a time. */
bool gpu_start(struct device *device, char *why)
{
	int error, handle;
	sigset_t signals;

	if (!driver.owner && !load_driver(why))
		return false;
	driver.owner = driver.owner ?: getpid();
	/* The driver starts a thread, which must take none of the program's signals. */
	thread_block_signals(&signals);
	error = cu.init(0) ?: cu.device(&handle, (int)device->number);
	pthread_sigmask(SIG_SETMASK, &signals, NULL);
	if (error)
		return gpu_explain(why, error);
	return describe(device, handle, why);
}

bool gpu_is_usable(char *why)
{
	if (driver.owner != getpid())
		return explain(why, "NVIDIA's driver started before fork(), in the parent");
	return !gpu_lost() || explain(why, "a kernel failed earlier. " GPU_LOSS);
}

/*
 * We do not use the device's primary context. The program may run CUDA kernels of its own there,
 * and each of our frees would wait for them.
 */
bool gpu_open(unsigned int number, char *why)
{
	int error = 0, handle;

	if (!gpu_is_usable(why))
		return false;
	pthread_mutex_lock(&driver.lock);
	if (!gpus[number].context)
		error = cu.device(&handle, (int)number)				    ?:
				cu.context_create(&gpus[number].context, 0, handle) ?:
				cu.context_pop(&(struct cu_context *){ NULL });
	if (!error)
		shared_store(driver.any_open, number);
	pthread_mutex_unlock(&driver.lock);
	return !error || gpu_explain(why, error);
}

void gpu_enter(unsigned int number)
{
	if (!depth || entered[depth - 1] != number)
		cu.context_push(gpus[number].context);
	entered[depth++] = number;
}

void gpu_leave(void)
{
	depth--;
	if (!depth || entered[depth - 1] != entered[depth])
		cu.context_pop(&(struct cu_context *){ NULL });
}

unsigned int gpu_current(void)
{
	return depth ? entered[depth - 1] : shared_load(driver.any_open);
}

const char *gpu_error_text(int error)
{
	const char *text;

	return cu.error_text(error, &text) ? "an unknown error" : text;
}

bool gpu_explain(char *why, int error)
{
	return explain(why, "NVIDIA's driver says: %s", gpu_error_text(error));
}

int gpu_lost(void)
{
	return shared_load(driver.lost);
}

void gpu_lose(int error)
{
	/* The driver shuts down at exit(), while our threads still run. */
	if (error != CU_EXITING)
		__atomic_compare_exchange_n(&driver.lost, &(int){ 0 }, error, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
