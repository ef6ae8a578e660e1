// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/queue/device_queue.h"
#include "core/queue/watchdog.h"

/* A batch is broken up when the command before it has run for this long. */
#define BATCH_TIMEOUT_NS (4UL * NSEC_PER_MSEC)

/* A launch that ignores a stop for this long is stuck, as in a page fault that is never served. */
#define STOP_TIMEOUT_NS (2UL * NSEC_PER_SEC)

/* How many compute units the command could use. */
static uint64_t demand_of(const struct event *running)
{
	const struct device_command *command = &running->command->device;
	uint64_t groups = 1;

	for (int dim = 0; command->op == DEVICE_LAUNCH && dim < 3; dim++)
		groups *= howmany(command->launch.global[dim], command->launch.local[dim]);
	return MIN(groups, running->queue->member->device->info.compute_units);
}

/*
 * Returns how much of the time since the last tick counts towards each launch's time limit. A
 * launch is not to blame for sharing the compute units, so it is charged only its share. Nor is it
 * charged while the program blocks the delivery of output.
 *
 * Devices that can be partitioned all run on the CPU, so their launches also slow each other.
 */
static uint64_t time_to_charge(struct watchdog *watchdog, uint64_t now)
{
	struct context *context = watchdog->member->context;
	unsigned int number = watchdog->member->device->info.number;
	uint64_t units = context->platform->devices[number].info.compute_units, demand = 0;
	uint64_t drain = context->output.delivering ? context->output.drains + 1 : 0;
	uint64_t elapsed = drain && drain == watchdog->blocked_drain ? 0 : now - watchdog->last_ns;
	struct device_queue *queue;

	watchdog->last_ns = now;
	watchdog->blocked_drain = drain;
	if (!context->platform->timeout_ms)
		return 0;
	for_each_member(member, context) {
		if (member != watchdog->member && !context->common.can_partition)
			continue;
		for_each_busy_queue(queue, member) {
			const struct event *running = device_queue_running(queue);

			demand += running ? demand_of(running) : 0;
		}
	}
	return demand > units ? elapsed / demand * units : elapsed;
}

/* The time counts from when the command is first seen, so a launch is never cut short. */
static void supervise(struct device_queue *queue, uint64_t now, uint64_t charge_ns)
{
	struct context *context = queue->member->context;
	struct event *running = device_queue_running(queue);
	uint64_t limit_ns = (uint64_t)context->platform->timeout_ms * NSEC_PER_MSEC;

	if (!running)
		return;
	queue->charged_ns += charge_ns;
	if (running->seqno != queue->running_seqno) {
		queue->charged_ns = 0;
		queue->running_seqno = running->seqno;
		queue->running_since_ns = now;
		event_set_status(running, CL_RUNNING);
	}
	if (limit_ns && running->command->device.op == DEVICE_LAUNCH &&
	    queue->charged_ns >= limit_ns)
		schedule_stop(running, STOP_TIMEOUT);
	/* A launch does not stop while it waits for the program to take its output. */
	if (context->output.delivering)
		queue->stopped_at_ns = now;
	if (running->stop && context->ops->reset && now > queue->stopped_at_ns + STOP_TIMEOUT_NS)
		context->ops->reset(queue->member->opened);
	if (queue->batched_count > running->batched &&
	    now - queue->running_since_ns >= BATCH_TIMEOUT_NS)
		batch_break_up(running);
}

uint64_t watchdog_tick(struct watchdog *watchdog)
{
	uint64_t now = monotonic_ns(), charge_ns = time_to_charge(watchdog, now),
		 sleep_ns = TICK_NS;
	struct device_queue *queue;

	for_each_busy_queue(queue, watchdog->member) {
		supervise(queue, now, charge_ns);
		if (queue->batched_count)
			sleep_ns = BATCH_TIMEOUT_NS;
	}
	return sleep_ns;
}
