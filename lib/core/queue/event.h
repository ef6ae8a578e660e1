/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* An event tracks one command, or is a user event. schedule.h has the overview. */
#ifndef SVMDEV_CORE_QUEUE_EVENT_H
#define SVMDEV_CORE_QUEUE_EVENT_H

#include "core/queue/command.h"

#define EVENT_INLINE_LINKS 2

/* The status of a command that the device failed. */
#define STATUS_DEVICE_FAILED CL_OUT_OF_RESOURCES

/* For a wait with no time limit. */
#define WAIT_FOREVER UINT64_MAX

/* In the order of CL_PROFILING_COMMAND_QUEUED and those after it. */
enum event_time {
	EVENT_QUEUED,
	EVENT_SUBMITTED,
	EVENT_STARTED,
	EVENT_ENDED,
	EVENT_TIMES,
};

enum event_state {
	STATE_BLOCKED,
	STATE_READY,
	STATE_SUBMITTED,
	STATE_ON_HOST,
	STATE_ENDED,
};

#define LINK_SPREADS_FAILURE (1 << 0) /* a failure of the awaited event fails the waiter */
#define LINK_KEEPS_ORDER     (1 << 1) /* the waiter keeps waiting even after it has failed */

/* One command's wait for one event. It is on both lists until that event has ended. */
struct event_link {
	TAILQ_ENTRY(event_link) of_awaited;
	LIST_ENTRY(event_link) of_waiter;
	struct event *waiter;
	struct event *awaited;
	unsigned int kind;
};

/*
 * The front ends may read the fields down to @times without the lock, and @times only once the
 * event is complete.
 *
 * A command that fails before it starts gets its final @status at once. But its event stays blocked
 * until the earlier commands of its queue have ended, because the later ones wait for those through
 * it.
 */
struct event {
	struct object object;
	struct context *context;
	struct queue *queue; /* NULL for a user event */
	cl_command_type type;
	bool profiled; /* the program may ask for the times */
	/* For REQUEST_STARTS_WITH_FIRST: a reference to the event with all times but the end. */
	struct event *first;
	uint64_t times[EVENT_TIMES];

	_Atomic cl_int status; /* changes under the context's lock, which guards all below */
	enum event_state state;
	cl_int error; /* the status that it will end with */
	char *reason; /* why, if the command itself failed */
	struct command *command; /* until it has its final status */
	struct check_command *check; /* the checker's record, or NULL */
	uint64_t ticket; /* numbers the context's commands in enqueue order, from 1 */
	uint64_t bytes_copied;
	uint64_t drain; /* the number of the drain that delivers its output: see output.h */

	bool timed; /* it collects @times */
	bool after_all; /* it follows every earlier command of its queue */
	bool fails_next; /* see REQUEST_FAILS_NEXT */
	bool behind_user_event; /* when it was enqueued, it depended on an unset user event */
	bool listed; /* it is in schedule.changed */
	bool watched; /* see schedule_watch() */
	bool has_sleepers;
	bool is_short; /* it is expected to end quickly: see batch.c */
	bool batched; /* it was put behind a command that it does not depend on */
	bool has_asserted; /* its kernel has failed an assertion */
	bool has_run; /* the device is done with it, though it cannot end yet */
	bool has_output; /* it has run, and some of its output may be undelivered */
	enum stop_cause stop;

	/*
	 * While it is submitted. A marker may have no packet in the ring. It then shares the number
	 * of the command before it, and ends with that.
	 */
	struct device_queue *device_queue;
	uint64_t seqno;
	bool has_packet;

	unsigned int blocker_count;
	LIST_HEAD(, event_link) blockers;
	TAILQ_HEAD(, event_link) waiters;
	STAILQ_HEAD(, event_callback) callbacks;
	struct resource *deferred; /* a heap: see resource_release_after_launches() */
	struct event_link *links;

	/* The rest is not cleared for a new event. */
	TAILQ_ENTRY(event) by_age;
	TAILQ_ENTRY(event) by_state;
	TAILQ_ENTRY(event) in_queue;
	struct work work; /* while it is on the host */
	struct event_link inline_links[EVENT_INLINE_LINKS];
};

/* For the front ends. Hold no lock. */
cl_int event_create_user(struct context *context, struct event **event);

/* @status is CL_COMPLETE or negative. A second call is refused with CL_INVALID_OPERATION. */
cl_int event_set_user_status(struct event *event, cl_int status);

cl_int event_status(struct event *event);

/*
 * Returns CL_COMPLETE, the event's negative status, or SVMDEV_TIMED_OUT. The reason for either of
 * the last two is then error_reason().
 */
cl_int event_wait(struct event *event, uint64_t timeout_ns);

/* Fails the command unless it has ended, as soon as that is possible. It does not wait. */
cl_int event_cancel(struct event *event);

/* @status is CL_SUBMITTED, CL_RUNNING or CL_COMPLETE. If that has passed, @call may run at once. */
cl_int event_add_callback(struct event *event, cl_int status,
			  void (*call)(cl_event event, cl_int status, void *data), void *data);

/* @what is a CL_PROFILING_COMMAND value. */
cl_int event_profile(struct event *event, cl_profiling_info what, uint64_t *time_ns);

/* The program is about to learn that the event has ended. */
void event_observe(const struct event *event);

/* For the core. Hold the context's lock. */

/* Returns a cleared event with one reference and room for @link_count links, or NULL. */
struct event *event_alloc(struct context *context, size_t link_count);
void event_put(struct event *event);

/* Sets the status, wakes the event's waiters, and posts the callbacks that are now due. */
void event_set_status(struct event *event, cl_int status);

/* Has the threads that wait for @event look at it again. */
static inline void event_wake(struct event *event)
{
	event->context->schedule.wake_waiters |= event->has_sleepers;
	event->has_sleepers = false;
}

/* graph.c. Makes @waiter wait for @awaited. @link is one of @waiter's own. */
void event_link(struct event *waiter, struct event_link *link, struct event *awaited,
		unsigned int kind);

/* Why an event has its negative status. */
const char *event_reason(const struct event *event);

/* Gives a blocked command its error as its final status, and drops its wait list. */
void event_fail_early(struct event *event);

/*
 * Ends an event that waits for nothing more. A failure or a finding of the checker is first
 * reported, on a thread of the host.
 */
void event_finish(struct event *event);

/* Ends the event at once, and unblocks its waiters. This may drop its last reference. */
void event_end(struct event *event);

/* host.c. Runs a command that has a host call. */
void event_run_on_host(struct event *event);

/* Tells the program why a command failed, or what the checker found, and then ends it. */
void event_report(struct event *event);

/* failure.c. Sets a failed command's error and reason. @why is NULL if it was stopped. */
void event_set_failure(struct event *event, const char *why);

#endif
