// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each tiny command on an out-of-order queue would wake a device queue's thread, which takes far
 * longer than the command. So a command that is expected to be short may be batched: submitted
 * behind other short ones, although it does not depend on them.
 *
 * The expectation comes from how long the same kernel took before. If it proves wrong, the watchdog
 * takes the batch back, and its commands are spread over other device queues. So no command waits
 * long behind unrelated work.
 */
#include "core/queue/device_queue.h"

/* About as long as a sleeping thread takes to start on a command. */
#define SHORT_NS    20000
#define SHORT_BYTES (64 << 10)

#define SHORT_SAMPLE_INTERVAL 256

static struct short_kernel *slot_of(const struct event *event)
{
	uintptr_t kernel = (uintptr_t)event->command->device.launch.kernel;

	return &event->context->schedule
			.short_kernels[kernel / sizeof(struct binary_kernel) % SHORT_KERNEL_SLOTS];
}

static uint64_t items_of(const struct device_launch *launch)
{
	return launch->global[0] * launch->global[1] * launch->global[2];
}

static bool looks_short(const struct event *event)
{
	const struct device_command *command = &event->command->device;
	const size_t *region = command->copy.region;

	switch (command->op) {
	case DEVICE_LAUNCH:
		return slot_of(event)->kernel == command->launch.kernel &&
		       items_of(&command->launch) <= slot_of(event)->items;
	case DEVICE_COPY:
		return region[0] * region[1] * region[2] <= SHORT_BYTES;
	case DEVICE_FILL:
		return command->fill.size <= SHORT_BYTES;
	default:
		return true;
	}
}

void batch_classify(struct event *event)
{
	const struct context *context = event->context;

	if (!(event->queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
	    !context->ops->recall || context->checker->forbids_chaining)
		return;
	event->is_short = looks_short(event);
	/* Timing adds little to a long launch. Short launches are only sampled. */
	if (event->command->device.op == DEVICE_LAUNCH)
		event->timed |= !event->is_short || event->ticket % SHORT_SAMPLE_INTERVAL == 0;
}

void batch_learn(const struct event *event)
{
	const struct device_launch *launch = &event->command->device.launch;

	if (event->command->device.op != DEVICE_LAUNCH)
		return;
	if (event->times[EVENT_ENDED] - event->times[EVENT_STARTED] > SHORT_NS) {
		if (looks_short(event))
			slot_of(event)->kernel = NULL;
	} else if (!looks_short(event)) {
		*slot_of(event) = (struct short_kernel){ launch->kernel, items_of(launch) };
	}
}

bool batch_allows(const struct event *event, const struct device_queue *queue)
{
	return event->is_short && !queue->slow_count &&
	       TAILQ_LAST(&queue->submitted, event_list)->queue == event->queue;
}

void batch_break_up(struct event *slow)
{
	if (slow->command->device.op == DEVICE_LAUNCH)
		slot_of(slow)->kernel = NULL;
	slow->device_queue->slow_count += slow->is_short;
	slow->is_short = false;
	device_queue_recall(slow->device_queue);
	schedule_run(slow->context);
}
