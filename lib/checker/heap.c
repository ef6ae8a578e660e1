// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The allocator of checked contexts. Memory comes in slabs of equal slots, so an address leads to
 * its region by arithmetic. That needs no lock, and so the engine and a signal handler can both do
 * it. A freed slot stays in quarantine for a long time before it is reused.
 *
 * Coarse-grained SVM is mapped twice. The program's pointers are into one view, which is
 * inaccessible unless the program has mapped it. The device uses the other. This needs no
 * protection keys, which many virtual machines lack.
 */
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "checker/checker.h"

#define SLAB_SIZE (1UL << CHECK_SLAB_BITS)

/* The least gap on each side of a region. A pointer into it still counts as that region's. */
#define MARGIN 64

/* The limits of the quarantine, for each size of slot. Its whole pages go back to the system. */
#define QUARANTINE_BYTES     (4UL << 30)
#define QUARANTINE_SLOTS_MIN 4
#define QUARANTINE_SLOTS_MAX 16384

struct pool {
	struct check_slab *slab; /* the newest */
	size_t used; /* of its slots */
	struct region_list quarantine;
	size_t quarantined;
};

struct check_slab **check_directory;
static struct pool pools[2][ADDRESS_BITS];

void heap_forget(void)
{
	for (int guarded = 0; guarded < 2; guarded++) {
		for (int bits = 0; bits < ADDRESS_BITS; bits++) {
			pools[guarded][bits] = (struct pool){};
			TAILQ_INIT(&pools[guarded][bits].quarantine);
		}
	}
}

static void *reserve(size_t size, int protection)
{
	void *memory =
		mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

bool heap_start(void)
{
	if (check_directory)
		return true;
	heap_forget();
	check_directory = reserve(sizeof(struct check_slab *) << (ADDRESS_BITS - CHECK_SLAB_BITS),
				  PROT_READ | PROT_WRITE);
	return check_directory;
}

static char *reserve_aligned(size_t size, int protection)
{
	char *memory = reserve(size + SLAB_SIZE, protection);
	size_t before = -(uintptr_t)memory % SLAB_SIZE;

	if (!memory)
		return NULL;
	if (before)
		munmap(memory, before);
	munmap(memory + before + size, SLAB_SIZE - before);
	return memory + before;
}

/* Returns the device's view, or NULL. */
static char *share(char *start, size_t size)
{
	int fd = memfd_create("svmdev-coarse", MFD_CLOEXEC);
	char *view = MAP_FAILED;

	if (fd < 0)
		return NULL;
	if (!ftruncate(fd, (off_t)size) &&
	    mmap(start, size, PROT_NONE, MAP_SHARED | MAP_FIXED, fd, 0) != MAP_FAILED)
		view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return view == MAP_FAILED ? NULL : view;
}

static size_t slots_in_slab(unsigned int slot_bits)
{
	return MAX(SLAB_SIZE >> slot_bits, 1);
}

static struct check_slab *add_slab(unsigned int slot_bits, bool guarded)
{
	size_t count = slots_in_slab(slot_bits), size = count << slot_bits;
	size_t bitmap_size = check_wants(MONITOR_UNINITIALIZED) ? size / CHAR_BIT : 0;
	char *start = reserve_aligned(size, guarded ? PROT_NONE : PROT_READ | PROT_WRITE);
	char *view = start && guarded ? share(start, size) : start;
	struct check_slab *slab =
		view ? reserve(sizeof(*slab) + count * sizeof(struct check_region *) + bitmap_size,
			       PROT_READ | PROT_WRITE) :
		       NULL;

	if (!slab) {
		if (view && view != start)
			munmap(view, size);
		if (start)
			munmap(start, size);
		return NULL;
	}
	slab->start = (uintptr_t)start;
	slab->slot_bits = slot_bits;
	slab->stray.shift = view - start;
	slab->unwritten = bitmap_size ? (uint64_t *)&slab->regions[count] : NULL;
	for (size_t at = 0; at < size; at += SLAB_SIZE)
		__atomic_store_n(&check_directory[(slab->start + at) >> CHECK_SLAB_BITS], slab,
				 __ATOMIC_RELEASE);
	return slab;
}

/* Records are never freed, as a kernel may be reading any. They come in batches. */
static struct region *new_record(void)
{
	static struct region *batch;
	static size_t left;

	if (!left) {
		batch = reserve(SLAB_SIZE, PROT_READ | PROT_WRITE);
		left = batch ? SLAB_SIZE / sizeof(*batch) : 0;
	}
	return left ? &batch[--left] : NULL;
}

static struct region *take_new(struct pool *pool, unsigned int slot_bits, bool guarded)
{
	struct region *region;

	if (!pool->slab || pool->used == slots_in_slab(slot_bits)) {
		pool->slab = add_slab(slot_bits, guarded);
		pool->used = 0;
	}
	region = pool->slab ? new_record() : NULL;
	if (!region)
		return NULL;
	region->slab = pool->slab;
	region->slot = (char *)pool->slab->start + (pool->used << slot_bits);
	__atomic_store_n(&pool->slab->regions[pool->used++], &region->shared, __ATOMIC_RELEASE);
	return region;
}

static struct region *take_old(struct pool *pool, unsigned int slot_bits)
{
	size_t kept =
		MIN(MAX(QUARANTINE_BYTES >> slot_bits, QUARANTINE_SLOTS_MIN), QUARANTINE_SLOTS_MAX);
	struct region *region = TAILQ_FIRST(&pool->quarantine);

	if (pool->quarantined <= kept || region->pins)
		return NULL;
	TAILQ_REMOVE(&pool->quarantine, region, link);
	pool->quarantined--;
	if (region->exposed)
		host_protect(region, 0, 0);
	*region = (struct region){ .slab = region->slab, .slot = region->slot };
	return region;
}

struct region *heap_take(size_t size, size_t alignment, bool guarded)
{
	const size_t page = getpagesize();
	size_t before = MAX(alignment, size >= page ? page : MARGIN);
	unsigned int slot_bits = 64 - __builtin_clzl(before + size + MARGIN - 1);
	struct region *region;
	struct pool *pool;

	/* Protection works on whole pages, so two guarded regions must never share one. */
	slot_bits = MAX(slot_bits, guarded ? __builtin_ctzl(page) : 0);
	if (slot_bits >= ADDRESS_BITS)
		return NULL;
	pool = &pools[guarded][slot_bits];
	region = take_old(pool, slot_bits) ?: take_new(pool, slot_bits, guarded);
	if (!region)
		return NULL;
	region->shared.object.start = (uintptr_t)region->slot + before;
	region->shared.object.size = size;
	region->shared.object.shift = region->slab->stray.shift;
	return region;
}

void heap_put(struct region *region)
{
	int64_t shift = region->shared.object.shift;
	struct pool *pool = &pools[shift != 0][region->slab->slot_bits];

	if (slot_size(region) >= getpagesize())
		madvise(region->slot + shift, slot_size(region),
			shift ? MADV_REMOVE : MADV_DONTNEED);
	TAILQ_INSERT_TAIL(&pool->quarantine, region, link);
	pool->quarantined++;
}
