// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Compares an access with the earlier ones in its cells, and reports those that race with it. */
#include "engine/monitor/cell.h"

/* The access that is being checked, at one of its cells. */
struct cell_access {
	const struct event *event;
	union access access;
	enum space space;
	uint64_t address;
	size_t size;
	const char *bytes;
};

static inline bool is_of_own_group(const struct monitor_group *group, union access earlier)
{
	if (earlier.time >= group->slice_time)
		return true;
	return earlier.time >= group->start_time &&
	       first_slice_at(group->monitor, earlier.time)->first == group->first_slice;
}

/* Whether program order or a barrier puts @earlier before this access. */
static inline bool is_ordered_in_group(const struct cell_access *current, union access earlier)
{
	const struct monitor_group *group = current->event->group;
	uint32_t item = current->access.item;

	if (!is_of_own_group(group, earlier))
		return false;
	if (earlier.item == item || earlier.time < group->barrier_time[current->space])
		return true;
	return group->has_sub_group_calls && share_sub_group(group->monitor, earlier.item, item) &&
	       earlier.time < sub_group_of(group, item)->barrier_time[current->space];
}

/* Two atomics need no order if the scope of each includes the other. */
static bool are_atomic_together(const struct cell_access *current, union access earlier)
{
	const struct monitor_group *group = current->event->group;

	switch (MIN(earlier.atomicity, current->access.atomicity)) {
	case MONITOR_IN_DEVICE:
		return true;
	case MONITOR_IN_GROUP:
		return is_of_own_group(group, earlier);
	case MONITOR_IN_SUB_GROUP:
		return is_of_own_group(group, earlier) &&
		       share_sub_group(group->monitor, earlier.item, current->access.item);
	default:
		return false;
	}
}

static bool writes_same_value(const struct cell_access *current, union access earlier)
{
	return current->bytes && earlier.writes && !earlier.atomicity &&
	       !memcmp(check_device_view(current->address), current->bytes, current->size);
}

static void set_access(struct monitor_party *party, union access access)
{
	party->item = access.item;
	party->writes = access.writes;
	party->atomicity = access.atomicity;
}

static void report(const struct cell_access *current, union access earlier)
{
	struct monitor *monitor = current->event->group->monitor;
	const struct monitor_site *site = monitor->sites[earlier.site];
	struct monitor_finding *finding =
		finding_begin(current->event,
			      writes_same_value(current, earlier) ? MONITOR_SAME_VALUE :
								    MONITOR_DATA_RACE,
			      site);

	if (!finding)
		return;
	finding_set_party(&finding->parties[1], site, first_slice_at(monitor, earlier.time)->group,
			  earlier.item);
	set_access(&finding->parties[0], current->access);
	set_access(&finding->parties[1], earlier);
	finding_set_address(finding, current->event->group, current->address);
	finding_add(monitor);
}

/* Reports a race, if there is one. Returns whether @earlier proved to be ordered. */
static __attribute__((noinline)) bool resolve_conflict(const struct cell_access *current,
						       union access earlier)
{
	if (are_atomic_together(current, earlier))
		return false;
	if (order_has_acquired(current->event, earlier, current->space))
		return true;
	report(current, earlier);
	return false;
}

/* Returns whether @earlier need no longer be kept. */
static inline bool compare(const struct cell_access *current, union access earlier)
{
	if (earlier.time < cell_horizon(current->event->group, current->space))
		return true;
	if (is_ordered_in_group(current, earlier) ||
	    ((earlier.writes || current->access.writes) && resolve_conflict(current, earlier)))
		return subsumes(current->access, earlier);
	return false;
}

static void update(const struct cell_access *current, struct shadow_page *page, size_t cell)
{
	union access first = page->slots[0][cell], second = cell_second(page, cell);
	bool first_is_free = compare(current, first), second_is_free = compare(current, second);

	if (!first_is_free && !page->slots[1])
		shadow_add_slot(current->event->group->monitor, page);
	cell_keep(page, cell, current->access, first_is_free, second_is_free);
}

void race_check(const struct event *event, uint64_t address, uint64_t size, union access access,
		const char *bytes)
{
	struct cell_access current = { event, access, .address = address, .bytes = bytes };

	while (size) {
		uint64_t offset = current.address % SHADOW_PAGE_SIZE;
		uint64_t part = MIN(size, SHADOW_PAGE_SIZE - offset);
		struct shadow_page *page = shadow_cached(event->group->monitor, current.address);
		const struct run run = { current.address, part, 1 };

		if (!page || !shadow_fits(page, run))
			page = shadow_find(event->group, run);
		current.space = page->is_local ? SPACE_LOCAL : SPACE_GLOBAL;
		current.size = 1UL << page->cell_bits;
		for (size -= part; part; part -= current.size) {
			update(&current, page,
			       current.address % SHADOW_PAGE_SIZE >> page->cell_bits);
			current.address += current.size;
			if (current.bytes)
				current.bytes += current.size;
		}
	}
}
