// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The happens-before order that comes from releases and acquires.
 *
 * A vector clock with an entry for each work-item would be too large, so the clocks here have an
 * entry for each synchronization variable. That is an atomic variable in one domain: the whole
 * device, or one group. Each group keeps a log of its releases, with the variable of each and the
 * accesses that it covers. An acquire takes in all releases on its variable so far, and all that
 * the releasing work-items had themselves acquired.
 */
#include "engine/monitor/monitor.h"

/* An access counts as ordered if its group has made more releases than this since. */
#define RELEASES_SEARCHED_MAX 16384

#define FIRST_VARIABLE_SLOTS 256

struct release {
	struct release *older;
	uint32_t time;
	uint32_t variable;
	uint32_t item;
	struct cover cover;
};

struct sync_variable {
	uint64_t key;
	uint32_t id; /* stands for it in a struct vector_clock */
	uint32_t last_release; /* the time of the latest release on it */
	struct vector_clock clock;
};

static void advance(struct vector_clock *clock, uint32_t variable, uint32_t until)
{
	uint32_t at = 0, oldest = 0;

	if (until <= clock->all_until)
		return;
	for (; at < clock->count && clock->entries[at].variable != variable; at++) {
		if (clock->entries[at].until < clock->entries[oldest].until)
			oldest = at;
	}
	if (at < clock->count) {
		until = MAX(until, clock->entries[at].until);
	} else if (at < CLOCK_ENTRIES) {
		clock->count++;
	} else {
		at = oldest;
		clock->all_until = MAX(clock->all_until, clock->entries[at].until);
	}
	clock->entries[at].variable = variable;
	clock->entries[at].until = until;
}

static void join(struct vector_clock *into, const struct vector_clock *from)
{
	into->all_until = MAX(into->all_until, from->all_until);
	for (uint32_t i = 0; i < from->count; i++)
		advance(into, from->entries[i].variable, from->entries[i].until);
}

static bool has_acquired(const struct vector_clock *clock, const struct release *release)
{
	for (uint32_t i = 0; i < clock->count; i++) {
		if (clock->entries[i].variable == release->variable &&
		    clock->entries[i].until >= release->time)
			return true;
	}
	return release->time <= clock->all_until;
}

static struct sync_variable **slot_of(const struct monitor *monitor, uint64_t key)
{
	for (size_t at = key * HASH_FACTOR >> 32;; at++) {
		struct sync_variable **slot =
			&monitor->variables[at & (monitor->variable_slots - 1)];

		if (!*slot || (*slot)->key == key)
			return slot;
	}
}

static void grow_variables(struct monitor *monitor)
{
	size_t old_count = monitor->variable_slots,
	       count = MAX(2 * old_count, FIRST_VARIABLE_SLOTS);
	struct sync_variable **old = monitor->variables;

	monitor->variables = arena_take(monitor, count * sizeof(struct sync_variable *));
	monitor->variable_slots = count;
	for (size_t i = 0; i < old_count; i++) {
		if (old[i])
			*slot_of(monitor, old[i]->key) = old[i];
	}
}

/* A variable of a group's domain is keyed by the thread, so the thread's next group reuses it. */
static uint64_t key_of(const struct monitor_group *group, uint64_t address, enum domain domain)
{
	return address | (domain == DOMAIN_GROUP ? group->thread->part + 1UL : 0) << ADDRESS_BITS;
}

static bool is_current(const struct monitor_group *group, const struct sync_variable *variable,
		       enum domain domain)
{
	return variable->last_release >= (domain == DOMAIN_GROUP ? group->start_time : 1);
}

static struct sync_variable *open_variable(struct monitor_group *group, uint64_t address,
					   enum domain domain)
{
	uint64_t key = key_of(group, address, domain);
	struct monitor *monitor = group->monitor;
	struct sync_variable **slot;

	if (2 * monitor->variable_count >= monitor->variable_slots)
		grow_variables(monitor);
	slot = slot_of(monitor, key);
	if (!*slot) {
		*slot = arena_take(monitor, sizeof(**slot));
		monitor->variable_count++;
	}
	if (!is_current(group, *slot, domain))
		**slot = (struct sync_variable){ key, ++monitor->last_variable_id };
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
static enum domain domain_of(uint64_t scope)
{
	return scope == MONITOR_SCOPE_DEVICE || scope == MONITOR_SCOPE_ALL_DEVICES ? DOMAIN_DEVICE :
										     DOMAIN_GROUP;
}

static enum domain domain_at(const struct monitor_group *group, uint64_t address, uint64_t scope)
{
	return is_local(group, address) ? DOMAIN_GROUP : domain_of(scope);
}

static struct item_order *change_order(struct monitor_group *group, uint32_t item)
{
	group->has_order = true;
	group->orders_changed = true;
	return &group->orders[item];
}

void order_acquire(const struct event *event, uint64_t address, union monitor_atomic atomic)
{
	struct monitor_group *group = event->group;
	struct monitor *monitor = group->monitor;

	if (!monitor->variable_count)
		return;
	for (enum domain domain = 0; domain <= domain_at(group, address, atomic.scope); domain++) {
		const struct sync_variable *variable =
			*slot_of(monitor, key_of(group, address, domain));
		bool includes_host =
			domain == DOMAIN_DEVICE && atomic.scope == MONITOR_SCOPE_ALL_DEVICES;
		struct vector_clock *clock;
		struct item_order *order;

		if (!includes_host && (!variable || !is_current(group, variable, domain)))
			continue;
		order = change_order(group, event->item);
		clock = acquires(atomic.order) ? &order->acquired : &order->seen[domain];
		/* The host may have acquired any release and passed it on, which we cannot see. */
		if (includes_host) {
			clock->all_until = monitor->now;
		} else {
			join(clock, &variable->clock);
			advance(clock, variable->id, variable->last_release);
		}
	}
}

/* Extends @cover to all that happens before the work-item's next access, in @flags' spaces. */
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
	for (enum domain domain = 0; domain <= domain_at(group, address, atomic.scope); domain++) {
		const struct cover *fenced = &order->fenced[domain];
		struct release *release, **log;
		struct sync_variable *variable;

		if (!releases(atomic.order) && !fenced->own[SPACE_LOCAL] &&
		    !fenced->own[SPACE_GLOBAL])
			continue;
		variable = open_variable(group, address, domain);
		variable->last_release = clock_tick(monitor);
		join(&variable->clock, &order->acquired);

		log = &monitor->slices[group->first_slice].releases;
		release = arena_take(monitor, sizeof(*release));
		*release =
			(struct release){ *log, monitor->now, variable->id, event->item, *fenced };
		if (releases(atomic.order))
			cover_past(&release->cover, group, event->item, MONITOR_FENCE_BOTH);
		*log = release;
	}
}

static void fence(struct monitor_group *group, uint32_t item, uint64_t flags, uint64_t order,
		  enum domain widest)
{
	struct item_order *own = change_order(group, item);

	for (enum domain domain = 0; domain <= widest; domain++) {
		if (acquires(order))
			join(&own->acquired, &own->seen[domain]);
		if (releases(order))
			cover_past(&own->fenced[domain], group, item, flags);
	}
}

void order_fence(const struct event *event, uint64_t flags, uint64_t order, uint64_t scope)
{
	struct monitor_group *group = event->group;

	if (releases(order)) {
		clock_tick(group->monitor);
		group->has_device_fence |=
			domain_of(scope) == DOMAIN_DEVICE && flags & MONITOR_FENCE_GLOBAL;
	}
	if (releases(order) || group->has_order)
		fence(group, event->item, flags, order, domain_of(scope));
}

static void merge_clocks(struct item_order *orders, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++) {
		join(&orders[0].acquired, &orders[i].acquired);
		for (enum domain domain = 0; domain < DOMAINS; domain++)
			join(&orders[0].seen[domain], &orders[i].seen[domain]);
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
		   const struct collective *barrier)
{
	bool is_wide = domain_of(barrier->scope) == DOMAIN_DEVICE;
	bool is_whole = !(barrier->site->flags & MONITOR_SITE_SUB_GROUP);
	uint32_t *times = is_whole ? group->barrier_time : sub_group_of(group, first)->barrier_time;
	uint32_t now = clock_tick(group->monitor);

	for (enum space space = 0; space < SPACES; space++) {
		if (barrier->flags & 1U << space ||
		    (space == SPACE_GLOBAL && group->has_device_fence))
			times[space] = now;
	}
	if (group->orders_changed)
		merge_clocks(&group->orders[first], count);
	if (is_whole)
		group->orders_changed = false;
	/* The barrier of a sub-group may be a fence for the whole group. */
	if (is_wide || group->has_device_fence ||
	    (!is_whole && barrier->scope == MONITOR_SCOPE_GROUP)) {
		for (uint32_t item = first; item < first + count; item++) {
			fence(group, item, barrier->flags, MONITOR_ACQ_REL,
			      domain_of(barrier->scope));
			if (group->has_device_fence)
				fence(group, item, MONITOR_FENCE_GLOBAL, MONITOR_RELEASE,
				      DOMAIN_DEVICE);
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
	const struct vector_clock *acquired = &event->group->orders[event->item].acquired;
	const struct monitor *monitor = event->group->monitor;
	unsigned int searched = 0;

	if (!acquired->count && !acquired->all_until)
		return false;
	for (const struct release *release = first_slice_at(monitor, earlier.time)->releases;
	     release && release->time > earlier.time; release = release->older) {
		if (++searched > RELEASES_SEARCHED_MAX ||
		    (covers(monitor, release, earlier, space) && has_acquired(acquired, release)))
			return true;
	}
	return false;
}
