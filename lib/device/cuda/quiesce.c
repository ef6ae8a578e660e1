// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "device/cuda/quiesce.h"
#include "device/cuda/stream.h"

#define POLL_NS (NSEC_PER_MSEC / 4)

/* How long new launches are held back at the first try, and by what factor longer at each next. */
#define HOLD_NS	    (100UL * NSEC_PER_MSEC)
#define HOLD_GROWTH 4

static pthread_rwlock_t launches = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static pthread_mutex_t deferred_lock = PTHREAD_MUTEX_INITIALIZER;
static SLIST_HEAD(, deferred) deferred_list;

void launch_lock(void)
{
	pthread_rwlock_rdlock(&launches);
}

bool launch_trylock(void)
{
	return !pthread_rwlock_tryrdlock(&launches);
}

void launch_unlock(void)
{
	pthread_rwlock_unlock(&launches);
}

void defer(struct deferred *work, unsigned int gpu, void (*run)(struct deferred *work))
{
	work->run = run;
	work->gpu = gpu;
	pthread_mutex_lock(&deferred_lock);
	SLIST_INSERT_HEAD(&deferred_list, work, link);
	pthread_mutex_unlock(&deferred_lock);
}

static struct deferred *take_deferred(void)
{
	struct deferred *work;

	pthread_mutex_lock(&deferred_lock);
	work = SLIST_FIRST(&deferred_list);
	if (work)
		SLIST_REMOVE_HEAD(&deferred_list, link);
	pthread_mutex_unlock(&deferred_lock);
	return work;
}

bool deferred_exists(void)
{
	bool exists;

	pthread_mutex_lock(&deferred_lock);
	exists = !SLIST_EMPTY(&deferred_list);
	pthread_mutex_unlock(&deferred_lock);
	return exists;
}

/* A lost GPU frees nothing, as a kernel that could not be stopped may still use its memory. */
static void run_deferred(void)
{
	struct deferred *work;

	while (!gpu_lost() && (work = take_deferred())) {
		gpu_enter(work->gpu);
		work->run(work);
		gpu_leave();
	}
}

/*
 * Waits for the kernels that have been launched so far. Returns false at the deadline. If one of
 * them faults, its context's service thread finds out and sets gpu_lost().
 */
static bool await_kernels(uint64_t deadline_ns)
{
	for (const struct gpu_stream *stream = stream_first(); stream; stream = stream->next) {
		uint64_t last = shared_load(stream->last_launch);

		while (shared_load(stream->completed) < last && !gpu_lost()) {
			/* The stream has gone back to the pool, which restarts its numbers. */
			if (shared_load(stream->last_launch) < last)
				break;
			if (monotonic_ns() >= deadline_ns)
				return false;
			sleep_briefly(POLL_NS);
		}
	}
	return true;
}

static bool hold_launches_until_idle(uint64_t deadline_ns)
{
	const struct timespec deadline = timespec_of(deadline_ns);

	if (pthread_rwlock_clockwrlock(&launches, CLOCK_MONOTONIC, &deadline))
		return false;
	if (await_kernels(deadline_ns))
		return true;
	pthread_rwlock_unlock(&launches);
	return false;
}

/*
 * A busy GPU becomes idle only if new launches are held back. But a running kernel may be waiting
 * for one of those. So first wait for the present kernels while launches go on. Then hold launches
 * back for a limited time, and if the GPU is still busy, let them go and start again.
 */
bool gpu_quiesce_until(uint64_t deadline_ns)
{
	for (uint64_t hold_ns = HOLD_NS; await_kernels(deadline_ns); hold_ns *= HOLD_GROWTH) {
		if (hold_launches_until_idle(MIN(monotonic_ns() + hold_ns, deadline_ns))) {
			run_deferred();
			return true;
		}
		if (monotonic_ns() >= deadline_ns)
			break;
	}
	return false;
}

void gpu_quiesce(void)
{
	gpu_quiesce_until(GPU_FOREVER);
}

void gpu_resume(void)
{
	pthread_rwlock_unlock(&launches);
}

void deferred_try_run(void)
{
	if (!deferred_exists() || !await_kernels(0) || pthread_rwlock_trywrlock(&launches))
		return;
	if (await_kernels(0))
		run_deferred();
	gpu_resume();
}
