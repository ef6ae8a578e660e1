// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The entry points that monitored code calls. Vector code calls once for all its lanes. The common
 * operations have a fast path here, and the rest go to monitor_slow_path(), lane by lane.
 *
 * All this runs in SECTION_KERNEL, so a stop may abort it at any instruction.
 */
#include "engine/monitor/monitor.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): @lane is declared here. */
#define for_each_lane(lane, mask)                                                           \
	for (uint64_t left_ = (mask), lane; left_ && (lane = __builtin_ctzll(left_), true); \
	     left_ &= left_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline union access access_at(const struct monitor_group *group,
				     const struct monitor_site *site, uint64_t item, bool writes)
{
	return (union access){
		.item = item, .writes = writes, .site = site->index, .time = group->monitor->now
	};
}

/* Records plain accesses on the fast path. Returns the lanes from the first that it cannot. */
static inline uint64_t try_accesses(struct monitor_group *group, const struct monitor_site *site,
				    uint64_t first_item, uint64_t mask, const uint64_t *addresses,
				    const uint64_t *sizes)
{
	const uint64_t size = sizes[__builtin_ctzll(mask)];
	const bool writes = site->op == MONITOR_OP_STORE;

	if (!group->monitor->has_fast_path[writes] || group->copy_count ||
	    site->flags & MONITOR_SITE_VOLATILE || !size || (!site->size && mask & (mask - 1)))
		return mask;
	return runs_record(group, site, access_at(group, site, first_item, writes), mask, addresses,
			   size);
}

/* Returns the bits in which the operand of any lane in @mask differs from @value. */
static inline uint64_t differences(uint64_t mask, const uint64_t *operands, uint64_t value)
{
	uint64_t bits = 0;

	if (mask & (mask + 1)) {
		for_each_lane(lane, mask)
			bits |= operands[lane] ^ value;
		return bits;
	}
	for (int lane = mask ? 63 - __builtin_clzll(mask) : -1; lane >= 0; lane--)
		bits |= operands[lane] ^ value;
	return bits;
}

static inline bool lanes_agree(uint64_t mask, const uint64_t *operands)
{
	return !differences(mask, operands, operands[__builtin_ctzll(mask)]);
}

/*
 * Makes the lanes' stores now, ahead of the kernel's own vector store. To tell a same-value race
 * from any other, a lane must find the value of an earlier lane in memory.
 */
static void store_early(const struct monitor_group *group, const struct monitor_site *site,
			uint64_t mask, const struct monitor_lanes *lanes)
{
	for_each_lane(lane, mask) {
		uint64_t address = lanes->operands[0][lane], size = lanes->operands[2][lane];
		const uint64_t *value = &lanes->operands[1][lane];
		char *view = (char *)check_device_view(address);

		/* The host may be watching a volatile store, which must then happen only once. */
		if (site->flags & MONITOR_SITE_VOLATILE && !is_local(group, address))
			continue;
		if (site->op == MONITOR_OP_STORE)
			memcpy(view, value, size);
		else if (site->op == MONITOR_OP_FILL)
			memset(view, (uint8_t)*value, size);
		else if ((uintptr_t)view + size <= *value || *value + size <= (uintptr_t)view)
			memcpy(view, (const void *)*value, size);
	}
}

static uint64_t serve_lane(struct monitor_group *group, const struct monitor_site *site,
			   uint64_t first_item, uint64_t lane, const struct monitor_lanes *lanes)
{
	return monitor_slow_path(&(struct event){ group, site, first_item + lane },
				 lanes->operands[0][lane], lanes->operands[1][lane],
				 lanes->operands[2][lane]);
}

static void serve_accesses(struct monitor_group *group, const struct monitor_site *site,
			   uint64_t first_item, uint64_t mask, const struct monitor_lanes *lanes)
{
	for (uint64_t unstored = mask; mask; mask &= mask - 1) {
		mask = try_accesses(group, site, first_item, mask, lanes->operands[0],
				    lanes->operands[2]);
		if (!mask)
			return;
		if (site->op == MONITOR_OP_STORE)
			store_early(group, site, unstored & ~mask, lanes);
		unstored = mask;
		serve_lane(group, site, first_item, __builtin_ctzll(mask), lanes);
	}
}

/*
 * Each of the next functions deals with the lanes that it can, and returns the others.
 *
 * A relaxed atomic is an access like any other, until the launch has a fence or a release.
 */
static uint64_t try_atomics(struct monitor_group *group, const struct monitor_site *site,
			    uint64_t first_item, uint64_t mask, const struct monitor_lanes *lanes)
{
	const union monitor_atomic atomic = { lanes->operands[1][__builtin_ctzll(mask)] };
	union access access = access_at(group, site, first_item, atomic.wrote);

	if (!group->monitor->has_fast_path[true] || group->monitor->variable_count ||
	    group->has_order || group->copy_count || atomic.order != MONITOR_RELAXED ||
	    !lanes_agree(mask, lanes->operands[1]))
		return mask;
	for_each_lane(lane, mask) {
		if (check_is_private(group->thread, lanes->operands[0][lane]))
			return mask;
	}
	access.atomicity = atomicity_of(atomic.scope);
	return runs_record(group, site, access, mask, lanes->operands[0], site->size);
}

static uint64_t try_shadow_loads(struct monitor_group *group, uint64_t mask,
				 struct monitor_lanes *lanes)
{
	const struct check_object *local = &group->thread->all_local;
	uint64_t *addresses = lanes->operands[0], size = lanes->operands[2][__builtin_ctzll(mask)];
	bool local_is_clear = uninitialized_local_is_clear(group);
	uint64_t left = mask, others = 0;

	while (left) {
		uint64_t first = __builtin_ctzll(left);
		struct run run = run_at(left, addresses, size);
		uint64_t count = run.count > 1 ? run.count : run_at(left, addresses, 0).count;

		if ((local_is_clear && run.address - local->start < local->size) ||
		    uninitialized_is_clear(group, run.address, run.count * size))
			memset(&addresses[first], 0, count * sizeof(*addresses));
		else
			others |= bitmap_ones(count) << first;
		left = lanes_after(left, count);
	}
	return others;
}

static uint64_t try_shadow_stores(struct monitor_group *group, const struct monitor_site *site,
				  uint64_t mask, const struct monitor_lanes *lanes)
{
	const struct check_object *local = &group->thread->all_local;
	bool local_is_clear = group->local_written >= local->size;

	if (differences(mask, lanes->operands[1], 0))
		return mask;
	while (mask) {
		struct run run = run_at(mask, lanes->operands[0], site->size);

		if (!local_is_clear || run.address - local->start >= local->size)
			uninitialized_clear(group, run.address, run.count * run.element_size);
		mask = lanes_after(mask, run.count);
	}
	return 0;
}

static uint64_t try_arrivals(struct monitor_group *group, const struct monitor_site *site,
			     uint64_t first_item, uint64_t mask, const struct monitor_lanes *lanes)
{
	if (site->flags & MONITOR_SITE_SUB_GROUP)
		return mask;
	for (int i = 0; i < MONITOR_OPERANDS; i++) {
		if (!lanes_agree(mask, lanes->operands[i]))
			return mask;
	}
	serve_lane(group, site, first_item, __builtin_ctzll(mask), lanes);
	group_join(&(struct event){ group, site, first_item }, mask & (mask - 1));
	return 0;
}

/* The first work-item to leave completes the collective call, and the rest have nothing to do. */
static uint64_t try_departures(struct monitor_group *group, const struct monitor_site *site,
			       uint64_t first_item, uint64_t mask)
{
	if (site->flags & MONITOR_SITE_SUB_GROUP)
		return mask;
	for (; mask && group->collective.count; mask &= mask - 1)
		group_leave(&(struct event){ group, site, first_item + __builtin_ctzll(mask) });
	return 0;
}

void monitor_serve_lanes(struct abi_group *running, const struct monitor_site *site,
			 uint64_t first_item, uint64_t mask, struct monitor_lanes *lanes)
{
	struct monitor_group *group = ((struct engine_thread *)running)->monitored;

	if (!group) {
		memset(lanes->operands[0], 0,
		       sizeof(*lanes->operands[0]) * (64 - __builtin_clzll(mask)));
		return;
	}
	switch (site->op) {
	case MONITOR_OP_READ:
	case MONITOR_OP_STORE:
		serve_accesses(group, site, first_item, mask, lanes);
		return;
	case MONITOR_OP_COPY:
	case MONITOR_OP_FILL:
		for_each_lane(lane, mask) {
			serve_lane(group, site, first_item, lane, lanes);
			store_early(group, site, 1ULL << lane, lanes);
		}
		return;
	case MONITOR_OP_BEFORE_ATOMIC:
		if (group->monitor->has_fast_path[true] &&
		    !(differences(mask, lanes->operands[0], 0) & (site->alignment - 1)))
			return;
		break;
	case MONITOR_OP_AFTER_ATOMIC:
		mask = try_atomics(group, site, first_item, mask, lanes);
		break;
	case MONITOR_OP_ARRIVE:
		mask = try_arrivals(group, site, first_item, mask, lanes);
		break;
	case MONITOR_OP_LEAVE:
		mask = try_departures(group, site, first_item, mask);
		break;
	case MONITOR_OP_LOAD_SHADOW:
		mask = try_shadow_loads(group, mask, lanes);
		break;
	case MONITOR_OP_STORE_SHADOW:
		mask = try_shadow_stores(group, site, mask, lanes);
		break;
	default:
		break;
	}
	for_each_lane(lane, mask)
		lanes->operands[0][lane] = serve_lane(group, site, first_item, lane, lanes);
}

uint64_t monitor_serve(struct abi_group *running, const struct monitor_site *site, uint64_t item,
		       uint64_t a, uint64_t b, uint64_t c)
{
	struct monitor_group *group = ((struct engine_thread *)running)->monitored;

	/* A program's constructors run before its first launch has a monitor. */
	if (!group || ((site->op == MONITOR_OP_READ || site->op == MONITOR_OP_STORE) &&
		       !try_accesses(group, site, item, 1, &a, &c)))
		return 0;
	return monitor_slow_path(&(struct event){ group, site, item }, a, b, c);
}
