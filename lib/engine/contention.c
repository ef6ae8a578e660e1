// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "engine/contention.h"

/* Timing costs a part of a launch, so its outcome is kept for this many launches. */
#define LAUNCHES_PER_FINDING 16

/* A single heavy group can make all threads seem about as slow as one, but not this much slower. */
#define SLOWDOWN_MIN 1.3f

bool contention_begin_launch(struct contention *contention)
{
	if (contention->launches++ % LAUNCHES_PER_FINDING == 0) {
		contention->holds_helpers = true;
		contention->time_together = 0;
	}
	contention->is_settling = false;
	return contention->holds_helpers && !contention->needs_helpers;
}

/*
 * A launch may also slow down because its later groups have more to do. Then the dispatcher is
 * slower still without the helpers, and lets them go again.
 */
void contention_record(struct contention *contention, float time)
{
	if (contention->needs_helpers) {
		contention->holds_helpers = false;
	} else if (contention->is_settling) {
		contention->is_settling = false;
	} else if (contention->holds_helpers) {
		contention->time_alone = time;
		contention->holds_helpers = time < contention->time_together;
	} else if (time > SLOWDOWN_MIN * contention->time_alone) {
		contention->time_together = time;
		contention->holds_helpers = true;
		contention->is_settling = true;
	}
}
