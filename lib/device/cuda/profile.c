// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The times at which commands start and end, on the host's clock. */
#include "device/cuda/cuda.h"

/* A reference is renewed this often, as intervals are floats and the two clocks drift apart. */
#define REFERENCE_LIFE_NS NSEC_PER_SEC

void profile_init(struct cuda_queue *queue)
{
	pthread_mutex_init(&queue->clock.lock, NULL);
}

/* Hold the clock's lock. */
static void put_event(struct queue_clock *clock, struct cu_event **event)
{
	if (*event)
		clock->spares[clock->spare_count++] = *event;
	*event = NULL;
}

void profile_fini(struct cuda_queue *queue)
{
	struct queue_clock *clock = &queue->clock;

	for (size_t i = 0; i < ARRAY_SIZE(queue->slots); i++) {
		put_event(clock, &queue->slots[i].start);
		put_event(clock, &queue->slots[i].end);
	}
	put_event(clock, &clock->reference);
	gpu_enter(queue->stream->gpu);
	while (clock->spare_count)
		cu.event_destroy(clock->spares[--clock->spare_count]);
	gpu_leave();
	pthread_mutex_destroy(&clock->lock);
}

int profile_record(struct cuda_queue *queue, struct cu_event **event)
{
	struct queue_clock *clock = &queue->clock;
	int error;

	pthread_mutex_lock(&clock->lock);
	*event = clock->spare_count ? clock->spares[--clock->spare_count] : NULL;
	pthread_mutex_unlock(&clock->lock);
	error = *event ? 0 : cu.event_create(event, 0);
	return error ?: cu.event_record(*event, queue->stream->handle);
}

bool profile_needs_reference(const struct cuda_queue *queue, const struct slot *slot)
{
	return slot->profile &&
	       (!queue->clock.reference ||
		slot->submitted_ns > queue->clock.reference_ns + REFERENCE_LIFE_NS);
}

/* Our clock is read after the event has run, so the time is a little late but never early. */
int profile_take_reference(struct cuda_queue *queue)
{
	struct queue_clock *clock = &queue->clock;
	struct cu_event *event;
	int error = profile_record(queue, &event) ?: stream_finish(queue->stream);
	uint64_t now = monotonic_ns();

	error = error ?: cu.event_wait(event);
	pthread_mutex_lock(&clock->lock);
	put_event(clock, error ? &event : &clock->reference);
	if (!error) {
		clock->reference = event;
		clock->reference_ns = now;
	}
	pthread_mutex_unlock(&clock->lock);
	return error;
}

static int64_t interval_ns(struct cu_event *start, struct cu_event *end)
{
	float ms = 0;

	cu.event_interval(&ms, start, end);
	return (int64_t)((double)ms * NSEC_PER_MSEC);
}

/* As the reference is late, a command may seem to end in the future. It is then moved back. */
void profile_read(struct cuda_queue *queue, struct slot *slot, struct device_result *result)
{
	struct queue_clock *clock = &queue->clock;
	uint64_t earliest = MAX(slot->submitted_ns, clock->last_end_ns), duration = 0, end = 0;

	pthread_mutex_lock(&clock->lock);
	if (slot->end) {
		gpu_enter(queue->stream->gpu);
		cu.event_wait(slot->end);
		duration = interval_ns(slot->start, slot->end);
		end = clock->reference_ns + interval_ns(clock->reference, slot->end);
		gpu_leave();
	}
	put_event(clock, &slot->start);
	put_event(clock, &slot->end);
	pthread_mutex_unlock(&clock->lock);
	result->end_ns = MAX(MIN(end, monotonic_ns()), earliest);
	result->start_ns = MAX(result->end_ns - duration, earliest);
	clock->last_end_ns = result->end_ns;
}
