// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A service thread opens and closes one of a context's devices. In between it retires the commands
 * that no thread waits for, runs the watchdog, and restarts the device if that is lost. The first
 * member's thread also looks after the work pools, and closes the context.
 *
 * While there is work it wakes by itself every TICK_NS, so that a launch never has to wake it.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "core/memory/svm.h"
#include "core/queue/queue.h"
#include "core/queue/watchdog.h"

struct start {
	struct member *member;
	sem_t done;
	char why[DEVICE_MESSAGE_SIZE];
};

struct service {
	struct member *member;
	uint64_t tickets; /* schedule.tickets at the last tick */
	struct watchdog watchdog;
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

/* No command was running, so no event carries the failure. Tell the context's callback. */
static void post_loss_report(struct context *context, const char *why)
{
	struct loss_report *report = malloc(sizeof(*report));

	if (!report)
		return;
	*report = (struct loss_report){ .work.run = report_loss, .context = context };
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

/* Returns whether any pool has work waiting. */
static bool tick_pools(struct context *context)
{
	struct work_pool *pools[] = { &context->callbacks, &context->cleanup_pool,
				      &context->host_commands };
	bool waits = false;

	for (size_t i = 0; i < ARRAY_SIZE(pools); i++) {
		work_pool_tick(pools[i]);
		waits |= pools[i]->waiting_count > 0;
	}
	return waits;
}

/* Returns how many milliseconds to sleep, or -1 to sleep until woken. */
static int service_tick(struct service *service)
{
	struct member *member = service->member;
	struct context *context = member->context;
	uint64_t sleep_ns, tickets = context->schedule.tickets;
	bool ticking;

	schedule_advance(context);
	sleep_ns = watchdog_tick(&service->watchdog);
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
	struct service service = { member, .watchdog = { member } };
	char why[DEVICE_MESSAGE_SIZE];
	int timeout_ms = -1;

	for (;;) {
		bool running = context->ops->sleep(member->opened, timeout_ms, why);

		pthread_mutex_lock(&context->lock);
		if (context->closing)
			break;
		if (!running)
			recover(member, why);
		timeout_ms = service_tick(&service);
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
	work_pool_close(&context->cleanup_pool);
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
