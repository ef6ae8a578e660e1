// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The fast path for accesses, where nearly all of the monitor's time goes. It takes the lanes of a
 * vector in runs of consecutive addresses. It knows only program order and the group's barriers,
 * and leaves any doubt to race.c. It cannot be used while groups run in time slices.
 */
#include "engine/monitor/cell.h"

/* Three times in one space. Each is in the form of access.bits, so one comparison tests it. */
struct horizons {
	uint64_t forgotten;
	uint64_t group_start;
	uint64_t barrier;
};

enum verdict {
	FORGET, /* the later access can replace the earlier one */
	KEEP,
	UNDECIDED,
};

static inline uint64_t first_at(uint32_t time)
{
	const union access first = { .time = time };

	return first.bits;
}

static inline struct horizons horizons_of(const struct monitor_group *group, enum space space)
{
	return (struct horizons){ first_at(cell_horizon(group, space)), first_at(group->start_time),
				  first_at(group->barrier_time[space]) };
}

static __always_inline enum verdict judge(struct horizons horizons, union access earlier,
					  union access access)
{
	bool is_of_group = earlier.bits >= horizons.group_start;
	unsigned int atomicity = MIN(earlier.atomicity, access.atomicity);

	if (earlier.bits < horizons.forgotten)
		return FORGET;
	if (is_of_group && (earlier.item == access.item || earlier.bits < horizons.barrier))
		return subsumes(access, earlier) ? FORGET : KEEP;
	if ((!earlier.writes && !access.writes) || atomicity == MONITOR_IN_DEVICE ||
	    (atomicity == MONITOR_IN_GROUP && is_of_group))
		return KEEP;
	return UNDECIDED;
}

static __always_inline bool try_cell(const struct shadow_page *page, struct horizons horizons,
				     size_t cell, union access access)
{
	union access first = page->slots[0][cell], second = cell_second(page, cell);
	enum verdict of_first, of_second;

	if (first.bits < horizons.forgotten && second.bits < horizons.forgotten) {
		page->slots[0][cell] = access;
		return true;
	}
	of_first = judge(horizons, first, access);
	of_second = judge(horizons, second, access);
	if (of_first == UNDECIDED || of_second == UNDECIDED ||
	    (of_first == KEEP && !page->slots[1]))
		return false;
	cell_keep(page, cell, access, of_first == FORGET, of_second == FORGET);
	return true;
}

/* Returns how many of the run's elements it has recorded. */
static __always_inline uint64_t try_run(const struct shadow_page *page, struct horizons horizons,
					struct run run, union access access)
{
	size_t cell = run.address % SHADOW_PAGE_SIZE >> page->cell_bits;
	size_t cells_each = run.element_size >> page->cell_bits;
	uint64_t done = 0, step = 1U << (page->cell_bits - page->element_bits);

	if (cells_each <= 1) {
		for (; done < run.count && try_cell(page, horizons, cell++, access); done += step)
			access.bits += step;
		return done;
	}
	for (; done < run.count; done++, access.bits++) {
		for (size_t end = cell + cells_each; cell < end; cell++) {
			if (!try_cell(page, horizons, cell, access))
				return done;
		}
	}
	return done;
}

/* Of adjacent lanes that read one address, a cell would keep only the first and the last. */
static inline uint64_t skip_repeats(uint64_t mask, const uint64_t *addresses, uint64_t address)
{
	if (!mask || addresses[__builtin_ctzll(mask)] != address)
		return mask;
	return lanes_after(mask, run_at(mask, addresses, 0).count - 1);
}

uint64_t runs_record(struct monitor_group *group, const struct monitor_site *site,
		     union access access, uint64_t mask, const uint64_t *addresses, uint64_t size)
{
	struct horizons horizons = {};
	struct shadow_page page = {};
	uint64_t page_number = 0;

	group->monitor->sites[site->index] = site;
	while (mask) {
		union access own = { .bits = access.bits + __builtin_ctzll(mask) };
		struct run run = run_at(mask, addresses, size);
		uint64_t room = SHADOW_PAGE_SIZE - run.address % SHADOW_PAGE_SIZE, done;

		if (run.count * size > room)
			run.count = room / size;
		if (!run.count ||
		    (run.address | (run.count > 1 ? size : 0)) & (site->alignment - 1))
			break;
		/* A thread's stack may hold both the host's variables and private ones. */
		if (site->flags & MONITOR_SITE_MAYBE_PRIVATE &&
		    check_is_private(group->thread, run.address))
			break;
		if (!page.slots[0] || run.address >> SHADOW_PAGE_BITS != page_number ||
		    !shadow_fits(&page, run)) {
			const struct shadow_page *found =
				shadow_cached(group->monitor, run.address);

			page = found && shadow_fits(found, run) ? *found : *shadow_find(group, run);
			page_number = run.address >> SHADOW_PAGE_BITS;
			horizons = horizons_of(group, page.is_local ? SPACE_LOCAL : SPACE_GLOBAL);
		}
		done = try_run(&page, horizons, run, own);
		mask = lanes_after(mask, done);
		if (done < run.count)
			break;
		if (!access.writes && run.count == 1)
			mask = skip_repeats(mask, addresses, run.address);
	}
	return mask;
}
