// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <sys/mman.h>

#include "device/cuda/memory.h"
#include "device/cuda/pin.h"
#include "device/cuda/quiesce.h"
#include "device/cuda/ranges.h"
#include "device/cuda/transfer.h"

#define DRIVER_ALIGNMENT 256

/* From this size, fine-grained memory gets pages of its own, so that one copy can cover it. */
#define OWN_PAGES_SIZE (64 << 10)

/* From this size, a map of most of an allocation is worth pinning the host's copy for. */
#define PINNED_MAP_SIZE (4 << 20)

/*
 * Freed host memory is released only when the GPU is idle. Each time that the backlog grows by this
 * much, an allocation waits a while for that.
 */
#define BACKLOG_STEP	(1UL << 30)
#define BACKLOG_WAIT_NS NSEC_PER_SEC

struct mapping {
	struct range range;
	struct mapping *older;
	bool writable;
};

/*
 * Pages of a host copy, mapped a second time and pinned. At their first address they cannot be
 * pinned, as the GPU has its own memory there.
 */
struct alias {
	struct range range;
	struct deferred release;
};

struct allocation {
	struct range range;
	struct deferred release;
	unsigned int gpu;
	void *base; /* as the driver gave it, or NULL for fine-grained memory */
	struct range pages; /* of fine-grained memory that is not from malloc() */
	struct mapping *mappings;

	pthread_mutex_t host_copy_lock; /* two queues may map one allocation at once */
	bool has_host_copy;
	struct alias *alias; /* of the whole host copy, to make large maps faster */
};

/* It guards both tables, and each allocation's mappings. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct range_table allocations;
static struct range_table attached_aliases;

/* Bytes of host memory that the program has freed and we have not. */
static _Atomic size_t backlog;
static _Atomic size_t backlog_limit = BACKLOG_STEP;

static struct allocation *find(const void *address)
{
	return (struct allocation *)ranges_first(&allocations, address, (const char *)address + 1);
}

static size_t size_of(const struct allocation *allocation)
{
	return range_size(&allocation->range);
}

static size_t host_size_of(const struct allocation *allocation)
{
	return !allocation->base || allocation->has_host_copy ? size_of(allocation) : 0;
}

/*
 * The driver reserves an allocation's addresses in the host too, and leaves them without access.
 * The host's copy goes there. It is a shared mapping, as only such pages can have an alias.
 */
static bool set_host_copy(struct allocation *allocation, bool wanted)
{
	int flags = MAP_FIXED | MAP_ANONYMOUS | MAP_NORESERVE | (wanted ? MAP_SHARED : MAP_PRIVATE);

	if (allocation->has_host_copy != wanted &&
	    mmap(allocation->range.start, size_of(allocation),
		 wanted ? PROT_READ | PROT_WRITE : PROT_NONE, flags, -1, 0) == MAP_FAILED)
		return false;
	allocation->has_host_copy = wanted;
	return true;
}

/* The range is whole pages of a host copy. Returns NULL if they cannot be mapped or pinned. */
static struct alias *alias_create(void *start, size_t size)
{
	struct alias *alias = malloc(sizeof(*alias));
	char *address = alias ? pin_reserve_addresses(size) : NULL;

	if (address && mremap(start, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) == address &&
	    !pin_try_add(address, size)) {
		alias->range = (struct range){ address, address + size };
		return alias;
	}
	if (address)
		munmap(address, size);
	free(alias);
	return NULL;
}

static void alias_destroy(struct alias *alias)
{
	pin_remove(alias->range.start, range_size(&alias->range));
	munmap(alias->range.start, range_size(&alias->range));
	free(alias);
}

static void alias_release(struct deferred *work)
{
	alias_destroy(container_of(work, struct alias, release));
}

static void free_host_memory(struct allocation *allocation)
{
	if (allocation->pages.start)
		munmap(allocation->pages.start, range_size(&allocation->pages));
	else
		free(allocation->range.start);
	allocation->pages = (struct range){};
}

static void release(struct deferred *work)
{
	struct allocation *allocation = container_of(work, struct allocation, release);

	backlog -= host_size_of(allocation);
	backlog_limit = BACKLOG_STEP;
	for (struct mapping *mapping; (mapping = allocation->mappings); free(mapping))
		allocation->mappings = mapping->older;
	if (allocation->alias)
		alias_destroy(allocation->alias);
	if (allocation->base) {
		set_host_copy(allocation, false);
		cu.free(allocation->base);
	} else {
		pin_remove(allocation->range.start, size_of(allocation));
		free_host_memory(allocation);
	}
	pthread_mutex_destroy(&allocation->host_copy_lock);
	free(allocation);
}

static void discard(struct allocation *allocation)
{
	backlog += host_size_of(allocation);
	defer(&allocation->release, allocation->gpu, release);
}

static int pin_or_free(struct allocation *allocation, char *start, size_t size)
{
	int error = pin_try_add(start, size);

	allocation->range = (struct range){ start, start + size };
	if (error)
		free_host_memory(allocation);
	return error;
}

static int take_new_pages(struct allocation *allocation, size_t size, size_t alignment)
{
	size_t length = roundup(size + alignment, getpagesize());
	char *pages = pin_reserve_addresses(length);

	if (!pages)
		return CU_OUT_OF_MEMORY;
	if (mprotect(pages, length, PROT_READ | PROT_WRITE)) {
		munmap(pages, length);
		return CU_OUT_OF_MEMORY;
	}
	allocation->pages = (struct range){ pages, pages + length };
	return pin_or_free(allocation, (char *)roundup((uintptr_t)pages, alignment), size);
}

static int take_from_host(struct allocation *allocation, size_t size, size_t alignment)
{
	void *memory;
	int error;

	alignment = MAX(alignment, sizeof(void *));
	if (size >= OWN_PAGES_SIZE) {
		size = roundup(size, getpagesize());
		alignment = MAX(alignment, getpagesize());
	}
	if (posix_memalign(&memory, alignment, size))
		return CU_OUT_OF_MEMORY;
	error = pin_or_free(allocation, memory, size);
	/* malloc() has reused the addresses of an old pin. Do not wait for kernels to remove it. */
	if (error == PIN_STALE || error == PIN_HELD)
		return take_new_pages(allocation, size, alignment);
	return error;
}

/* The host's copy needs whole pages. */
static int take_from_gpu(struct allocation *allocation, size_t size, size_t alignment)
{
	char *start;
	int error;

	size = roundup(size, getpagesize());
	alignment = MAX(alignment, getpagesize());
	error = cu.alloc(&allocation->base, size + alignment - DRIVER_ALIGNMENT);
	start = (char *)roundup((uintptr_t)allocation->base, alignment);
	allocation->range = (struct range){ start, start + size };
	return error;
}

/* The wait is limited, as a running kernel may be waiting for this very thread. */
static void limit_backlog(void)
{
	if (backlog <= backlog_limit)
		deferred_try_run();
	else if (gpu_quiesce_until(monotonic_ns() + BACKLOG_WAIT_NS))
		gpu_resume();
	else
		backlog_limit = backlog + BACKLOG_STEP;
}

/* Not every pair of GPUs can reach each other's memory, but all can reach the host's. */
static bool lies_in_host(const struct device_allocation *wanted)
{
	return wanted->fine_grained || !wanted->only_user;
}

static int take(struct allocation *allocation, const struct device_allocation *wanted)
{
	int (*from)(struct allocation *allocation, size_t size, size_t alignment) =
		lies_in_host(wanted) ? take_from_host : take_from_gpu;
	int error;

	limit_backlog();
	error = from(allocation, wanted->size, wanted->alignment);
	if (error != CU_OUT_OF_MEMORY || !deferred_exists())
		return error;
	gpu_quiesce();
	gpu_resume();
	return from(allocation, wanted->size, wanted->alignment);
}

static int fill_and_list(struct allocation *allocation, const struct device_allocation *wanted)
{
	char *start = allocation->range.start;
	int error = 0;

	if (wanted->contents && lies_in_host(wanted))
		memcpy(start, wanted->contents, wanted->contents_size);
	else if (wanted->contents)
		error = transfer_now(start, wanted->contents, wanted->contents_size);
	pthread_mutex_lock(&lock);
	if (!error && !ranges_add(&allocations, &allocation->range))
		error = CU_OUT_OF_MEMORY;
	pthread_mutex_unlock(&lock);
	return error;
}

static void explain_refusal(const struct device_allocation *wanted, int error)
{
	if (gpu_lost())
		gpu_is_usable(wanted->why);
	else if (lies_in_host(wanted))
		explain(wanted->why, "the host's memory cannot be pinned: %s",
			gpu_error_text(error));
	else if (error == CU_OUT_OF_MEMORY)
		explain(wanted->why, "the GPU's memory is full");
	else
		explain(wanted->why, "%s", gpu_error_text(error));
}

void *memory_alloc(struct device_context *dc, const struct device_allocation *wanted)
{
	struct allocation *allocation = calloc(1, sizeof(*allocation));
	int error;

	if (!allocation)
		return NULL;
	pthread_mutex_init(&allocation->host_copy_lock, NULL);
	allocation->gpu = wanted->only_user ? wanted->only_user->number : gpu_current();
	gpu_enter(allocation->gpu);
	error = gpu_lost() ?: take(allocation, wanted);
	if (error) {
		free(allocation);
	} else {
		error = fill_and_list(allocation, wanted);
		if (error)
			discard(allocation);
	}
	gpu_leave();
	if (error && wanted->why)
		explain_refusal(wanted, error);
	return error ? NULL : allocation->range.start;
}

void memory_free(struct device_context *dc, void *memory)
{
	struct allocation *allocation;

	if (!memory)
		return;
	pthread_mutex_lock(&lock);
	allocation = find(memory);
	ranges_remove(&allocations, &allocation->range);
	pthread_mutex_unlock(&lock);
	discard(allocation);
	deferred_try_run();
}

bool memory_is_coarse(const void *address)
{
	const struct allocation *allocation;
	bool coarse;

	pthread_mutex_lock(&lock);
	allocation = find(address);
	coarse = allocation && allocation->base;
	pthread_mutex_unlock(&lock);
	return coarse;
}

/* At a mapped pointer a kernel would find the GPU's memory, so it needs an alias of the host's. */
static bool attach_alias(char *start, size_t size, void **address, char *why)
{
	size_t offset = (uintptr_t)start % getpagesize();
	struct alias *alias;
	bool listed;

	if (memory_place(start, size) != PLACE_HOST)
		return explain(why, "it is memory on the GPU, and is not all mapped");
	if (!address)
		return explain(why, "it is the mapped copy of memory that is on the GPU");
	alias = alias_create(start - offset, roundup(offset + size, getpagesize()));
	if (!alias)
		return gpu_is_usable(why) && explain(why, "its mapped copy cannot be pinned");
	*address = alias->range.start + offset;
	pthread_mutex_lock(&lock);
	listed = ranges_add(&attached_aliases, &alias->range);
	pthread_mutex_unlock(&lock);
	if (!listed)
		defer(&alias->release, gpu_current(), alias_release);
	return listed || explain(why, "out of memory");
}

bool memory_attach(struct device_context *dc, void *start, size_t size, void **alias, char *why)
{
	int error;

	if (memory_is_coarse(start))
		return attach_alias(start, size, alias, why);
	error = pin_add(start, size);
	if (error && gpu_lost())
		return gpu_is_usable(why);
	if (error == PIN_HELD)
		return explain(why, "it lies in a range that was given back but is partly in use");
	if (error == CU_INVALID_VALUE)
		return explain(why, "it is not all mapped, or is of a kind that cannot be pinned");
	return !error || explain(why, "it cannot be pinned: %s", gpu_error_text(error));
}

/* The caller may hold the context's lock, so the unpinning is left to the service thread. */
void memory_detach(struct device_context *dc, void *start, size_t size)
{
	struct alias *alias;

	pthread_mutex_lock(&lock);
	alias = (struct alias *)ranges_first(&attached_aliases, start, (char *)start + size);
	if (alias)
		ranges_remove(&attached_aliases, &alias->range);
	pthread_mutex_unlock(&lock);
	if (alias)
		defer(&alias->release, gpu_current(), alias_release);
	else
		pin_remove(start, size);
	dc->device->ops->kick(dc);
}

static enum place place_in(const struct allocation *allocation, const char *start, size_t size)
{
	if (size > (size_t)(allocation->range.end - start))
		return PLACE_OVERRUN;
	for (const struct mapping *each = allocation->mappings; each; each = each->older) {
		if (range_holds(&each->range, start, start + size))
			return PLACE_HOST;
	}
	return PLACE_GPU;
}

enum place memory_place(const void *start, size_t size)
{
	const struct allocation *allocation;
	enum place place = PLACE_HOST;
	bool coarse;

	pthread_mutex_lock(&lock);
	allocation = find(start);
	coarse = allocation && allocation->base;
	if (coarse)
		place = place_in(allocation, start, size);
	pthread_mutex_unlock(&lock);
	return !coarse && pin_holds(start, size) ? PLACE_PINNED : place;
}

/* The command that names @address holds the allocation, so it stays valid without the lock. */
static struct allocation *find_in_use(const void *address)
{
	struct allocation *allocation;

	pthread_mutex_lock(&lock);
	allocation = find(address);
	pthread_mutex_unlock(&lock);
	return allocation;
}

bool memory_prepare_map(const struct device_map *map)
{
	struct allocation *allocation = find_in_use(map->start);
	size_t size = size_of(allocation);
	bool ready;

	pthread_mutex_lock(&allocation->host_copy_lock);
	ready = set_host_copy(allocation, true);
	/* If this fails, the map is staged like a small one. */
	if (ready && !allocation->alias && map->size >= MAX(PINNED_MAP_SIZE, size / 2))
		shared_store(allocation->alias, alias_create(allocation->range.start, size));
	pthread_mutex_unlock(&allocation->host_copy_lock);
	return ready;
}

void *memory_pinned_alias(const void *address)
{
	const struct allocation *allocation = find_in_use(address);
	const struct alias *alias = shared_load(allocation->alias);

	if (!alias)
		return NULL;
	return alias->range.start + ((const char *)address - allocation->range.start);
}

bool memory_add_mapping(const struct device_map *map)
{
	struct mapping *mapping = malloc(sizeof(*mapping));
	struct allocation *allocation;

	if (!mapping)
		return false;
	pthread_mutex_lock(&lock);
	allocation = find(map->start);
	*mapping = (struct mapping){ { map->start, (char *)map->start + map->size },
				     allocation->mappings,
				     map->flags != CL_MAP_READ };
	allocation->mappings = mapping;
	pthread_mutex_unlock(&lock);
	return true;
}

size_t memory_remove_mapping(const void *start)
{
	struct mapping **link, *mapping;
	size_t size;

	pthread_mutex_lock(&lock);
	for (link = &find(start)->mappings; *link && (*link)->range.start != start;)
		link = &(*link)->older;
	mapping = *link;
	if (mapping)
		*link = mapping->older;
	pthread_mutex_unlock(&lock);
	size = mapping && mapping->writable ? range_size(&mapping->range) : 0;
	free(mapping);
	return size;
}
