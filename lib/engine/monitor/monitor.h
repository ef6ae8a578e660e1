/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The monitor follows a launch of monitored code (binary/monitor.h). It finds races by the
 * happens-before relation: two accesses race if they conflict and nothing orders them, however they
 * happened to run. Documentation/internals/checker-design.md has an introduction.
 *
 * One work-group runs at a time, so a launch has one logical clock. It ticks at each barrier, at
 * each release, and whenever another group starts to run. Shadow memory keeps two earlier accesses
 * for each word, with their work-items and times. An earlier access is ordered before the present
 * one if
 *
 *   - the same work-item made it,
 *   - it is older than the last barrier that the two work-items shared, or
 *   - a release covers it, and the present work-item has acquired that release.
 *
 * Wherever the monitor must forget something, it assumes order. So it may miss a race, but does not
 * invent one.
 *
 * Groups normally run one after the other on the dispatcher. If they may wait for each other, each
 * has a thread, and they run in time slices. Only the thread that holds the monitor's lock runs.
 */
#ifndef SVMDEV_ENGINE_MONITOR_H
#define SVMDEV_ENGINE_MONITOR_H

#include "base/bitmap.h"
#include "binary/monitor.h"
#include "engine/internal.h"

/* Barriers and fences order each space separately. The fence flag of a space is 1 << its value. */
enum space {
	SPACE_LOCAL,
	SPACE_GLOBAL,
	SPACES,
};

/*
 * An access, as shadow memory keeps it. A time of 0 means none. In @bits, later accesses are
 * greater, and adding 1 gives the same access by the next work-item.
 */
union access {
	struct {
		uint64_t item : 11;
		uint64_t writes : 1;
		uint64_t atomicity : 2;
		uint64_t site : MONITOR_SITE_BITS;
		uint64_t time : 32;
	};
	uint64_t bits;
};

#define CELL_SLOTS 2

#define SHADOW_PAGE_BITS 12
#define SHADOW_PAGE_SIZE (1UL << SHADOW_PAGE_BITS)

/*
 * The shadow of one page, which is divided into cells. A cell stands for 4 bytes until the page has
 * a narrower access. Its two slots lie in separate arrays, and the second array is allocated only
 * when a cell needs it.
 *
 * Narrow accesses do not split the cells as long as consecutive work-items use consecutive bytes or
 * shorts. @element_bits is then less than @cell_bits, and a slot names the work-item of the cell's
 * first element.
 */
struct shadow_page {
	union access *slots[CELL_SLOTS];
	uint8_t cell_bits;
	uint8_t element_bits;
	bool is_local;
};

/* Consecutive work-items use consecutive elements of memory, one each. */
struct run {
	uint64_t address;
	uint64_t element_size;
	uint64_t count;
};

#define CLOCK_ENTRIES 8

/*
 * A vector clock of bounded size. An entry says that the releases on one synchronization variable
 * have been acquired up to a time. When it is full, the oldest entry is evicted, and all releases
 * up to its time count as acquired: that is @all_until.
 */
struct vector_clock {
	uint32_t all_until;
	uint32_t count;
	struct {
		uint32_t variable;
		uint32_t until;
	} entries[CLOCK_ENTRIES];
};

/* The work-items among which a release or an acquire has effect. */
enum domain {
	DOMAIN_GROUP,
	DOMAIN_DEVICE,
	DOMAINS,
};

/*
 * A release covers the accesses from before these times. There is a time for the releasing
 * work-item's own accesses, one for its sub-group's and one for its group's.
 */
struct cover {
	uint32_t own[SPACES];
	uint32_t sub_group[SPACES];
	uint32_t group[SPACES];
};

/* What one work-item has released and acquired. */
struct item_order {
	struct vector_clock acquired;
	struct vector_clock seen[DOMAINS]; /* what relaxed reads saw, which a fence acquires */
	struct cover fenced[DOMAINS]; /* what was fenced, which a relaxed write releases */
};

/* A call in progress, such as a barrier, that all of a group or a sub-group must make. */
struct collective {
	const struct monitor_site *site;
	uint64_t flags;
	uint64_t scope;
	uint64_t arguments;
	uint32_t first_item;
	uint32_t count; /* the work-items that have arrived */
};

struct sub_group {
	uint32_t barrier_time[SPACES];
	struct collective collective;
};

struct item {
	bool copying; /* in an asynchronous copy */
	uint32_t copy_count; /* since the group's last collective call */
};

#define ASYNC_COPIES_MAX 32

/* A group's local memory, scratch and stack have a bit for each byte that is uninitialized. */
#define UNWRITTEN_CHUNK_SIZE (32 << 10)
#define UNWRITTEN_CHUNKS \
	((ABI_LOCAL_SIZE_MAX + ABI_SCRATCH_SIZE_MAX + ABI_STACK_SIZE) / UNWRITTEN_CHUNK_SIZE)

/* The latest load at @site that found uninitialized memory. */
struct unwritten_load {
	const struct monitor_site *site;
	uint64_t address;
};

#define UNWRITTEN_LOADS 256

/* The group that one thread is running. */
struct monitor_group {
	uint32_t size;
	uint64_t id;
	uint32_t start_time;
	uint32_t slice_time; /* when its present time slice began */
	uint32_t first_slice;
	uint32_t polls; /* its atomic and volatile accesses in this slice */
	uint32_t barrier_time[SPACES];
	bool diverged; /* later findings would only be consequences, so are dropped */
	bool has_order; /* some of @orders are not empty */
	bool orders_changed; /* some of them have changed since the last barrier */
	bool has_device_fence; /* since the last barrier */
	bool has_sub_group_calls; /* some of @sub_groups are not empty */
	struct collective collective;
	uint32_t local_written; /* this many bytes at the start of local memory are initialized */
	uint32_t copy_count;
	struct collective unwaited; /* the first copy since the last wait, if it has a site */

	/* A bit for each work-item in a collective call of the group [0], or of a sub-group [1]. */
	uint64_t waiting[2][MONITOR_ASYNC_ITEM / BITMAP_WORD_BITS + 1];

	/* The rest is not cleared for a new group. */
	struct monitor *monitor;
	struct engine_thread *thread;
	struct collective copies[ASYNC_COPIES_MAX];
	struct item *items;
	struct item_order *orders;
	struct sub_group *sub_groups;
	uint64_t *unwritten[UNWRITTEN_CHUNKS]; /* made when they are first needed */
};

/* A stretch of time in which one group ran. */
struct time_slice {
	uint32_t start_time;
	uint32_t first; /* the index of the group's first slice, which has its releases */
	uint64_t group;
	struct release *releases; /* newest first */
};

#define HASH_FACTOR	0x9e3779b97f4a7c15UL
#define PAGE_CACHE_BITS 11
#define TABLE_BITS	12

/* The state of one launch. It lies at the start of its arena's first chunk. */
struct monitor {
	struct monitor_launch *launch;
	const struct check_launch *check;
	uint32_t kinds;
	uint32_t sub_group_size;
	uint32_t group_size_max;
	uint32_t now;
	bool is_time_sliced;
	bool has_fast_path[2]; /* whether plain reads [0] and writes [1] may take it */
	bool stopped;
	/* These two are the ticket lock of slice.c. */
	uint32_t next_ticket;
	uint32_t serving;
	struct monitor_group *groups[ENGINE_CORES_MAX]; /* indexed by engine_thread.part */

	/* arena.c */
	struct monitor_chunk *chunk;
	size_t chunk_used;
	size_t allocated;

	/* shadow.c */
	struct {
		uint64_t number;
		struct shadow_page *page;
	} page_cache[1 << PAGE_CACHE_BITS];
	struct shadow_page **directory[1 << (ADDRESS_BITS - SHADOW_PAGE_BITS - 2 * TABLE_BITS)];

	/* uninitialized.c */
	struct unwritten_load unwritten_loads[UNWRITTEN_LOADS];

	/* slice.c */
	struct time_slice *slices;
	size_t slice_count;

	/* order.c */
	struct sync_variable **variables;
	size_t variable_slots;
	size_t variable_count;
	uint32_t last_variable_id;

	/* Last, as it is never cleared: an entry is set before any access refers to it. */
	const struct monitor_site *sites[1 << MONITOR_SITE_BITS];
};

/* What a work-item is doing now. */
struct event {
	struct monitor_group *group;
	const struct monitor_site *site;
	uint32_t item;
};

static inline bool looks_for(const struct monitor *monitor, enum monitor_kind kind)
{
	return monitor->kinds & 1U << kind;
}

static inline bool is_local(const struct monitor_group *group, uint64_t address)
{
	return address - (uintptr_t)group->thread->group.local_memory < ABI_LOCAL_SIZE_MAX;
}

/* The size of a sub-group is a power of two. */
static inline struct sub_group *sub_group_of(const struct monitor_group *group, uint32_t item)
{
	return &group->sub_groups[item >> __builtin_ctz(group->monitor->sub_group_size)];
}

static inline bool share_sub_group(const struct monitor *monitor, uint32_t a, uint32_t b)
{
	return (a ^ b) < monitor->sub_group_size;
}

/* monitor.c. Serves any operation, for one work-item. */
uint64_t monitor_slow_path(const struct event *event, uint64_t a, uint64_t b, uint64_t c);

/* arena.c. The first returns a cleared monitor, or NULL. */
struct monitor *arena_open(struct monitor_arena *arena);
void arena_close(struct monitor_arena *arena);

/* Returns zeroed memory that lasts for the launch. Past the limit it stops the launch instead. */
void *arena_take(struct monitor *monitor, size_t size);

/* Arrays often lie a power of two apart, so the low bits alone would collide. */
static inline size_t page_cache_slot(uint64_t number)
{
	return number * HASH_FACTOR >> (64 - PAGE_CACHE_BITS);
}

/* shadow.c. Returns the page of @address, or NULL if it is not in the cache. */
static inline struct shadow_page *shadow_cached(const struct monitor *monitor, uint64_t address)
{
	uint64_t number = address >> SHADOW_PAGE_BITS;
	size_t slot = page_cache_slot(number);

	return monitor->page_cache[slot].number == number ? monitor->page_cache[slot].page : NULL;
}

/* Whether each of the page's cells is either wholly within @run or wholly outside it. */
static inline bool shadow_fits(const struct shadow_page *page, struct run run)
{
	uint64_t within_cell = (1U << page->cell_bits) - 1;

	if (page->element_bits == page->cell_bits)
		return !((run.address | run.element_size) & within_cell);
	return run.element_size == 1U << page->element_bits &&
	       !((run.address | run.element_size * run.count) & within_cell);
}

/* Returns the page of @run, which lies within one. Its cells are split if they do not fit. */
struct shadow_page *shadow_find(struct monitor_group *group, struct run run);
void shadow_add_slot(struct monitor *monitor, struct shadow_page *page);

/* Lists what the launch has done to global memory, as far as the list has room. */
void shadow_list_uses(const struct monitor *monitor);

/* slice.c. The lock is used only if the launch runs in time slices. */
void monitor_lock(struct monitor *monitor, struct engine_thread *thread);
void monitor_unlock(struct monitor *monitor, struct engine_thread *thread);
void slice_begin(struct monitor_group *group, bool is_first);

/* Call it where a group may be spinning on another. Now and then it lets the others run. */
void slice_poll(struct monitor_group *group);

/* Advances the clock, and returns the new time. */
uint32_t clock_tick(struct monitor *monitor);

/* Returns the first time slice of the group that ran at @time. */
struct time_slice *first_slice_at(const struct monitor *monitor, uint32_t time);

/* race.c. @bytes, unless it is NULL, has what a plain write is about to store. */
void race_check(const struct event *event, uint64_t address, uint64_t size, union access access,
		const char *bytes);

/*
 * runs.c. Records the accesses of the lanes in @mask, in order, while they plainly have no race.
 * Returns the lanes from the first one that race_check() must judge. @access is that of lane 0.
 */
uint64_t runs_record(struct monitor_group *group, const struct monitor_site *site,
		     union access access, uint64_t mask, const uint64_t *addresses, uint64_t size);

/* Returns the run that starts at the lowest lane in @mask. */
static inline struct run run_at(uint64_t mask, const uint64_t *addresses, uint64_t size)
{
	unsigned int first = __builtin_ctzll(mask);
	uint64_t gaps = ~(mask >> first), most = gaps ? __builtin_ctzll(gaps) : MONITOR_LANES_MAX;
	struct run run = { addresses[first], size, 1 };

	while (run.count < most && addresses[first + run.count] == run.address + run.count * size)
		run.count++;
	return run;
}

/* Takes the lowest @count lanes out of @mask, where they are adjacent. */
static inline uint64_t lanes_after(uint64_t mask, unsigned int count)
{
	return count ? mask & ~(bitmap_ones(count) << __builtin_ctzll(mask)) : mask;
}

static inline enum monitor_atomicity atomicity_of(enum monitor_scope scope)
{
	if (scope == MONITOR_SCOPE_DEVICE || scope == MONITOR_SCOPE_ALL_DEVICES)
		return MONITOR_IN_DEVICE;
	return scope == MONITOR_SCOPE_SUB_GROUP ? MONITOR_IN_SUB_GROUP : MONITOR_IN_GROUP;
}

/* order.c */
void order_acquire(const struct event *event, uint64_t address, union monitor_atomic atomic);
void order_release(const struct event *event, uint64_t address, union monitor_atomic atomic);
void order_fence(const struct event *event, uint64_t flags, uint64_t order, uint64_t scope);

/* The @count work-items from @first have passed a barrier, which merges their vector clocks. */
void order_barrier(struct monitor_group *group, uint32_t first, uint32_t count,
		   const struct collective *barrier);

/* Whether the work-item has acquired a release that covers @earlier. */
bool order_has_acquired(const struct event *event, union access earlier, enum space space);

/* group.c */
void group_arrive(const struct event *event, uint64_t flags, uint64_t scope, uint64_t arguments);

/* Adds work-items that agree with one that has arrived. Bit 0 of @mask is @event's. */
void group_join(const struct event *event, uint64_t mask);
void group_leave(const struct event *event);
void group_begin_copy(const struct event *event, uint64_t arguments);
void group_end(struct monitor_group *group);

/*
 * finding.c. Returns a finding whose first party is @event's, for the caller to complete and pass
 * to finding_add(). Returns NULL if it is not wanted, or repeats one. @other may be NULL.
 */
struct monitor_finding *finding_begin(const struct event *event, enum monitor_kind kind,
				      const struct monitor_site *other);
void finding_set_party(struct monitor_party *party, const struct monitor_site *site, uint64_t group,
		       uint32_t item);
void finding_set_address(struct monitor_finding *finding, const struct monitor_group *group,
			 uint64_t address);

/* It does not return if the finding is of a kind that stops the launch. */
void finding_add(struct monitor *monitor);
_Noreturn void finding_stop_at_limit(struct monitor *monitor);

/* uninitialized.c. The first serves MONITOR_OP_LOAD_SHADOW and the operations after it. */
uint64_t uninitialized_serve(const struct event *event, uint64_t a, uint64_t b, uint64_t c);
void uninitialized_begin_group(struct monitor_group *group);

/* Whether all @size bytes are initialized. */
bool uninitialized_is_clear(struct monitor_group *group, uint64_t address, uint64_t size);
void uninitialized_clear(struct monitor_group *group, uint64_t address, uint64_t size);

/* Whether the same is known of all of the group's local memory. */
bool uninitialized_local_is_clear(struct monitor_group *group);

/* undefined.c */
void undefined_check_access(const struct event *event, uint64_t address, uint64_t size,
			    bool writes);
void undefined_check_read(const struct event *event, uint64_t address);
void undefined_check_divisor(const struct event *event, uint64_t divisor);
void undefined_check_index(const struct event *event, uint64_t index, uint64_t length);

#endif
