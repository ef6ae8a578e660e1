// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Hands what the monitor finds to the library, once for each pair of source lines. */
#include "engine/monitor/monitor.h"

void finding_set_party(struct monitor_party *party, const struct monitor_site *site, uint64_t group,
		       uint32_t item)
{
	party->group = group;
	party->item = item;
	if (!site)
		return;
	party->line = site->line;
	party->size = site->size;
	copy_text(party->name, sizeof(party->name), site->name ?: "");
	copy_text(party->where, sizeof(party->where), site->where);
}

void finding_set_address(struct monitor_finding *finding, const struct monitor_group *group,
			 uint64_t address)
{
	finding->is_local = is_local(group, address);
	finding->address =
		address - (finding->is_local ? (uintptr_t)group->thread->group.local_memory : 0);
}

static bool is_known(const struct monitor_launch *launch, enum monitor_kind kind, uint32_t a,
		     uint32_t b)
{
	for (uint32_t i = 0; i < launch->finding_count; i++) {
		const struct monitor_party *parties = launch->findings[i].parties;

		if (launch->findings[i].kind == kind &&
		    ((parties[0].line == a && parties[1].line == b) ||
		     (parties[0].line == b && parties[1].line == a)))
			return true;
	}
	return false;
}

static struct monitor_finding *clear_next(struct monitor_launch *launch, enum monitor_kind kind)
{
	struct monitor_finding *finding = &launch->findings[launch->finding_count];

	*finding = (struct monitor_finding){ kind };
	return finding;
}

struct monitor_finding *finding_begin(const struct event *event, enum monitor_kind kind,
				      const struct monitor_site *other)
{
	struct monitor_launch *launch = event->group->monitor->launch;
	struct monitor_finding *finding;

	if (!looks_for(event->group->monitor, kind))
		return NULL;
	if (!monitor_kind_stops(kind) &&
	    (event->group->diverged || launch->finding_count == MONITOR_FINDINGS_MAX ||
	     is_known(launch, kind, event->site->line, other ? other->line : 0)))
		return NULL;
	finding = clear_next(launch, kind);
	finding_set_party(&finding->parties[0], event->site, event->group->id, event->item);
	return finding;
}

static _Noreturn void stop(struct monitor *monitor)
{
	enter_section(current_thread, SECTION_ENGINE);
	monitor->launch->finding_count++;
	monitor->stopped = true;
	escape(current_thread, PACKET_OK);
}

void finding_add(struct monitor *monitor)
{
	struct monitor_launch *launch = monitor->launch;

	debugger_stop_at_checker_report();
	if (monitor_kind_stops(launch->findings[launch->finding_count].kind))
		stop(monitor);
	/* The launch can be stopped at any point, so a finding counts only once it is whole. */
	shared_store(launch->finding_count, launch->finding_count + 1);
}

void finding_stop_at_limit(struct monitor *monitor)
{
	clear_next(monitor->launch, MONITOR_LIMIT)->values[0] = monitor->allocated;
	stop(monitor);
}
