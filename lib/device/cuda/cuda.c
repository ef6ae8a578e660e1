// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The operations of the cuda device. cuda.h has the overview. */
#include <stdlib.h>

#include "device/back_ends.h"
#include "device/cuda/cuda.h"
#include "device/cuda/memory.h"
#include "device/cuda/output.h"
#include "device/cuda/program.h"
#include "device/cuda/stop.h"

/*
 * The GPU cannot wake the service thread, so that thread polls. The interval grows from the first
 * of these to the second, by 1/POLL_SHARE of the time that it has waited.
 */
#define POLL_NS_MIN 10000
#define POLL_NS_MAX NSEC_PER_MSEC
#define POLL_SHARE  16

/* After this, a kernel that could not be stopped is left to run until the process ends. */
#define STOP_NS (2UL * NSEC_PER_SEC)

static struct cuda *to_cuda(struct device_context *dc)
{
	return container_of(dc, struct cuda, base);
}

static struct cuda_queue *queue_of(struct device_context *dc, unsigned int index)
{
	return to_cuda(dc)->queues[index];
}

static void cuda_kick(struct device_context *dc)
{
	futex_set_flag(&to_cuda(dc)->kicked);
}

static uint64_t cuda_submit(struct device_context *dc, unsigned int index,
			    const struct device_command *command, bool profile)
{
	struct cuda_queue *queue = queue_of(dc, index);
	uint64_t seqno = cuda_queue_submit(queue, command, profile);

	if (slot_of(queue, seqno)->has_output) {
		shared_store(queue->last_output, seqno);
		cuda_kick(dc);
	}
	return seqno;
}

static uint64_t cuda_started(struct device_context *dc, unsigned int index)
{
	return cuda_queue_started(queue_of(dc, index));
}

static uint64_t cuda_completed(struct device_context *dc, unsigned int index)
{
	return cuda_queue_completed(queue_of(dc, index));
}

static bool cuda_result(struct device_context *dc, unsigned int index, uint64_t seqno,
			struct device_result *result, char *why)
{
	return cuda_queue_result(queue_of(dc, index), seqno, result, why);
}

static bool cuda_wait(struct device_context *dc, unsigned int index, uint64_t seqno,
		      uint64_t timeout_ns, bool assist)
{
	if (stream_await(queue_of(dc, index)->stream, seqno, timeout_ns))
		return true;
	cuda_kick(dc);
	return false;
}

static void cuda_notify(struct device_context *dc, unsigned int index, uint64_t seqno)
{
	shared_store(queue_of(dc, index)->notify_at, seqno);
	cuda_kick(dc);
}

static void cuda_counters(struct device_context *dc, struct device_counters *counters)
{
	*counters = (struct device_counters){};
}

static bool cuda_has_output(struct device_context *dc, bool watch)
{
	struct cuda *cuda = to_cuda(dc);

	for (unsigned int i = 0; i < shared_load(cuda->queue_count); i++) {
		if (cuda_queue_has_output(cuda->queues[i], UINT64_MAX))
			return true;
	}
	if (watch)
		cuda->watches_output = true;
	return false;
}

static void note_bad_call(struct cuda_queue *queue, uint64_t seqno)
{
	explain(slot_of(queue, seqno)->why, DEVICE_BAD_CALL);
}

static bool cuda_drain(struct device_context *dc,
		       void (*deliver)(void *data, const struct device_statement *statement),
		       void (*flush)(void *data), void *data)
{
	struct cuda *cuda = to_cuda(dc);
	struct reader *readers[DEVICE_QUEUES_MAX];
	unsigned int count = 0;

	for (unsigned int i = 0; i < shared_load(cuda->queue_count); i++) {
		const struct reader_sink sink = { deliver, data, note_bad_call, cuda->queues[i] };
		struct reader *reader = shared_load(cuda->queues[i]->reader);

		if (reader && reader_deliver(reader, &sink))
			readers[count++] = reader;
	}
	if (!count)
		return false;
	flush(data);
	while (count--)
		reader_advance(readers[count]);
	/* Have the core drain again at once, as kernels may be waiting for room. */
	if (cuda_has_output(dc, false))
		cuda_kick(dc);
	return true;
}

/* Returns whether sleep() should end for this queue. Sets @polls if it may have to later. */
static bool poll_queue(const struct cuda *cuda, struct cuda_queue *queue, bool *polls)
{
	uint64_t completed = cuda_queue_completed(queue), awaited = shared_load(queue->notify_at);

	if (awaited && awaited <= completed) {
		__atomic_compare_exchange_n(&queue->notify_at, &awaited, 0, false, __ATOMIC_SEQ_CST,
					    __ATOMIC_SEQ_CST);
		return true;
	}
	if (awaited || (cuda->watches_output && completed < shared_load(queue->last_output)))
		*polls = !gpu_lost();
	return cuda->watches_output && cuda_queue_has_output(queue, UINT64_MAX);
}

static void await_wakeup(struct cuda *cuda, uint64_t timeout_ns)
{
	uint64_t start = monotonic_ns();

	for (uint64_t waited = 0; waited < timeout_ns; waited = monotonic_ns() - start) {
		bool wakes = shared_load(cuda->kicked), polls = false;
		struct timespec timeout;

		for (unsigned int i = 0; i < shared_load(cuda->queue_count); i++)
			wakes |= poll_queue(cuda, cuda->queues[i], &polls);
		if (wakes)
			break;
		timeout = timespec_of(polls ? MIN(POLL_NS_MIN + waited / POLL_SHARE, POLL_NS_MAX) :
					      timeout_ns - waited);
		futex_sleep(&cuda->kicked, 0, &timeout);
	}
	shared_store(cuda->kicked, 0);
	cuda->watches_output = false;
}

static const struct cuda_queue *find_busy_queue(const struct cuda *cuda)
{
	for (unsigned int i = 0; i < shared_load(cuda->queue_count); i++) {
		const struct cuda_queue *queue = cuda->queues[i];

		if (cuda_queue_completed(queue) < shared_load(queue->submitted))
			return queue;
	}
	return NULL;
}

static bool cuda_sleep(struct device_context *dc, int timeout_ms, char *why)
{
	struct cuda *cuda = to_cuda(dc);
	const struct cuda_queue *busy;

	deferred_try_run();
	await_wakeup(cuda, timeout_ms < 0 ? INT64_MAX : (uint64_t)timeout_ms * NSEC_PER_MSEC);
	busy = find_busy_queue(cuda);
	if (cuda->reported_loss || !busy)
		return true;
	/* A fault shows on every stream, so one is enough. */
	stream_check(busy->stream);
	if (cuda->stop_deadline_ns && monotonic_ns() > cuda->stop_deadline_ns)
		gpu_lose(CU_TIMED_OUT);
	/* What the kernels printed is delivered before they are failed. */
	if (!gpu_lost() || cuda_has_output(dc, false))
		return true;
	cuda->reported_loss = true;
	return explain(why, "%s. " GPU_LOSS, gpu_error_text(gpu_lost()));
}

static bool cuda_stop(struct device_context *dc, unsigned int index, uint64_t seqno, bool timeout)
{
	struct cuda *cuda = to_cuda(dc);

	if (!timeout || cuda_completed(dc, index) >= seqno)
		return false;
	if (!cuda->stop_deadline_ns) {
		cuda->stop_deadline_ns = monotonic_ns() + STOP_NS;
		stop_all_kernels(dc->device->number);
	}
	return true;
}

/* A lost GPU stays lost, so this always fails. */
static bool cuda_restart(struct device_context *dc, char *why)
{
	for (unsigned int i = 0; i < to_cuda(dc)->queue_count; i++)
		cuda_queue_abandon(queue_of(dc, i));
	return gpu_is_usable(why);
}

static bool add_queue(struct cuda *cuda, struct gpu_stream *stream)
{
	struct cuda_queue *queue = cuda_queue_create(cuda->base.device, stream);

	if (!queue)
		return false;
	cuda->queues[cuda->queue_count] = queue;
	shared_store(cuda->queue_count, cuda->queue_count + 1);
	return true;
}

/* If this fails, the context's other queues are busy, and the core asks again as they go on. */
static bool cuda_open_queue(struct device_context *dc, unsigned int index)
{
	struct gpu_stream *stream;

	if (index < to_cuda(dc)->queue_count)
		return true;
	stream = stream_try_get(dc->device->number);
	return stream && add_queue(to_cuda(dc), stream);
}

static bool set_up(struct cuda *cuda, char *why)
{
	unsigned int gpu = cuda->base.device->number;
	struct gpu_stream *stream;
	int error;

	gpu_enter(gpu);
	error = cuda->base.device->has_time_limit ? stop_prepare(gpu) : 0;
	error = error ?: stream_get(gpu, &stream);
	gpu_leave();
	if (error)
		return gpu_explain(why, error);
	return add_queue(cuda, stream) || explain(why, "cannot start a thread");
}

static struct device_context *cuda_open(const struct device *device, char *why)
{
	struct cuda *cuda;

	if (!gpu_open(device->number, why))
		return NULL;
	cuda = calloc(1, sizeof(*cuda));
	if (!cuda) {
		explain(why, "out of memory");
		return NULL;
	}
	cuda->base.device = device;
	if (set_up(cuda, why))
		return &cuda->base;
	free(cuda);
	return NULL;
}

static void cuda_close(struct device_context *dc)
{
	struct cuda *cuda = to_cuda(dc);

	for (unsigned int i = 0; i < cuda->queue_count; i++)
		cuda_queue_destroy(cuda->queues[i]);
	deferred_try_run();
	free(cuda);
}

const struct device_ops cuda_ops = {
	.name = "cuda",
	.probe = gpu_probe,
	.start = gpu_start,
	.alloc = memory_alloc,
	.free = memory_free,
	.started = cuda_started,
	.completed = cuda_completed,
	.wait = cuda_wait,
	.kick = cuda_kick,
	.notify = cuda_notify,
	.counters = cuda_counters,
	.open_queue = cuda_open_queue,
	.has_output = cuda_has_output,
	.attach = memory_attach,
	.detach = memory_detach,
	.load = module_load,
	.load_waits = true,
	.unload = module_unload,
	.submit = cuda_submit,
	.result = cuda_result,
	.open = cuda_open,
	.close = cuda_close,
	.sleep = cuda_sleep,
	.drain = cuda_drain,
	.stop = cuda_stop,
	.restart = cuda_restart,
};
