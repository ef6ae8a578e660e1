// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Compares an access with the earlier ones in its cells, and reports those that race with it. */
#include "engine/monitor/cell.h"

/* The access that is being checked, at one of its cells. */
struct probe {
	const struct event *event;
	union access access;
	enum space space;
	uint64_t address;
	size_t size;
	const char *bytes;
};

static inline bool is_of_own_group(const struct monitor_group *group, union access earlier)
{
	if (earlier.time >= group->turn_time)
		return true;
	return earlier.time >= group->start_time &&
	       turn_at(group->monitor, earlier.time)->first == group->first_turn;
}

/* By the order of one work-item's own code, or by a barrier. */
static inline bool is_plainly_ordered(const struct probe *probe, union access earlier)
{
	const struct monitor_group *group = probe->event->group;
	uint32_t item = probe->access.item;

	if (!is_of_own_group(group, earlier))
		return false;
	if (earlier.item == item || earlier.time < group->barrier_time[probe->space])
		return true;
	return group->has_met && share_sub_group(group->monitor, earlier.item, item) &&
	       earlier.time < sub_group_of(group, item)->barrier_time[probe->space];
}

/* Two atomics need no order if the scope of each includes the other. */
static bool are_atomic_together(const struct probe *probe, union access earlier)
{
	const struct monitor_group *group = probe->event->group;

	switch (MIN(earlier.atomicity, probe->access.atomicity)) {
	case MONITOR_IN_DEVICE:
		return true;
	case MONITOR_IN_GROUP:
		return is_of_own_group(group, earlier);
	case MONITOR_IN_SUB_GROUP:
		return is_of_own_group(group, earlier) &&
		       share_sub_group(group->monitor, earlier.item, probe->access.item);
	default:
		return false;
	}
}

static bool writes_same_value(const struct probe *probe, union access earlier)
{
	return probe->bytes && earlier.writes && !earlier.atomicity &&
	       !memcmp(check_device_view(probe->address), probe->bytes, probe->size);
}

static void set_access(struct monitor_party *party, union access access)
{
	party->item = access.item;
	party->writes = access.writes;
	party->atomicity = access.atomicity;
}

static void report(const struct probe *probe, union access earlier)
{
	struct monitor *monitor = probe->event->group->monitor;
	const struct monitor_site *site = monitor->sites[earlier.site];
	struct monitor_finding *finding =
		finding_begin(probe->event,
			      writes_same_value(probe, earlier) ? MONITOR_SAME_VALUE :
								  MONITOR_DATA_RACE,
			      site);

	if (!finding)
		return;
	finding_set_party(&finding->parties[1], site, turn_at(monitor, earlier.time)->group,
			  earlier.item);
	set_access(&finding->parties[0], probe->access);
	set_access(&finding->parties[1], earlier);
	finding_set_address(finding, probe->event->group, probe->address);
	finding_add(monitor);
}

/* Reports a race, if there is one. Returns whether @earlier proved to be ordered. */
static __attribute__((noinline)) bool resolve_conflict(const struct probe *probe,
						       union access earlier)
{
	if (are_atomic_together(probe, earlier))
		return false;
	if (order_has_acquired(probe->event, earlier, probe->space))
		return true;
	report(probe, earlier);
	return false;
}

/* Returns whether @earlier need no longer be kept. */
static inline bool compare(const struct probe *probe, union access earlier)
{
	if (earlier.time < cell_horizon(probe->event->group, probe->space))
		return true;
	if (is_plainly_ordered(probe, earlier) ||
	    ((earlier.writes || probe->access.writes) && resolve_conflict(probe, earlier)))
		return stands_for(probe->access, earlier);
	return false;
}

static void update(const struct probe *probe, struct shadow_page *page, size_t cell)
{
	union access first = page->slots[0][cell], second = cell_second(page, cell);
	bool first_is_free = compare(probe, first), second_is_free = compare(probe, second);

	if (!first_is_free && !page->slots[1])
		shadow_add_slot(probe->event->group->monitor, page);
	cell_keep(page, cell, probe->access, first_is_free, second_is_free);
}

void race_check(const struct event *event, uint64_t address, uint64_t size, union access access,
		const char *bytes)
{
	struct probe probe = { event, access, .address = address, .bytes = bytes };

	while (size) {
		uint64_t offset = probe.address % SHADOW_PAGE_SIZE;
		uint64_t part = MIN(size, SHADOW_PAGE_SIZE - offset);
		struct shadow_page *page = shadow_cached(event->group->monitor, probe.address);
		const struct run run = { probe.address, part, 1 };

		if (!page || !shadow_fits(page, run))
			page = shadow_find(event->group, run);
		probe.space = page->is_local ? SPACE_LOCAL : SPACE_GLOBAL;
		probe.size = 1UL << page->cell_bits;
		for (size -= part; part; part -= probe.size) {
			update(&probe, page, probe.address % SHADOW_PAGE_SIZE >> page->cell_bits);
			probe.address += probe.size;
			if (probe.bytes)
				probe.bytes += probe.size;
		}
	}
}
