/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Chooses among a kernel's alternatives by timing them. Whether vector or scalar code is the faster
 * one for irregular work depends on the data and on the processor, so the compiler may make both.
 *
 * Each thread decides alone. Now and then it holds a trial: it runs a few of a launch's work-groups
 * with one alternative switched, and compares them with the groups just before and after. No group
 * runs twice, so a trial costs only what its code is slower by.
 */
#ifndef SVMDEV_ENGINE_TUNER_H
#define SVMDEV_ENGINE_TUNER_H

#include <stdbool.h>
#include <stdint.h>

#define TUNERS 32

/* A trial is a series of laps, each of one or more work-groups. */
enum lap {
	LAP_BEFORE,
	LAP_COLD, /* the first with the switched code, which is in no cache yet */
	LAP_WARM,
	LAP_AFTER,
	LAPS,
};

struct tuner {
	uint64_t kernel;
	uint32_t best; /* as in abi_group.alternatives */
	uint32_t on_trial; /* the number of the alternative that is switched */
	int64_t items_to_next_trial;

	enum lap lap;
	uint64_t lap_ticks;
	uint64_t lap_items;
	uint64_t switched_items; /* in this trial */
	float ticks_per_item[LAPS];
};

/* A thread's tuners, for the kernels that it has met most recently. */
struct tuners {
	struct tuner slots[TUNERS];
	unsigned int oldest;
};

/* @kernel is any number but 0 that no other kernel has had. */
struct tuner *tuner_of(struct tuners *tuners, uint64_t kernel);

/* The value of abi_group.alternatives for the next group. */
uint32_t tuner_choice(const struct tuner *tuner);

/* Whether a trial is under way. The next group is then to be timed. */
static inline bool tuner_is_timing(const struct tuner *tuner)
{
	return tuner->items_to_next_trial <= 0;
}

/* Records a group of @items work-items, of a kernel that has @alternatives. */
void tuner_record(struct tuner *tuner, unsigned int alternatives, uint32_t items, uint64_t ticks);

#endif
