// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Finds divergence at collective calls, such as barriers, which all work-items of a group or a
 * sub-group must make together. Each work-item tells the monitor when it arrives at one and when it
 * leaves. None leaves until all that will ever arrive have done so. The first to leave can
 * therefore tell which are missing.
 */
#include "engine/monitor/monitor.h"

static bool is_of_sub_group(const struct monitor_site *site)
{
	return site->flags & MONITOR_SITE_SUB_GROUP;
}

static uint32_t first_member(const struct monitor_group *group, const struct collective *collective)
{
	return is_of_sub_group(collective->site) ?
		       collective->first_item & -group->monitor->sub_group_size :
		       0;
}

static uint32_t member_count(const struct monitor_group *group, const struct collective *collective)
{
	uint32_t rest = group->size - first_member(group, collective);

	return is_of_sub_group(collective->site) ? MIN(rest, group->monitor->sub_group_size) : rest;
}

/* @other is where the work-item @divergent_item is instead, or NULL. */
static void report(struct monitor_group *group, const struct collective *collective,
		   enum monitor_divergence how, uint32_t divergent_item,
		   const struct monitor_site *other)
{
	const struct event event = { group, collective->site, collective->first_item };
	struct monitor_finding *finding = finding_begin(&event, MONITOR_DIVERGENCE, other);

	if (finding) {
		finding->divergence = how;
		finding->in_sub_group = is_of_sub_group(collective->site);
		finding->values[0] = collective->count;
		finding->values[1] = member_count(group, collective);
		finding_set_party(&finding->parties[1], other, group->id, divergent_item);
		finding_add(group->monitor);
	}
	/* If the user has left divergence out, go on looking for other mistakes in this group. */
	group->diverged = looks_for(group->monitor, MONITOR_DIVERGENCE);
}

static inline __attribute__((always_inline)) void arrive_at(const struct event *event,
							    struct collective *collective,
							    struct collective own)
{
	if (!collective->count)
		*collective = own;
	else if (collective->site != own.site)
		report(event->group, collective, MONITOR_ELSEWHERE, event->item, own.site);
	else if (collective->flags != own.flags || collective->scope != own.scope ||
		 collective->arguments != own.arguments)
		report(event->group, collective, MONITOR_DISAGREES, event->item, own.site);
	collective->count++;
}

static struct collective *collective_of(const struct event *event)
{
	if (!is_of_sub_group(event->site))
		return &event->group->collective;
	event->group->has_sub_group_calls = true;
	return &sub_group_of(event->group, event->item)->collective;
}

static uint64_t *waiting_word(struct monitor_group *group, const struct monitor_site *site,
			      uint32_t item)
{
	return &group->waiting[is_of_sub_group(site)][item / BITMAP_WORD_BITS];
}

static void set_waiting(const struct event *event, uint64_t mask)
{
	uint64_t *word = waiting_word(event->group, event->site, event->item);
	unsigned int shift = event->item % BITMAP_WORD_BITS;

	word[0] |= mask << shift;
	if (shift)
		word[1] |= mask >> (BITMAP_WORD_BITS - shift);
}

void group_arrive(const struct event *event, uint64_t flags, uint64_t scope, uint64_t arguments)
{
	set_waiting(event, 1);
	arrive_at(event, collective_of(event),
		  (struct collective){ event->site, flags, scope, arguments, event->item });
}

void group_join(const struct event *event, uint64_t mask)
{
	set_waiting(event, mask);
	collective_of(event)->count += __builtin_popcountll(mask);
}

/* A copy does not make the work-items wait, so their calls are paired by counting them. */
void group_begin_copy(const struct event *event, uint64_t arguments)
{
	const struct collective own = { event->site, .arguments = arguments,
					.first_item = event->item };
	struct monitor_group *group = event->group;
	uint32_t index = group->items[event->item].copy_count++;

	/* In a group of one, the copy counts as that work-item's own accesses. */
	group->items[event->item].copying = group->size > 1;
	if (!group->unwaited.site)
		group->unwaited = own;
	if (index >= ASYNC_COPIES_MAX)
		return;
	if (index == group->copy_count)
		group->copies[group->copy_count++].count = 0;
	arrive_at(event, &group->copies[index], own);
}

static void close_copies(struct monitor_group *group)
{
	uint32_t fewest = 0;

	if (!group->copy_count)
		return;
	for (uint32_t item = 1; item < group->size; item++) {
		if (group->items[item].copy_count < group->items[fewest].copy_count)
			fewest = item;
	}
	if (group->items[fewest].copy_count < group->copy_count)
		report(group, &group->copies[group->items[fewest].copy_count], MONITOR_ABSENT,
		       fewest, NULL);
	for (uint32_t item = 0; item < group->size; item++)
		group->items[item].copy_count = 0;
	group->copy_count = 0;
}

static void complete_collective(struct monitor_group *group, struct collective *collective)
{
	uint32_t first = first_member(group, collective), count = member_count(group, collective);

	if (!is_of_sub_group(collective->site))
		close_copies(group);
	for (uint32_t item = first, run; item < first + count; item += run) {
		uint64_t *word = waiting_word(group, collective->site, item), absent;

		run = bitmap_run(item, first + count - item);
		absent = ~bitmap_get(word, item, run) & bitmap_ones(run);
		if (absent)
			report(group, collective, MONITOR_ABSENT, item + __builtin_ctzll(absent),
			       NULL);
		*word &= ~(bitmap_ones(run) << item % BITMAP_WORD_BITS);
	}
	if (collective->site->flags & MONITOR_SITE_WAITS)
		group->unwaited.site = NULL;
	order_barrier(group, first, count, collective);
	collective->count = 0;
}

void group_leave(const struct event *event)
{
	if (bitmap_get(waiting_word(event->group, event->site, event->item), event->item, 1))
		complete_collective(event->group, collective_of(event));
}

void group_end(struct monitor_group *group)
{
	struct event copy;

	if (group->collective.count)
		complete_collective(group, &group->collective);
	close_copies(group);
	copy = (struct event){ group, group->unwaited.site, group->unwaited.first_item };
	if (copy.site && finding_begin(&copy, MONITOR_UNWAITED_COPY, NULL))
		finding_add(group->monitor);
}
