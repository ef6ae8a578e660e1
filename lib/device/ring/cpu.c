// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The machine's CPUs and memory, which the accel and host devices both run on. */
#include <stdlib.h>

#include "base/arch/levels.h"
#include "base/machine.h"
#include "device/ring/client.h"

bool cpu_probe(struct device *device, char *why)
{
	const struct cpu_level levels[] = CPU_LEVELS;
	const char *wanted = secure_getenv("SVMDEV_CPU") ?: "";
	size_t level = 0;
	struct cgroup_limits limits = machine_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");

	while (*wanted && level < ARRAY_SIZE(levels) && strcmp(wanted, levels[level].target) != 0)
		level++;
	if (level == ARRAY_SIZE(levels))
		return explain(why, "SVMDEV_CPU is \"%s\", not " CPU_LEVEL_NAMES, wanted);
	while (level < ARRAY_SIZE(levels) && !levels[level].present)
		level++;
	if (level == ARRAY_SIZE(levels))
		return explain(why, "the CPU is older than " CPU_LEVEL_OLDEST);

	device->target = levels[level].target;
	device->can_partition = true;
	device->has_images = true;
	device->has_assertions = true;
	device->vector_bytes = levels[level].vector_bytes;
	device->compute_units = MIN(MIN(CPU_COUNT(machine_cpus()), limits.cpus), ENGINE_CORES_MAX);
	device->memory_size = MIN((uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(), limits.memory);
	device->queue_depth = RING_PACKETS;
	device->svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
		      CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
	return true;
}

/* The device shares the whole address space, so its memory is the program's own heap. */
void *cpu_alloc(struct device_context *dc, const struct device_allocation *wanted)
{
	void *memory;

	if (posix_memalign(&memory, MAX(wanted->alignment, sizeof(void *)), wanted->size))
		return NULL;
	if (wanted->contents)
		memcpy(memory, wanted->contents, wanted->contents_size);
	return memory;
}

void cpu_free(struct device_context *dc, void *memory)
{
	free(memory);
}
