// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A burst of tiny commands on an out-of-order queue would each wake a thread of its own, which
 * takes far longer than the command. So a command that is known to be brief may be batched: put
 * behind others that are brief too, although it does not depend on them.
 *
 * That is a guess, from how long the same kernel took before. If it proves wrong, the service
 * thread takes the batch back and spreads it, so no command waits for long behind unrelated work.
 */
#include "core/queue/device_queue.h"

/* About as long as a sleeping thread takes to start on a command. */
#define BRIEF_NS    20000
#define BRIEF_BYTES (64 << 10)

#define BRIEF_SAMPLE_INTERVAL 256

static struct brief_kernel *slot_of(const struct event *event)
{
	uintptr_t kernel = (uintptr_t)event->command->device.launch.kernel;

	return &event->context->schedule
			.brief[kernel / sizeof(struct binary_kernel) % BRIEF_KERNEL_SLOTS];
}

static uint64_t items_of(const struct device_launch *launch)
{
	return launch->global[0] * launch->global[1] * launch->global[2];
}

static bool is_brief(const struct event *event)
{
	const struct device_command *command = &event->command->device;
	const size_t *region = command->copy.region;

	switch (command->op) {
	case DEVICE_LAUNCH:
		return slot_of(event)->kernel == command->launch.kernel &&
		       items_of(&command->launch) <= slot_of(event)->items;
	case DEVICE_COPY:
		return region[0] * region[1] * region[2] <= BRIEF_BYTES;
	case DEVICE_FILL:
		return command->fill.size <= BRIEF_BYTES;
	default:
		return true;
	}
}

void batch_classify(struct event *event)
{
	const struct context *context = event->context;

	if (!(event->queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
	    !context->ops->recall || context->checker->sees_each_end)
		return;
	event->brief = is_brief(event);
	/* Timing costs a long launch next to nothing. Of the brief ones a sample will do. */
	if (event->command->device.op == DEVICE_LAUNCH)
		event->timed |= !event->brief || event->ticket % BRIEF_SAMPLE_INTERVAL == 0;
}

void batch_learn(const struct event *event)
{
	const struct device_launch *launch = &event->command->device.launch;

	if (event->command->device.op != DEVICE_LAUNCH)
		return;
	if (event->times[EVENT_ENDED] - event->times[EVENT_STARTED] > BRIEF_NS) {
		if (is_brief(event))
			slot_of(event)->kernel = NULL;
	} else if (!is_brief(event)) {
		*slot_of(event) = (struct brief_kernel){ launch->kernel, items_of(launch) };
	}
}

bool batch_allows(const struct event *event, const struct device_queue *queue)
{
	return event->brief && !queue->slow_count &&
	       TAILQ_LAST(&queue->submitted, event_list)->queue == event->queue;
}

void batch_break_up(struct event *slow)
{
	if (slow->command->device.op == DEVICE_LAUNCH)
		slot_of(slow)->kernel = NULL;
	slow->device_queue->slow_count += slow->brief;
	slow->brief = false;
	device_queue_recall(slow->device_queue);
	schedule_run(slow->context);
}
