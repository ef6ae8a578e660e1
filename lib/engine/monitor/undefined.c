// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Operations that are wrong by themselves, whatever other work-items do. */
#include "engine/monitor/monitor.h"

/*
 * A byte of AddressSanitizer's shadow memory describes this many bytes. It is 0 if all of them may
 * be used, negative if none may, and otherwise the number that may.
 */
#define ASAN_GRANULE 8

static void report(const struct event *event, enum monitor_kind kind, uint64_t address, bool writes,
		   uint64_t first, uint64_t second)
{
	struct monitor_finding *finding = finding_begin(event, kind, NULL);

	if (!finding)
		return;
	finding_set_address(finding, event->group, address);
	finding->parties[0].writes = writes;
	finding->values[0] = first;
	finding->values[1] = second;
	finding_add(event->group->monitor);
}

static __attribute__((no_sanitize_address)) int8_t asan_shadow(uint64_t offset, uint64_t address)
{
	return *(volatile int8_t *)(offset + address / ASAN_GRANULE);
}

static void check_host_memory(const struct event *event, uint64_t address, uint64_t size,
			      bool writes)
{
	const struct monitor *monitor = event->group->monitor;
	uint64_t offset = monitor->launch->asan_offset, end = address + size;

	if (is_local(event->group, address) || check_slab_at(monitor->check->directory, address))
		return;
	for (uint64_t at = address & -ASAN_GRANULE; at < end; at += ASAN_GRANULE) {
		int8_t usable = asan_shadow(offset, at);
		uint64_t bad = MAX(at + MAX(usable, 0), address);

		/* After a granule that is partly usable, the next one says what lies beyond. */
		if (usable && bad < end)
			report(event, MONITOR_HOST_MEMORY, address, writes, bad,
			       (uint8_t)asan_shadow(offset, usable > 0 ? at + ASAN_GRANULE : at));
	}
}

void undefined_check_access(const struct event *event, uint64_t address, uint64_t size, bool writes)
{
	if (address & (event->site->alignment - 1))
		report(event, MONITOR_MISALIGNED, address, writes, event->site->alignment, 0);
	if (event->group->monitor->launch->asan_offset)
		check_host_memory(event, address, size, writes);
}

void undefined_check_read(const struct event *event, uint64_t address)
{
	const struct monitor_launch *launch = event->group->monitor->launch;

	for (uint32_t i = 0; i < launch->write_only_count; i++) {
		if (address - launch->write_only[i].start < launch->write_only[i].size)
			report(event, MONITOR_WRITE_ONLY, address, false, 0, 0);
	}
}

void undefined_check_divisor(const struct event *event, uint64_t divisor)
{
	if (!divisor)
		report(event, MONITOR_DIVISION, 0, false, 0, 0);
}

void undefined_check_index(const struct event *event, uint64_t index, uint64_t length)
{
	if (index >= length)
		report(event,
		       event->site->op == MONITOR_OP_INDEX ? MONITOR_ARRAY_INDEX :
							     MONITOR_COORDINATE,
		       0, false, index, length);
}
