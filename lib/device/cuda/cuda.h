/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The cuda device: an NVIDIA GPU, through that vendor's driver.
 *
 * Objects. A process has a CUDA context (gpu.h) and a pool of streams (stream.h) for each GPU, and
 * one table each of allocations (memory.h) and of pinned pages (pin.h). A device context, struct
 * cuda, has device queues. Each of those has a stream, an issue thread and a ring of commands. When
 * it first needs them, it also gets staging buffers (transfer.h) and a ring for output (output.h).
 *
 * States. A command is
 *
 *   submitted  once it has a number and a slot in its queue,
 *   issued     once the stream has all of its operations, and
 *   completed  once the GPU has written its number to the stream's counter.
 *
 * A command is direct if it can be issued without waiting and without work for the host. The
 * submitter issues such a command itself. Any other, and all that follow it in its queue, are left
 * to the queue's issue thread, which may block without holding up another queue.
 *
 * A fault loses every GPU for the whole process. From then on nothing is issued or freed.
 *
 * Locks, from the outermost:
 *
 *   the core's context lock    is held to submit, so nothing under it may wait for the GPU;
 *   the launch lock            keeps kernels out while the driver needs an idle GPU (quiesce.h);
 *   a module's construct_lock  makes launches on all queues wait for its constructors;
 *   an allocation's            is held to make its host copy;
 *   the tables' and lists'     are private to their files.
 */
#ifndef SVMDEV_DEVICE_CUDA_H
#define SVMDEV_DEVICE_CUDA_H

#include "device/cuda/transfer.h"

/* A command, from its submission until its result is fetched. */
struct slot {
	struct device_command command;
	uint64_t bytes_staged;
	bool profile;
	bool has_output;
	uint64_t submitted_ns;
	struct cu_event *start, *end; /* of a command that is profiled */
	char why[DEVICE_MESSAGE_SIZE]; /* empty unless it has failed */
};

/*
 * The GPU gives only the time between two events. So each queue keeps a reference event, whose time
 * on the host's clock is known.
 */
struct queue_clock {
	pthread_mutex_t lock; /* guards the next four */
	struct cu_event *reference;
	uint64_t reference_ns;
	struct cu_event *spares[2 * GPU_QUEUE_DEPTH + 2];
	unsigned int spare_count;
	uint64_t last_end_ns; /* of the last result that was fetched */
};

struct cuda_queue {
	const struct device *device;
	struct gpu_stream *stream;
	struct staging staging;
	struct reader *reader; /* NULL until a launch may write output */
	struct queue_clock clock;

	/* The commands after @issued, up to @submitted, are the issue thread's. */
	uint64_t submitted;
	uint64_t issued;
	uint32_t wakeups; /* the futex on which that thread sleeps */
	bool closing;
	pthread_t thread;

	/* What sleep() polls for. */
	uint64_t notify_at; /* 0 for nothing */
	uint64_t last_output; /* the last launch that may write output */

	struct slot slots[GPU_QUEUE_DEPTH];
};

struct cuda {
	struct device_context base;
	unsigned int queue_count; /* it only grows, and is read without a lock */
	struct cuda_queue *queues[DEVICE_QUEUES_MAX];
	uint32_t kicked; /* the futex on which sleep() sleeps */

	/* Only the service thread uses these. */
	bool watches_output; /* during the next sleep() */
	uint64_t stop_deadline_ns; /* after stop(), or 0 */
	bool reported_loss;
};

static inline struct slot *slot_of(struct cuda_queue *queue, uint64_t seqno)
{
	return &queue->slots[seqno % GPU_QUEUE_DEPTH];
}

static inline uint64_t cuda_queue_completed(const struct cuda_queue *queue)
{
	return shared_load(queue->stream->completed);
}

/* queue.c. The queue takes over @stream, even if this fails and returns NULL. */
struct cuda_queue *cuda_queue_create(const struct device *device, struct gpu_stream *stream);
void cuda_queue_destroy(struct cuda_queue *queue);

/* These three implement submit(), started() and result() of struct device_ops. */
uint64_t cuda_queue_submit(struct cuda_queue *queue, const struct device_command *command,
			   bool profile);
uint64_t cuda_queue_started(struct cuda_queue *queue);
bool cuda_queue_result(struct cuda_queue *queue, uint64_t seqno, struct device_result *result,
		       char *why);

/* Whether a launch up to @seqno has output that is not yet delivered. */
bool cuda_queue_has_output(const struct cuda_queue *queue, uint64_t seqno);

/* Once the GPU is lost, waits until the issue thread will use no more of the commands' memory. */
void cuda_queue_abandon(struct cuda_queue *queue);

/* profile.c. The calls that return an int give 0 or the driver's error. */
void profile_init(struct cuda_queue *queue);
void profile_fini(struct cuda_queue *queue);

/* Whether the queue needs a new reference before it can time @slot. */
bool profile_needs_reference(const struct cuda_queue *queue, const struct slot *slot);

/* The stream must be idle. */
int profile_take_reference(struct cuda_queue *queue);

/* Has the GPU note the time in an event, and sets @event to it. */
int profile_record(struct cuda_queue *queue, struct cu_event **event);

/* Sets the times of a command that has completed, and takes its events back. */
void profile_read(struct cuda_queue *queue, struct slot *slot, struct device_result *result);

#endif
