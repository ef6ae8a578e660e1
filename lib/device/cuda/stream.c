// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "base/arch/cpu.h"
#include "device/cuda/quiesce.h"
#include "device/cuda/stream.h"

/* The last few spare streams are kept for stream_get(), whose callers would have to wait. */
#define SPARES_RESERVED 8
#define SPARES_LOW	(DEVICE_QUEUES_MAX + SPARES_RESERVED)
#define REFILL_COUNT	64

/* The driver's hardware queues, unless CUDA_DEVICE_MAX_CONNECTIONS says otherwise. */
#define CONNECTIONS_DEFAULT 8

/* The GPU cannot wake a thread. A waiter spins, and then sleeps for a share of its wait so far. */
#define SPIN_NS	     (2UL * NSEC_PER_MSEC)
#define SLEEP_SHARE  128
#define SLEEP_NS_MAX NSEC_PER_MSEC

static struct pool {
	struct gpu_stream *spares;
	unsigned int spare_count;
	unsigned int used_count;
	unsigned int depth;
	struct deferred refill;
	bool refill_is_deferred;
} pools[DEVICES_MAX];

/* It guards the pools, and additions to the list. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpu_stream *all_streams;

/* A long wait comes as many calls with a time limit. Only the first of them should spin. */
static __thread struct {
	const uint64_t *counter;
	uint64_t value;
	uint64_t start_ns;
} timed_out;

/* Hold the lock. */
static void add_spare(struct gpu_stream *stream)
{
	struct pool *pool = &pools[stream->gpu];

	stream->next_spare = pool->spares;
	pool->spares = stream;
	pool->spare_count++;
}

/* For the current GPU, which must be quiesced. */
static int create_streams(void)
{
	struct gpu_stream *streams;
	void *memory;
	int error = cu.host_alloc(&memory, REFILL_COUNT * sizeof(*streams), CU_PIN_MAPPED);

	if (error)
		return error;
	streams = memset(memory, 0, REFILL_COUNT * sizeof(*streams));
	for (struct gpu_stream *stream = streams; stream < streams + REFILL_COUNT; stream++) {
		error = cu.stream_create(&stream->handle, CU_NON_BLOCKING);
		if (error)
			return error;
		pthread_mutex_lock(&lock);
		stream->gpu = gpu_current();
		stream->next = all_streams;
		shared_store(all_streams, stream);
		add_spare(stream);
		pthread_mutex_unlock(&lock);
	}
	return 0;
}

static void refill(struct deferred *work)
{
	create_streams();
	pthread_mutex_lock(&lock);
	container_of(work, struct pool, refill)->refill_is_deferred = false;
	pthread_mutex_unlock(&lock);
}

/* Hold the lock. Streams that share a hardware queue also share its room. */
static void update_depth(struct pool *pool)
{
	static unsigned int connections;

	if (!connections) {
		const char *setting = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
		long count = setting ? strtol(setting, NULL, 10) : 0;

		connections = count > 0 ? MIN(count, DEVICE_QUEUES_MAX) : CONNECTIONS_DEFAULT;
	}
	shared_store(pool->depth,
		     howmany(GPU_QUEUE_DEPTH, howmany(MAX(pool->used_count, 1), connections)));
}

static struct gpu_stream *take_spare(unsigned int gpu, unsigned int to_leave)
{
	struct pool *pool = &pools[gpu];
	struct gpu_stream *stream = NULL;

	pthread_mutex_lock(&lock);
	if (pool->spare_count > to_leave) {
		stream = pool->spares;
		pool->spares = stream->next_spare;
		pool->spare_count--;
		pool->used_count++;
		update_depth(pool);
	}
	if (stream && pool->spare_count < SPARES_LOW && !pool->refill_is_deferred) {
		pool->refill_is_deferred = true;
		defer(&pool->refill, gpu, refill);
	}
	pthread_mutex_unlock(&lock);
	return stream;
}

int stream_get(unsigned int gpu, struct gpu_stream **stream)
{
	int error = 0;

	while (!error && !(*stream = take_spare(gpu, 0))) {
		gpu_quiesce();
		gpu_enter(gpu);
		error = gpu_lost() ?: shared_load(pools[gpu].spares) ? 0 : create_streams();
		gpu_leave();
		gpu_resume();
	}
	return error;
}

struct gpu_stream *stream_try_get(unsigned int gpu)
{
	return take_spare(gpu, SPARES_RESERVED);
}

void stream_put(struct gpu_stream *stream)
{
	struct pool *pool = &pools[stream->gpu];

	/* Never reuse it, as the GPU may still write its counters after a kernel that ran on. */
	if (gpu_lost())
		return;
	shared_store(stream->last_launch, 0);
	shared_store(stream->completed, 0);
	pthread_mutex_lock(&lock);
	add_spare(stream);
	pool->used_count--;
	update_depth(pool);
	pthread_mutex_unlock(&lock);
}

const struct gpu_stream *stream_first(void)
{
	return shared_load(all_streams);
}

unsigned int stream_depth(const struct gpu_stream *stream)
{
	return shared_load(pools[stream->gpu].depth);
}

void stream_check(const struct gpu_stream *stream)
{
	int error;

	gpu_enter(stream->gpu);
	error = cu.stream_query(stream->handle);
	gpu_leave();
	if (error && error != CU_NOT_READY)
		gpu_lose(error);
}

static bool await_counter(const struct gpu_stream *stream, const uint64_t *counter, uint64_t value,
			  uint64_t timeout_ns)
{
	uint64_t called = monotonic_ns();
	bool resumes = timed_out.counter == counter && timed_out.value == value;
	uint64_t start = resumes ? timed_out.start_ns : called;

	timed_out.counter = NULL;
	while (shared_load(*counter) < value) {
		uint64_t now = monotonic_ns();

		if (gpu_lost())
			return false;
		if (now - called >= timeout_ns) {
			timed_out = (typeof(timed_out)){ counter, value, start };
			break;
		}
		if (now - start < SPIN_NS) {
			cpu_relax();
			continue;
		}
		stream_check(stream);
		sleep_briefly(MIN(MIN((now - start) / SLEEP_SHARE, SLEEP_NS_MAX),
				  timeout_ns - (now - called)));
	}
	return true;
}

bool stream_await(const struct gpu_stream *stream, uint64_t seqno, uint64_t timeout_ns)
{
	return await_counter(stream, &stream->completed, seqno, timeout_ns);
}

int stream_add_fence(struct gpu_stream *stream, uint64_t *fence)
{
	int error =
		cu.stream_write(stream->handle, &stream->passed_fence, stream->last_fence + 1, 0);

	if (!error)
		*fence = ++stream->last_fence;
	return error;
}

int stream_await_fence(const struct gpu_stream *stream, uint64_t fence)
{
	return await_counter(stream, &stream->passed_fence, fence, GPU_FOREVER) ? 0 : gpu_lost();
}

int stream_finish(struct gpu_stream *stream)
{
	uint64_t fence;

	return stream_add_fence(stream, &fence) ?: stream_await_fence(stream, fence);
}
