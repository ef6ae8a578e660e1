// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A service thread owns one of a context's devices. It ends the commands that nobody waits for,
 * watches those that run, and recovers from a lost device. The first member's thread also looks
 * after what the whole context shares: its work pools, and its end.
 *
 * While there is work it wakes by itself at each tick, so that a launch never has to wake it.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "core/memory/svm.h"
#include "core/queue/queue.h"

/* A command that was taken for brief has proved slow after this. */
#define BATCH_PATIENCE_NS (4UL * NSEC_PER_MSEC)

/* A launch that has not stopped by then is stuck, as in a page fault that is never served. */
#define STOP_PATIENCE_NS (2UL * NSEC_PER_SEC)

struct start {
	struct member *member;
	sem_t done;
	char why[DEVICE_MESSAGE_SIZE];
};

struct service {
	struct member *member;
	uint64_t tickets; /* at the last look */
	uint64_t last_ns; /* when it last woke */
	uint64_t blocked_drain; /* the drain that was under way then, or 0 */
};

struct loss_report {
	struct work work;
	struct context *context;
	char why[DEVICE_MESSAGE_SIZE];
};

static void report_loss(struct work *work)
{
	struct loss_report *report = container_of(work, struct loss_report, work);

	error_report(report->context, STATUS_DEVICE_FAILED,
		     "the device was reset between commands: %s", report->why);
	free(report);
}

/* The device was lost while no command ran, so the context's callback must be told apart. */
static void post_loss_report(struct context *context, const char *why)
{
	struct loss_report *report = malloc(sizeof(*report));

	if (!report)
		return;
	*report = (struct loss_report){ .work.run = report_loss, context };
	explain(report->why, "%s", why);
	work_post(&context->callbacks, &report->work);
}

static void recover(struct member *member, const char *why)
{
	struct device_schedule *schedule = &member->schedule;
	struct context *context = member->context;
	char why_dead[DEVICE_MESSAGE_SIZE];

	if (!schedule_abandon(member, why))
		post_loss_report(context, why);
	schedule->dead = !context->ops->restart(member->opened, why_dead);
	if (schedule->dead)
		explain(schedule->why_dead, "the device is lost: %s", why_dead);
	/* The new device may have fewer queues ready, so each is asked for again. */
	schedule->open_queues = 1;
}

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
 * The part of the time since the last wake that counts towards time limits. Launches are slowed by
 * sharing the device, and stopped by output that the program does not take. Neither is their fault.
 * Devices that run on the CPU, which are those that can be partitioned, also slow each other.
 */
static uint64_t time_to_charge(struct service *service, uint64_t now)
{
	struct context *context = service->member->context;
	unsigned int number = service->member->device->info.number;
	uint64_t units = context->platform->devices[number].info.compute_units, demand = 0;
	uint64_t drain = context->output.delivering ? context->output.drains + 1 : 0;
	uint64_t elapsed = drain && drain == service->blocked_drain ? 0 : now - service->last_ns;
	struct device_queue *queue;

	service->last_ns = now;
	service->blocked_drain = drain;
	if (!context->platform->timeout_ms)
		return 0;
	for_each_member(member, context) {
		if (member != service->member && !context->common.can_partition)
			continue;
		for_each_busy_queue(queue, member) {
			const struct event *running = schedule_running(context, queue);

			demand += running ? demand_of(running) : 0;
		}
	}
	return demand > units ? elapsed / demand * units : elapsed;
}

/* The time counts from when the command is first seen, so a launch is never cut short. */
static void supervise(struct context *context, struct device_queue *queue, uint64_t now,
		      uint64_t charge_ns)
{
	struct event *running = schedule_running(context, queue);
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
	if (running->stop && context->ops->reset && now > queue->stopped_at_ns + STOP_PATIENCE_NS)
		context->ops->reset(queue->member->opened);
	if (queue->batched_count > running->batched &&
	    now - queue->running_since_ns >= BATCH_PATIENCE_NS)
		batch_break_up(running);
}

/* Returns whether any of them has work that waits. */
static bool tick_pools(struct context *context)
{
	struct work_pool *pools[] = { &context->callbacks, &context->cleaners,
				      &context->host_commands };
	bool waits = false;

	for (size_t i = 0; i < ARRAY_SIZE(pools); i++) {
		work_pool_tick(pools[i]);
		waits |= pools[i]->waiting_count > 0;
	}
	return waits;
}

/* Returns for how many milliseconds to sleep next, or -1 for until it is woken. */
static int tend(struct service *service)
{
	struct member *member = service->member;
	struct context *context = member->context;
	uint64_t now, charge_ns, sleep_ns = TICK_NS, tickets = context->schedule.tickets;
	struct device_queue *queue;
	bool ticking;

	schedule_advance(context);
	now = monotonic_ns();
	charge_ns = time_to_charge(service, now);
	for_each_busy_queue(queue, member) {
		supervise(context, queue, now, charge_ns);
		if (queue->batched_count)
			sleep_ns = BATCH_PATIENCE_NS;
	}
	ticking = output_poll(member);
	ticking |= !member->index && tick_pools(context);
	ticking |= member->schedule.busy_queues || tickets != service->tickets;
	member->ticking = ticking;
	service->tickets = tickets;
	return ticking ? (int)(sleep_ns / NSEC_PER_MSEC) : -1;
}

static void serve(struct member *member)
{
	struct context *context = member->context;
	struct service service = { member };
	char why[DEVICE_MESSAGE_SIZE];
	int timeout_ms = -1;

	for (;;) {
		bool running = context->ops->sleep(member->opened, timeout_ms, why);

		pthread_mutex_lock(&context->lock);
		if (context->closing)
			break;
		if (!running)
			recover(member, why);
		timeout_ms = tend(&service);
		context_unlock(context);
	}
	pthread_mutex_unlock(&context->lock);
}

/* Every device stays open until nothing of the context's can use it any more. */
static void close_context(struct context *context)
{
	output_close(context);
	work_pool_close(&context->host_commands);
	work_pool_close(&context->callbacks);
	work_pool_close(&context->cleaners);
	svm_free_all(context);
	for_each_member(member, context) {
		if (member->index && member->opened) {
			sem_post(&member->may_close);
			pthread_join(member->service_thread, NULL);
		}
	}
	context->ops->close(context->members->opened);
	if (context->service_frees) {
		pthread_detach(pthread_self());
		context_free(context);
	}
}

static void *service_main(void *data)
{
	struct start *start = data;
	struct member *member = start->member;
	const struct device_ops *ops = member->context->ops;
	struct device_context *opened = ops->open(&member->device->info, start->why);

	pthread_setname_np(pthread_self(), "svmdev-service");
	member->opened = opened;
	sem_post(&start->done);
	if (!opened)
		return NULL;
	serve(member);
	if (member->index) {
		TEMP_FAILURE_RETRY(sem_wait(&member->may_close));
		ops->close(opened);
	} else {
		close_context(member->context);
	}
	return NULL;
}

cl_int service_start(struct member *member)
{
	struct start start = { member };
	int error;

	sem_init(&start.done, 0, 0);
	sem_init(&member->may_close, 0, 0);
	error = thread_start(&member->service_thread, NULL, service_main, &start);
	if (error)
		return refuse(NULL, CL_OUT_OF_RESOURCES, "cannot start a thread: %s",
			      strerror(error));
	TEMP_FAILURE_RETRY(sem_wait(&start.done));
	if (member->opened)
		return CL_SUCCESS;
	pthread_join(member->service_thread, NULL);
	return refuse(NULL, CL_DEVICE_NOT_AVAILABLE, "cannot open the %s device: %s",
		      member->device->label, start.why);
}
