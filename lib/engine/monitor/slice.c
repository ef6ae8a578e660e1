// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The launch's logical clock, and its time slices. Groups that may wait for each other have a
 * thread each, and pass a ticket lock round, so that one runs at a time and none starves.
 */
#include "engine/monitor/monitor.h"

/* A group that reads atomic or volatile memory this often may be waiting for another. */
#define POLLS_PER_SLICE 4096

#define FIRST_SLICES 64

uint32_t clock_tick(struct monitor *monitor)
{
	if (monitor->now == UINT32_MAX)
		finding_stop_at_limit(monitor);
	return ++monitor->now;
}

void monitor_lock(struct monitor *monitor, struct engine_thread *thread)
{
	uint32_t ticket, serving;

	if (!monitor->is_time_sliced)
		return;
	enter_section(thread, SECTION_ENGINE);
	ticket = __atomic_fetch_add(&monitor->next_ticket, 1, __ATOMIC_SEQ_CST);
	while ((serving = shared_load(monitor->serving)) != ticket)
		futex_sleep(&monitor->serving, serving, NULL);
	thread->holds_monitor_lock = true;
	if (monitor->stopped)
		escape(thread, PACKET_OK);
	enter_section(thread, SECTION_KERNEL);
}

void monitor_unlock(struct monitor *monitor, struct engine_thread *thread)
{
	enum section section;

	if (!thread->holds_monitor_lock)
		return;
	section = enter_section(thread, SECTION_ENGINE);
	thread->holds_monitor_lock = false;
	__atomic_fetch_add(&monitor->serving, 1, __ATOMIC_SEQ_CST);
	futex_wake(&monitor->serving);
	enter_section(thread, section);
}

void slice_begin(struct monitor_group *group, bool is_first)
{
	struct monitor *monitor = group->monitor;
	size_t count = monitor->slice_count;

	if (!count || (count >= FIRST_SLICES && powerof2(count))) {
		struct time_slice *slices =
			arena_take(monitor, MAX(2 * count, FIRST_SLICES) * sizeof(*slices));

		if (count)
			memcpy(slices, monitor->slices, count * sizeof(*slices));
		monitor->slices = slices;
	}
	group->slice_time = clock_tick(monitor);
	group->polls = 0;
	if (is_first) {
		group->start_time = group->slice_time;
		group->first_slice = count;
	}
	monitor->slices[count] =
		(struct time_slice){ group->slice_time, group->first_slice, group->id };
	monitor->slice_count++;
}

void slice_poll(struct monitor_group *group)
{
	struct monitor *monitor = group->monitor;

	if (!monitor->is_time_sliced || ++group->polls < POLLS_PER_SLICE ||
	    shared_load(monitor->next_ticket) == shared_load(monitor->serving) + 1)
		return;
	monitor_unlock(monitor, group->thread);
	monitor_lock(monitor, group->thread);
	slice_begin(group, false);
}

struct time_slice *first_slice_at(const struct monitor *monitor, uint32_t time)
{
	size_t low = 0, high = monitor->slice_count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (monitor->slices[middle].start_time <= time)
			low = middle;
		else
			high = middle;
	}
	return &monitor->slices[monitor->slices[low].first];
}
