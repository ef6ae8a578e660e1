/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The scheduler decides when each command runs, and on which device queue.
 *
 * A command (command.h) says what to do. Its event (event.h) is linked to the events that it waits
 * for, its blockers: those in its wait list, and those before it in its queue. An event is
 *
 *   blocked    while some of its blockers have not ended,
 *   ready      while it waits for a device queue,
 *   submitted  while a device queue has it,
 *   on host    while a host thread runs it, delivers its output or reports its failure,
 *   ended      after that.
 *
 * A device queue runs its commands in order. So if B waits only for A, and A is the last command on
 * its device queue, B is submitted behind A at once. That is called chaining. B may also wait for
 * earlier commands of that device queue. Chaining keeps an in-order queue on one device queue, and
 * lets it run without the host's help. Any other command waits until it can have a device queue to
 * itself, so it is never behind unrelated work. batch.c has the one exception. A command that waits
 * for one on another device is never chained.
 *
 * Whichever thread holds the context's lock moves commands on. A service thread is woken only
 * when a command has a callback or a waiter on another device queue, or a ring runs low. Unless
 * noted, hold that lock for the functions here.
 */
#ifndef SVMDEV_CORE_QUEUE_SCHEDULE_H
#define SVMDEV_CORE_QUEUE_SCHEDULE_H

#include <stdatomic.h>

#include "core/work.h"
#include "device/device.h"

#define SHORT_KERNEL_SLOTS 64

/* While there is work, the service thread wakes this often. */
#define TICK_NS (20UL * NSEC_PER_MSEC)

struct command;
struct member;

enum stop_cause {
	STOP_NONE,
	STOP_TIMEOUT,
	STOP_CANCEL,
};

TAILQ_HEAD(event_list, event);

/* The scheduler's view of one of the device's queues. */
struct device_queue {
	struct member *member;
	unsigned int index;
	struct event_list submitted;
	unsigned int slow_count; /* submitted commands that are not known to be short */
	unsigned int batched_count; /* submitted commands that are behind an unrelated one */
	uint64_t last_seqno;
	unsigned int window; /* the most commands that it may hold; 0 for the device's limit */
	uint64_t notify_at; /* the number at which the device wakes the service thread, or 0 */
	bool full; /* a command waits for room in the ring */
	bool stalled; /* its first command has completed, but the result is not known yet */

	/* The watchdog's: the command that it last saw running, and since when. */
	uint64_t running_seqno;
	uint64_t running_since_ns;
	uint64_t charged_ns; /* the part of that time which counts towards the time limit */
	uint64_t stopped_at_ns; /* when that command was asked to stop, if it was */
};

/* A kernel that has been seen to end quickly, with up to this many work-items. */
struct short_kernel {
	const struct binary_kernel *kernel;
	uint64_t items;
};

/* The scheduler's view of one of the context's devices. */
struct device_schedule {
	struct event_list ready;
	unsigned int open_queues;
	unsigned int queues_max;
	uint32_t busy_queues; /* a bit for each that has submitted commands */
	struct device_queue queues[DEVICE_QUEUES_MAX];

	bool dead; /* the device was lost, and could not be restarted */
	char why_dead[DEVICE_MESSAGE_SIZE];
};

#define for_each_busy_queue(queue, member)                                        \
	for (uint32_t busy = (member)->schedule.busy_queues;                      \
	     busy && ((queue) = &(member)->schedule.queues[__builtin_ctz(busy)]); \
	     busy &= busy - 1)

struct schedule {
	_Atomic uint64_t tickets; /* the newest command's ticket; may be read without the lock */
	unsigned int unfinished_count;
	struct event_list launches; /* unfinished commands that may use any SVM, oldest first */
	struct event_list others; /* the same, for the other commands */
	struct event_list changed; /* blocked events that schedule_run() must look at again */
	struct short_kernel short_kernels[SHORT_KERNEL_SLOTS];

	pthread_cond_t wakeup; /* for threads that wait for an event */
	bool wake_waiters; /* broadcast @wakeup at the next unlock */

	/* For reuse. */
	struct event_list spare_events;
	SLIST_HEAD(, command) spare_commands;
	unsigned int spare_event_count;
	unsigned int spare_command_count;
};

/* Enough spare objects for a burst that fills a device queue to allocate nothing the next time. */
#define SPARES_MAX 4096

/* These two need no lock. */
void schedule_init(struct context *context);
void schedule_fini(struct schedule *schedule);

/* Returns the list that @command's event belongs in: @launches or @others. */
struct event_list *schedule_list_of(struct schedule *schedule, const struct command *command);

/* Hands a new event to the scheduler, once it is linked to all that it waits for. */
void schedule_add(struct event *event);

/* Has schedule_run() look at a blocked event again. */
void schedule_reconsider(struct event *event);

/* Submits or ends every command that can be, and returns when nothing more changes. */
void schedule_run(struct context *context);

/* Retires the completed commands of all device queues, and then calls schedule_run(). */
void schedule_advance(struct context *context);

/* Makes sure that @event is ended as soon as it completes, even if no thread waits for it. */
void schedule_watch(struct event *event);

/*
 * cancel.c. Fails the running commands of a lost device, and takes back the rest. Returns false if
 * none was running.
 */
bool schedule_abandon(struct member *member, const char *why);

/* Asks for a running launch to be stopped. Returns false if the device cannot. */
bool schedule_stop(struct event *event, enum stop_cause cause);

/* Cancels a command. Returns CL_INVALID_OPERATION if the device has it and cannot give it back. */
cl_int schedule_cancel(struct event *event);

/*
 * batch.c. The first marks a command of an out-of-order queue as short, or has it timed. The second
 * learns from a timed launch that has ended.
 */
void batch_classify(struct event *event);
void batch_learn(const struct event *event);

/* Whether @event may go behind @queue's commands although it does not depend on them. */
bool batch_allows(const struct event *event, const struct device_queue *queue);

/* Takes back the commands that are batched behind @slow, and schedules them again. */
void batch_break_up(struct event *slow);

/* service.c. Starts a service thread, which opens the device. Hold no lock. */
cl_int service_start(struct member *member);

#endif
