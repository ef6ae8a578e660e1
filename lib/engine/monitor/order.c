// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The order that releases and acquires make.
 *
 * A vector clock with an entry for each work-item would be too large, so the clocks here have an
 * entry for each channel. A channel is an atomic variable, as seen by the whole device or by one
 * group. A release is logged with its group, and says which accesses it covers and on which channel
 * it went out. An acquire learns of all releases on its channels so far, and of all that their
 * work-items knew.
 */
#include "engine/monitor/monitor.h"

/* An access counts as ordered if its group has made more releases than this since. */
#define RELEASES_SEARCHED_MAX 16384

#define FIRST_CHANNEL_SLOTS 256

struct release {
	struct release *older;
	uint32_t time;
	uint32_t channel;
	uint32_t item;
	struct cover cover;
};

struct channel {
	uint64_t key;
	uint32_t name; /* for struct knowledge */
	uint32_t last_release; /* its time */
	struct knowledge carried;
};

static void learn(struct knowledge *knowledge, uint32_t channel, uint32_t until)
{
	uint32_t at = 0, oldest = 0;

	if (until <= knowledge->all_until)
		return;
	for (; at < knowledge->count && knowledge->channels[at].channel != channel; at++) {
		if (knowledge->channels[at].until < knowledge->channels[oldest].until)
			oldest = at;
	}
	if (at < knowledge->count) {
		until = MAX(until, knowledge->channels[at].until);
	} else if (at < KNOWN_CHANNELS) {
		knowledge->count++;
	} else {
		at = oldest;
		knowledge->all_until = MAX(knowledge->all_until, knowledge->channels[at].until);
	}
	knowledge->channels[at].channel = channel;
	knowledge->channels[at].until = until;
}

static void join(struct knowledge *into, const struct knowledge *from)
{
	into->all_until = MAX(into->all_until, from->all_until);
	for (uint32_t i = 0; i < from->count; i++)
		learn(into, from->channels[i].channel, from->channels[i].until);
}

static bool knows(const struct knowledge *knowledge, const struct release *release)
{
	for (uint32_t i = 0; i < knowledge->count; i++) {
		if (knowledge->channels[i].channel == release->channel &&
		    knowledge->channels[i].until >= release->time)
			return true;
	}
	return release->time <= knowledge->all_until;
}

static struct channel **slot_of(const struct monitor *monitor, uint64_t key)
{
	for (size_t at = key * HASH_FACTOR >> 32;; at++) {
		struct channel **slot = &monitor->channels[at & (monitor->channel_slots - 1)];

		if (!*slot || (*slot)->key == key)
			return slot;
	}
}

static void grow_channels(struct monitor *monitor)
{
	size_t old_count = monitor->channel_slots, count = MAX(2 * old_count, FIRST_CHANNEL_SLOTS);
	struct channel **old = monitor->channels;

	monitor->channels = arena_take(monitor, count * sizeof(struct channel *));
	monitor->channel_slots = count;
	for (size_t i = 0; i < old_count; i++) {
		if (old[i])
			*slot_of(monitor, old[i]->key) = old[i];
	}
}

/* The groups that one thread runs take over each other's channels. */
static uint64_t key_of(const struct monitor_group *group, uint64_t address, enum reach reach)
{
	return address | (reach == REACH_GROUP ? group->thread->part + 1UL : 0) << ADDRESS_BITS;
}

static bool is_current(const struct monitor_group *group, const struct channel *channel,
		       enum reach reach)
{
	return channel->last_release >= (reach == REACH_GROUP ? group->start_time : 1);
}

static struct channel *open_channel(struct monitor_group *group, uint64_t address, enum reach reach)
{
	uint64_t key = key_of(group, address, reach);
	struct monitor *monitor = group->monitor;
	struct channel **slot;

	if (2 * monitor->channel_count >= monitor->channel_slots)
		grow_channels(monitor);
	slot = slot_of(monitor, key);
	if (!*slot) {
		*slot = arena_take(monitor, sizeof(**slot));
		monitor->channel_count++;
	}
	if (!is_current(group, *slot, reach))
		**slot = (struct channel){ key, ++monitor->channels_named };
	return *slot;
}

static bool acquires(uint64_t order)
{
	return order != MONITOR_RELAXED && order != MONITOR_RELEASE;
}

static bool releases(uint64_t order)
{
	return order >= MONITOR_RELEASE;
}

/* A scope that is narrower than a group counts as one. */
static enum reach reach_of(uint64_t scope)
{
	return scope == MONITOR_SCOPE_DEVICE || scope == MONITOR_SCOPE_ALL_DEVICES ? REACH_DEVICE :
										     REACH_GROUP;
}

static enum reach reach_at(const struct monitor_group *group, uint64_t address, uint64_t scope)
{
	return is_local(group, address) ? REACH_GROUP : reach_of(scope);
}

static struct item_order *change_order(struct monitor_group *group, uint32_t item)
{
	group->has_order = true;
	group->has_news = true;
	return &group->orders[item];
}

void order_acquire(const struct event *event, uint64_t address, union monitor_atomic atomic)
{
	struct monitor_group *group = event->group;
	struct monitor *monitor = group->monitor;

	if (!monitor->channel_count)
		return;
	for (enum reach reach = 0; reach <= reach_at(group, address, atomic.scope); reach++) {
		const struct channel *channel = *slot_of(monitor, key_of(group, address, reach));
		bool hears_host =
			reach == REACH_DEVICE && atomic.scope == MONITOR_SCOPE_ALL_DEVICES;
		struct knowledge *knowledge;
		struct item_order *order;

		if (!hears_host && (!channel || !is_current(group, channel, reach)))
			continue;
		order = change_order(group, event->item);
		knowledge = acquires(atomic.order) ? &order->acquired : &order->seen[reach];
		/* The host may have passed on any release, unseen. */
		if (hears_host) {
			knowledge->all_until = monitor->now;
		} else {
			join(knowledge, &channel->carried);
			learn(knowledge, channel->name, channel->last_release);
		}
	}
}

/* Extends @cover to all that is ordered before the work-item's present, in the spaces of @flags. */
static void cover_past(struct cover *cover, const struct monitor_group *group, uint32_t item,
		       uint64_t flags)
{
	for (enum space space = 0; space < SPACES; space++) {
		if (!(flags & 1U << space))
			continue;
		cover->own[space] = group->monitor->now;
		cover->sub_group[space] = sub_group_of(group, item)->barrier_time[space];
		cover->group[space] = group->barrier_time[space];
	}
}

void order_release(const struct event *event, uint64_t address, union monitor_atomic atomic)
{
	struct monitor_group *group = event->group;
	const struct item_order *order = &group->orders[event->item];
	struct monitor *monitor = group->monitor;

	if (!group->has_order && !releases(atomic.order))
		return;
	for (enum reach reach = 0; reach <= reach_at(group, address, atomic.scope); reach++) {
		const struct cover *fenced = &order->fenced[reach];
		struct release *release, **log;
		struct channel *channel;

		if (!releases(atomic.order) && !fenced->own[SPACE_LOCAL] &&
		    !fenced->own[SPACE_GLOBAL])
			continue;
		channel = open_channel(group, address, reach);
		channel->last_release = turn_tick(monitor);
		join(&channel->carried, &order->acquired);

		log = &monitor->turns[group->first_turn].releases;
		release = arena_take(monitor, sizeof(*release));
		*release =
			(struct release){ *log, monitor->now, channel->name, event->item, *fenced };
		if (releases(atomic.order))
			cover_past(&release->cover, group, event->item, MONITOR_FENCE_BOTH);
		*log = release;
	}
}

static void fence(struct monitor_group *group, uint32_t item, uint64_t flags, uint64_t order,
		  enum reach widest)
{
	struct item_order *own = change_order(group, item);

	for (enum reach reach = 0; reach <= widest; reach++) {
		if (acquires(order))
			join(&own->acquired, &own->seen[reach]);
		if (releases(order))
			cover_past(&own->fenced[reach], group, item, flags);
	}
}

void order_fence(const struct event *event, uint64_t flags, uint64_t order, uint64_t scope)
{
	struct monitor_group *group = event->group;

	if (releases(order)) {
		turn_tick(group->monitor);
		group->has_device_fence |=
			reach_of(scope) == REACH_DEVICE && flags & MONITOR_FENCE_GLOBAL;
	}
	if (releases(order) || group->has_order)
		fence(group, event->item, flags, order, reach_of(scope));
}

static void share_knowledge(struct item_order *orders, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++) {
		join(&orders[0].acquired, &orders[i].acquired);
		for (enum reach reach = 0; reach < REACHES; reach++)
			join(&orders[0].seen[reach], &orders[i].seen[reach]);
	}
	for (uint32_t i = 1; i < count; i++) {
		orders[i].acquired = orders[0].acquired;
		memcpy(orders[i].seen, orders[0].seen, sizeof(orders[i].seen));
	}
}

/*
 * Programs have each work-item fence its own writes, pass a barrier, and let one of them set a
 * flag. That works on GPUs, so a fence before a barrier counts as one after it too.
 */
void order_barrier(struct monitor_group *group, uint32_t first, uint32_t count,
		   const struct meeting *barrier)
{
	bool is_wide = reach_of(barrier->scope) == REACH_DEVICE;
	bool is_whole = !(barrier->site->flags & MONITOR_SITE_SUB_GROUP);
	uint32_t *times = is_whole ? group->barrier_time : sub_group_of(group, first)->barrier_time;
	uint32_t now = turn_tick(group->monitor);

	for (enum space space = 0; space < SPACES; space++) {
		if (barrier->flags & 1U << space ||
		    (space == SPACE_GLOBAL && group->has_device_fence))
			times[space] = now;
	}
	if (group->has_news)
		share_knowledge(&group->orders[first], count);
	if (is_whole)
		group->has_news = false;
	/* The barrier of a sub-group may be a fence for the whole group. */
	if (is_wide || group->has_device_fence ||
	    (!is_whole && barrier->scope == MONITOR_SCOPE_GROUP)) {
		for (uint32_t item = first; item < first + count; item++) {
			fence(group, item, barrier->flags, MONITOR_ACQ_REL,
			      reach_of(barrier->scope));
			if (group->has_device_fence)
				fence(group, item, MONITOR_FENCE_GLOBAL, MONITOR_RELEASE,
				      REACH_DEVICE);
		}
	}
	if (is_whole)
		group->has_device_fence = false;
}

static bool covers(const struct monitor *monitor, const struct release *release,
		   union access access, enum space space)
{
	const struct cover *cover = &release->cover;

	return access.time < cover->group[space] ||
	       (access.item == release->item && access.time < cover->own[space]) ||
	       (share_sub_group(monitor, access.item, release->item) &&
		access.time < cover->sub_group[space]);
}

bool order_has_acquired(const struct event *event, union access earlier, enum space space)
{
	const struct knowledge *acquired = &event->group->orders[event->item].acquired;
	const struct monitor *monitor = event->group->monitor;
	unsigned int searched = 0;

	if (!acquired->count && !acquired->all_until)
		return false;
	for (const struct release *release = turn_at(monitor, earlier.time)->releases;
	     release && release->time > earlier.time; release = release->older) {
		if (++searched > RELEASES_SEARCHED_MAX ||
		    (covers(monitor, release, earlier, space) && knows(acquired, release)))
			return true;
	}
	return false;
}
