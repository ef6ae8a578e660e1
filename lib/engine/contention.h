/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finds the launches that are slower on all cores than on one. Cores that apply atomics to a few
 * addresses spend their time taking cache lines from each other. So the dispatcher times a stretch
 * of such a launch alone, and then with the helpers, and holds them back if they slow it.
 */
#ifndef SVMDEV_ENGINE_CONTENTION_H
#define SVMDEV_ENGINE_CONTENTION_H

#include <stdbool.h>

/* It lasts from one launch of a kernel to the next. Times are ticks for each work-item. */
struct contention {
	bool holds_helpers;
	bool is_settling; /* the helpers are still ending the work that they had begun */
	bool needs_helpers; /* a hold has stalled a launch, so there will be no more */
	float time_alone;
	float time_together; /* or 0 if it is still to be measured */
	unsigned int launches;
};

/* Returns whether the next launch is to be timed. It then begins with the helpers held. */
bool contention_begin_launch(struct contention *contention);

/* Records the time of the next stretch of that launch, in all threads together. */
void contention_record(struct contention *contention, float time);

#endif
