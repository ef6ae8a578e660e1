// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <sys/param.h>

#include "engine/tuner.h"

/* About 10 µs: long beside reading the clock, and short beside most gaps between interrupts. */
#define LAP_TICKS 30000UL

/* After a first lap of this length, cold caches were too small a part to be worth a second. */
#define LONG_LAP_TICKS (8 * LAP_TICKS)

/* A smaller gain than this is as likely to be noise. */
#define TIME_TO_WIN 0.95f

/* After a lost trial, the best code runs for this many times the time that the trial has wasted. */
#define PAUSE_FACTOR 50

/*
 * The waste is taken to be between these multiples of the switched groups' usual time. Timing has a
 * cost even in a tie, and a lap that was preempted must not stop all further trials.
 */
#define WASTE_MIN 0.25f
#define WASTE_MAX 16.0f

struct tuner *tuner_of(struct tuners *tuners, uint64_t kernel)
{
	struct tuner *tuner;

	for (tuner = tuners->slots; tuner < tuners->slots + TUNERS; tuner++)
		if (tuner->kernel == kernel)
			return tuner;
	tuner = &tuners->slots[tuners->oldest++ % TUNERS];
	*tuner = (struct tuner){ kernel };
	return tuner;
}

static bool is_switched(const struct tuner *tuner)
{
	return tuner->lap == LAP_COLD || tuner->lap == LAP_WARM;
}

uint32_t tuner_choice(const struct tuner *tuner)
{
	return tuner->best ^ (uint32_t)is_switched(tuner) << tuner->on_trial;
}

/*
 * An interrupt only ever makes a lap longer, so each side counts its faster one. No pause follows a
 * win, so a win by chance is soon put to the test again.
 */
static void end_trial(struct tuner *tuner, unsigned int alternatives)
{
	const float *laps = tuner->ticks_per_item;
	float time = MIN(laps[LAP_COLD], laps[LAP_WARM]) / MIN(laps[LAP_BEFORE], laps[LAP_AFTER]);
	float waste = MIN(MAX(time - 1, WASTE_MIN), WASTE_MAX);

	if (time < TIME_TO_WIN)
		tuner->best ^= 1U << tuner->on_trial;
	else
		tuner->items_to_next_trial =
			(int64_t)(PAUSE_FACTOR * waste * (float)tuner->switched_items);
	tuner->on_trial = (tuner->on_trial + 1) % alternatives;
	tuner->switched_items = 0;
	tuner->lap = LAP_BEFORE;
}

void tuner_record(struct tuner *tuner, unsigned int alternatives, uint32_t items, uint64_t ticks)
{
	float ticks_per_item;

	if (!tuner_is_timing(tuner)) {
		tuner->items_to_next_trial -= items;
		return;
	}
	tuner->lap_ticks += ticks;
	tuner->lap_items += items;
	if (is_switched(tuner))
		tuner->switched_items += items;
	if (tuner->lap_ticks < LAP_TICKS)
		return;

	ticks_per_item = (float)tuner->lap_ticks / (float)tuner->lap_items;
	tuner->ticks_per_item[tuner->lap++] = ticks_per_item;
	if (tuner->lap == LAP_WARM && tuner->lap_ticks >= LONG_LAP_TICKS)
		tuner->ticks_per_item[tuner->lap++] = ticks_per_item;
	tuner->lap_ticks = 0;
	tuner->lap_items = 0;
	if (tuner->lap == LAPS)
		end_trial(tuner, alternatives);
}
