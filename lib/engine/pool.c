// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Shares a job between the dispatcher and its helpers. Each thread starts on its own part, so that
 * repeated launches find their data in the same core's cache, and then takes from the others'.
 */
#include "engine/internal.h"

/* Small enough to even out groups of different cost, large enough to make taking one cheap. */
#define CHUNKS_PER_THREAD 64
#define SOLO_CHUNKS	  8

/* Bridges the gap between two queued launches, and leaves the core to the client otherwise. */
#define HELPER_SPIN_TICKS  10000
#define VISITOR_WAIT_TICKS 5000

/* Returns how many units it ran. */
static uint64_t work(struct engine_thread *thread)
{
	struct engine *engine = thread->engine;
	const struct job *job = engine->pool.job;
	unsigned int threads = engine->config.threads;
	uint64_t chunk = engine->pool.chunk, done = 0;

	for (unsigned int i = 0; i < threads; i++) {
		struct engine_thread *owner = &engine->threads[(thread->index + i) % threads];

		while (__atomic_load_n(&owner->next, __ATOMIC_RELAXED) < owner->end) {
			uint64_t begin = __atomic_fetch_add(&owner->next, chunk, __ATOMIC_RELAXED);
			uint64_t end = MIN(begin + chunk, owner->end);

			if (begin >= end)
				break;
			job->run(thread, job->data, begin, end);
			done += end - begin;
		}
	}
	return done;
}

void pool_ring(struct bell *bell)
{
	__atomic_fetch_add(&bell->epoch, 1, __ATOMIC_SEQ_CST);
	if (shared_load(bell->sleepers))
		futex_wake(&bell->epoch);
}

/* A program that waited for its last launch is probably just about to wait for this one. */
static bool has_visitor(struct pool *pool)
{
	uint64_t end = shared_take(&pool->visited) ? ticks() + VISITOR_WAIT_TICKS : 0;

	while (!shared_load(pool->visitor)) {
		if (ticks() >= end)
			return false;
		__builtin_ia32_pause();
	}
	return true;
}

static void open_job(struct engine *engine, const struct job *job, uint64_t begin)
{
	unsigned int threads = engine->config.threads;
	uint64_t count = job->count - begin, part = count / threads;

	for (unsigned int i = 0; i < threads; i++) {
		__atomic_store_n(&engine->threads[i].next, begin, __ATOMIC_RELAXED);
		begin += part + (i < count % threads);
		engine->threads[i].end = begin;
	}
	engine->pool.job = job;
	engine->pool.chunk = MAX(part / CHUNKS_PER_THREAD, 1);
	shared_store(engine->pool.open, 1);
	pool_ring(&engine->pool.all);
	if (job->large_stack || !has_visitor(&engine->pool))
		pool_ring(&engine->pool.last);
}

/* A helper that wakes too late finds the job shut, and is not waited for. */
static void close_job(struct pool *pool)
{
	uint64_t spin_end = ticks() + SPIN_TICKS;
	uint32_t active;

	shared_store(pool->open, 0);
	while (shared_load(pool->active)) {
		if (ticks() < spin_end) {
			__builtin_ia32_pause();
			continue;
		}
		shared_store(pool->leader_asleep, 1);
		active = shared_load(pool->active);
		if (active)
			futex_sleep(&pool->active, active, NULL);
		shared_store(pool->leader_asleep, 0);
	}
}

/* Returns how many units it ran before its time was up. */
static uint64_t run_solo(struct engine *engine, const struct job *job, uint64_t start)
{
	uint64_t chunk = howmany(job->count, SOLO_CHUNKS), begin = 0;

	do {
		uint64_t end = MIN(begin + chunk, job->count);

		job->run(engine->threads, job->data, begin, end);
		begin = end;
	} while (begin < job->count && ticks() - start < 2UL * SOLO_TICKS);
	return begin;
}

float pool_run(struct engine *engine, const struct job *job, bool solo)
{
	uint64_t start, done = 0, spent;

	if (job->count == 1 || engine->config.threads == 1) {
		job->run(engine->threads, job->data, 0, job->count);
		return 0;
	}
	if (solo) {
		start = ticks();
		done = run_solo(engine, job, start);
		if (done == job->count)
			return (float)(ticks() - start) / (float)done;
	}
	open_job(engine, job, done);
	start = ticks();
	done = work(engine->threads);
	spent = ticks() - start;
	close_job(&engine->pool);
	return done ? (float)spent / (float)done : SOLO_TICKS;
}

static uint32_t wait_for_job(struct bell *bell, uint32_t seen)
{
	uint64_t spin_end = ticks() + HELPER_SPIN_TICKS;
	uint32_t epoch;

	while ((epoch = shared_load(bell->epoch)) == seen) {
		if (ticks() < spin_end) {
			__builtin_ia32_pause();
			continue;
		}
		__atomic_fetch_add(&bell->sleepers, 1, __ATOMIC_SEQ_CST);
		futex_sleep(&bell->epoch, seen, NULL);
		__atomic_fetch_sub(&bell->sleepers, 1, __ATOMIC_SEQ_CST);
	}
	return epoch;
}

static bool suits_visitor(const struct engine *engine, uint64_t seqno)
{
	return !engine->pool.job->large_stack && shared_load(engine->config.ring->started) <= seqno;
}

bool pool_join(struct engine_thread *thread, uint64_t seqno)
{
	struct engine *engine = thread->engine;
	struct pool *pool = &engine->pool;
	bool joined = true;

	__atomic_fetch_add(&pool->active, 1, __ATOMIC_SEQ_CST);
	if (shared_load(pool->open)) {
		joined = (seqno == ANY_JOB || suits_visitor(engine, seqno)) &&
			 !__atomic_exchange_n(&thread->taken, 1, __ATOMIC_ACQUIRE);
		if (joined) {
			work(thread);
			__atomic_store_n(&thread->taken, 0, __ATOMIC_RELEASE);
		}
	}
	if (!__atomic_sub_fetch(&pool->active, 1, __ATOMIC_SEQ_CST) &&
	    shared_load(pool->leader_asleep))
		futex_wake(&pool->active);
	return joined;
}

void pool_help(struct engine_thread *thread)
{
	struct pool *pool = &thread->engine->pool;
	bool is_last = thread->index == thread->engine->config.threads - 1;
	uint32_t epoch = 0;

	for (;;) {
		epoch = wait_for_job(is_last ? &pool->last : &pool->all, epoch);
		if (shared_load(pool->closing))
			return;
		pool_join(thread, ANY_JOB);
	}
}

void pool_close(struct engine *engine)
{
	shared_store(engine->pool.closing, 1);
	pool_ring(&engine->pool.all);
	pool_ring(&engine->pool.last);
}
