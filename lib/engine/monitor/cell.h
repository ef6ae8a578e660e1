/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A cell of shadow memory has room for two accesses. This decides which two it keeps. */
#ifndef SVMDEV_ENGINE_MONITOR_CELL_H
#define SVMDEV_ENGINE_MONITOR_CELL_H

#include "engine/monitor/monitor.h"

/*
 * An access from before this time cannot race with a later one. For local memory that is the
 * group's last barrier, as no other group can use it.
 */
static inline uint32_t cell_horizon(const struct monitor_group *group, enum space space)
{
	return space == SPACE_LOCAL ? group->barrier_time[SPACE_LOCAL] : 1;
}

/*
 * Given that @later is ordered after @earlier, returns whether it can replace it. It can if every
 * access that would race with @earlier would race with @later too.
 */
static inline bool subsumes(union access later, union access earlier)
{
	return later.writes >= earlier.writes && later.atomicity <= earlier.atomicity;
}

static inline union access cell_second(const struct shadow_page *page, size_t cell)
{
	return page->slots[1] ? page->slots[1][cell] : (union access){};
}

/*
 * Stores @access in a cell. If both slots are in use, writes are kept in preference to reads. Among
 * accesses of one kind, the oldest and the newest are kept. The page must have its second slots
 * unless @first_is_free.
 */
static inline void cell_keep(const struct shadow_page *page, size_t cell, union access access,
			     bool first_is_free, bool second_is_free)
{
	union access *first = &page->slots[0][cell], *second;

	if (first_is_free) {
		*first = access;
		if (second_is_free && page->slots[1])
			page->slots[1][cell].bits = 0;
		return;
	}
	second = &page->slots[1][cell];
	if (second_is_free || (second->writes <= first->writes && access.writes) ||
	    (!first->writes && !second->writes))
		*second = access;
	else if (access.writes)
		*first = access;
}

#endif
