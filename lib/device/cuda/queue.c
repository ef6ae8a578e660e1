// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A device queue: issues its commands to its stream, in order. cuda.h has the overview. */
#include <stdlib.h>

#include "base/thread.h"
#include "device/cuda/cuda.h"
#include "device/cuda/launch.h"
#include "device/cuda/output.h"
#include "device/cuda/quiesce.h"

/* Call it only once all earlier commands are issued, as a map can change the answer for a copy. */
static bool is_direct(const struct cuda_queue *queue, const struct slot *slot)
{
	if (slot->command.op == DEVICE_LAUNCH)
		return launch_is_direct(queue->device, &slot->command.launch);
	return transfer_is_direct(&slot->command);
}

static bool lacks_reader(const struct cuda_queue *queue, const struct slot *slot)
{
	return slot->has_output && !queue->reader;
}

/* The command that must have completed for the stream to have room for @seqno. */
static uint64_t makes_room_for(const struct cuda_queue *queue, uint64_t seqno)
{
	unsigned int depth = stream_depth(queue->stream);

	/* The core never submits more than the full depth. */
	return depth < GPU_QUEUE_DEPTH && seqno > depth ? seqno - depth : 0;
}

static int issue_work(struct cuda_queue *queue, uint64_t seqno, bool direct)
{
	struct slot *slot = slot_of(queue, seqno);
	const struct device_command *command = &slot->command;

	if (command->op == DEVICE_LAUNCH) {
		const struct launch_site site = {
			queue->device, queue->stream,
			slot->has_output ? reader_gpu_state(queue->reader) : NULL, seqno
		};

		shared_store(queue->stream->last_launch, seqno);
		return launch_issue(&site, &command->launch);
	}
	if (direct)
		return transfer_issue(&queue->staging, command);
	return transfer_run(&queue->staging, command, &slot->bytes_staged, slot->why);
}

static int issue_timed_work(struct cuda_queue *queue, uint64_t seqno, bool direct)
{
	struct slot *slot = slot_of(queue, seqno);
	int error;

	if (!slot->profile)
		return issue_work(queue, seqno, direct);
	error = profile_record(queue, &slot->start) ?: issue_work(queue, seqno, direct);
	return error ?: profile_record(queue, &slot->end);
}

/* Has the GPU complete a command. An @error that leaves the stream working fails only that one. */
static void issue_completion(struct cuda_queue *queue, uint64_t seqno, int error)
{
	struct slot *slot = slot_of(queue, seqno);

	if (error && !slot->why[0])
		explain(slot->why, "%s", gpu_error_text(error));
	if (gpu_lost())
		return;
	error = cu.stream_write(queue->stream->handle, &queue->stream->completed, seqno, 0);
	if (error)
		gpu_lose(error);
}

/* Does the waiting and the allocating that the submitter could not. */
static int prepare(struct cuda_queue *queue, uint64_t seqno, bool direct)
{
	const struct slot *slot = slot_of(queue, seqno);
	bool needs_reference = profile_needs_reference(queue, slot);

	if (lacks_reader(queue, slot))
		shared_store(queue->reader, reader_create(queue->device));
	stream_await(queue->stream,
		     direct && !needs_reference ? makes_room_for(queue, seqno) : seqno - 1,
		     GPU_FOREVER);
	if (lacks_reader(queue, slot))
		return CU_OUT_OF_MEMORY;
	return gpu_lost() ?: needs_reference ? profile_take_reference(queue) : 0;
}

static void wait_and_issue(struct cuda_queue *queue, uint64_t seqno)
{
	const struct slot *slot = slot_of(queue, seqno);
	bool launches = slot->command.op == DEVICE_LAUNCH, direct = is_direct(queue, slot);
	int error = prepare(queue, seqno, direct);

	if (launches)
		launch_lock();
	error = error ?: gpu_lost() ?: issue_timed_work(queue, seqno, direct);
	issue_completion(queue, seqno, error);
	if (launches)
		launch_unlock();
}

static void *issue_thread_main(void *data)
{
	struct cuda_queue *queue = data;

	pthread_setname_np(pthread_self(), "svmdev-issue");
	gpu_enter(queue->stream->gpu);
	for (;;) {
		uint32_t wakeups = shared_load(queue->wakeups);
		uint64_t submitted = shared_load(queue->submitted);
		uint64_t issued = shared_load(queue->issued);

		if (issued < submitted) {
			if (!gpu_lost())
				wait_and_issue(queue, issued + 1);
			shared_store(queue->issued, issued + 1);
			continue;
		}
		if (shared_load(queue->closing))
			break;
		futex_sleep(&queue->wakeups, wakeups, NULL);
	}
	gpu_leave();
	return NULL;
}

static void wake_issue_thread(struct cuda_queue *queue)
{
	__atomic_fetch_add(&queue->wakeups, 1, __ATOMIC_SEQ_CST);
	futex_wake(&queue->wakeups);
}

/* Issues a command on the submitter's thread, if that cannot block. */
static bool try_issue(struct cuda_queue *queue, uint64_t seqno)
{
	const struct slot *slot = slot_of(queue, seqno);
	uint64_t awaited = makes_room_for(queue, seqno);

	if (shared_load(queue->issued) != seqno - 1 || gpu_lost() ||
	    (awaited && cuda_queue_completed(queue) < awaited))
		return false;
	if (lacks_reader(queue, slot) || profile_needs_reference(queue, slot) ||
	    !is_direct(queue, slot))
		return false;
	/* A transfer takes the lock too, as the driver would block it while a module loads. */
	if (!launch_trylock())
		return false;
	gpu_enter(queue->stream->gpu);
	issue_completion(queue, seqno, issue_timed_work(queue, seqno, true));
	gpu_leave();
	launch_unlock();
	shared_store(queue->issued, seqno);
	return true;
}

uint64_t cuda_queue_submit(struct cuda_queue *queue, const struct device_command *command,
			   bool profile)
{
	uint64_t seqno = queue->submitted + 1;
	struct slot *slot = slot_of(queue, seqno);
	bool issued;

	slot->command = *command;
	slot->bytes_staged = 0;
	slot->profile = profile;
	slot->has_output = command->op == DEVICE_LAUNCH && launch_has_output(&command->launch);
	slot->submitted_ns = profile ? monotonic_ns() : 0;
	slot->why[0] = '\0';
	issued = try_issue(queue, seqno);
	shared_store(queue->submitted, seqno);
	if (!issued)
		wake_issue_thread(queue);
	return seqno;
}

uint64_t cuda_queue_started(struct cuda_queue *queue)
{
	uint64_t completed = cuda_queue_completed(queue), next = completed + 1;

	if (next > shared_load(queue->submitted))
		return completed;
	/* A launch that is held back must not use up its time limit. */
	if (slot_of(queue, next)->command.op == DEVICE_LAUNCH && !gpu_lost() &&
	    shared_load(queue->stream->last_launch) < next)
		return completed;
	return next;
}

bool cuda_queue_has_output(const struct cuda_queue *queue, uint64_t seqno)
{
	struct reader *reader = shared_load(queue->reader);

	return reader && reader_has_records(reader, seqno);
}

bool cuda_queue_result(struct cuda_queue *queue, uint64_t seqno, struct device_result *result,
		       char *why)
{
	struct slot *slot = slot_of(queue, seqno);

	if (slot->has_output && cuda_queue_has_output(queue, seqno))
		return false;
	*result = (struct device_result){ .bytes_staged = slot->bytes_staged };
	if (slot->why[0]) {
		result->outcome = DEVICE_FAILED;
		explain(why, "%s", slot->why);
	}
	if (slot->profile)
		profile_read(queue, slot, result);
	return true;
}

void cuda_queue_abandon(struct cuda_queue *queue)
{
	for (uint64_t issued; (issued = shared_load(queue->issued)) < queue->submitted;) {
		/* Behind a kernel that was never stopped, the driver may hold a launch for ever. */
		if (gpu_lost() == CU_TIMED_OUT &&
		    slot_of(queue, issued + 1)->command.op == DEVICE_LAUNCH)
			break;
		sleep_briefly(NSEC_PER_MSEC);
	}
}

struct cuda_queue *cuda_queue_create(const struct device *device, struct gpu_stream *stream)
{
	struct cuda_queue *queue = calloc(1, sizeof(*queue));

	if (queue) {
		queue->device = device;
		queue->stream = stream;
		queue->staging.stream = stream;
		profile_init(queue);
		if (!thread_start(&queue->thread, NULL, issue_thread_main, queue))
			return queue;
	}
	stream_put(stream);
	free(queue);
	return NULL;
}

void cuda_queue_destroy(struct cuda_queue *queue)
{
	shared_store(queue->closing, true);
	wake_issue_thread(queue);
	pthread_join(queue->thread, NULL);
	profile_fini(queue);
	staging_release(&queue->staging);
	reader_destroy(queue->reader);
	stream_put(queue->stream);
	free(queue);
}
