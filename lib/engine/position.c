// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Works out which work-item a thread was running, from what code built with -g has noted. */
#include "engine/internal.h"

static uint64_t address_of_lane(const struct abi_position *position, unsigned int lane)
{
	if (position->stride == ABI_STRIDE_NONE)
		return position->addresses[lane];
	return position->addresses[0] + lane * position->stride;
}

/* Returns the lowest lane whose access overlaps these bytes, or -1. */
static int lane_that_uses(const struct abi_position *position, uint64_t start, uint64_t size)
{
	for (int lane = 0; lane < MIN(position->item_count, ABI_LANES_MAX); lane++) {
		uint64_t address = address_of_lane(position, lane);

		if (position->mask >> lane & 1 &&
		    (address - start < size || start - address < position->size))
			return lane;
	}
	return -1;
}

/* For an access to a whole vector, the processor may give any address in the bad page. */
static int faulting_lane(const struct engine_thread *thread)
{
	const struct abi_position *position = &thread->group.position;
	uint64_t address = thread->fault.address;
	int lane = lane_that_uses(position, address, 1);

	return lane < 0 ? lane_that_uses(position, address & -PAGE_BYTES, PAGE_BYTES) : lane;
}

void position_record(struct engine_thread *thread)
{
	const struct abi_group *group = &thread->group;
	struct ring_position position = { thread->interrupted_at,
					  .item_count = group->position.item_count };
	int lane = thread->error == PACKET_FAULTED ? faulting_lane(thread) : -1;
	uint64_t item = group->position.first_item + MAX(lane, 0);
	uint32_t index;

	if (!position.item_count)
		return;
	if (lane >= 0)
		position.item_count = 1;
	for (int dim = 0; dim < 3; dim++) {
		position.global_id[dim] = global_id_of(group, dim, item % group->local_size[dim]);
		item /= group->local_size[dim];
	}
	index = __atomic_fetch_add(&thread->queue->position_count, 1, __ATOMIC_SEQ_CST);
	if (index < RING_POSITIONS)
		thread->queue->ring->positions[index] = position;
}
