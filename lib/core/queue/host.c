// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The steps of a command that run in the pool of host threads: a host call, or a report. */
#include <stdlib.h>

#include "core/queue/queue.h"

static void post(struct event *event, void (*run)(struct work *work))
{
	event->state = STATE_ON_HOST;
	event->work = (struct work){ .run = run };
	work_post(&event->context->host_commands, &event->work);
}

/* @failure is NULL, or from malloc(). */
static void end_with(struct event *event, char *failure)
{
	struct context *context = event->context;

	pthread_mutex_lock(&context->lock);
	if (failure) {
		free(event->reason);
		event->reason = failure;
		event->error = STATUS_DEVICE_FAILED;
	}
	event_end(event);
	schedule_advance(context);
	context_unlock(context);
}

static void run_call(struct work *work)
{
	struct event *event = container_of(work, struct event, work);
	struct host_call *call = event->command->call;

	if (event->timed)
		event->times[EVENT_STARTED] = monotonic_ns();
	end_with(event, call->run(call, event));
}

void event_run_on_host(struct event *event)
{
	if (event->timed)
		event->times[EVENT_SUBMITTED] = monotonic_ns();
	event_set_status(event, CL_RUNNING);
	post(event, run_call);
}

/* The event ends only after the report, so that a thread that waits for it sees the message. */
static void run_report(struct work *work)
{
	struct event *event = container_of(work, struct event, work);
	struct context *context = event->context;
	char *finding = NULL;

	if (event->reason)
		error_report(context, event->error, "%s", event->reason);
	if (event->check)
		finding = context->checker->report(event->check, event->error);
	if (event->reason && !finding)
		error_print_failure(event->reason);
	/* A failed assertion aborts, as on the host. The kernel has printed its text. */
	if (event->has_asserted)
		abort();
	end_with(event, finding);
}

void event_report(struct event *event)
{
	post(event, run_report);
}
