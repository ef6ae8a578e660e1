// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Shares a job between its dispatcher and the helpers. Each thread starts on its own part, so that
 * repeated launches find their data in the same core's cache, and then takes from the others'.
 */
#include "engine/internal.h"

/* Small enough to even out groups of different cost, large enough to make taking one cheap. */
#define CHUNKS_PER_THREAD 64
#define SOLO_CHUNKS	  8

/* A helper spins for long enough to catch the next queued launch, and then frees its core. */
#define HELPER_SPIN_TICKS 10000
/* How long a dispatcher waits for an assistant that it expects, before it wakes the last helper. */
#define ASSISTANT_WAIT_TICKS 5000

/* The chunks that the dispatcher runs in each stretch that it times for contention. */
#define STRETCH_CHUNKS 2

/*
 * Held helpers go back to work if the dispatcher begins no chunk for this long. Its work-group may
 * be waiting for one that has not started.
 */
#define HOLD_NS 20000000

struct stretch {
	uint64_t start; /* in ticks */
	uint64_t units_taken; /* before it */
	unsigned int chunks;
};

static uint64_t units_taken(const struct engine_queue *queue)
{
	const struct job_part *parts = queue->shared.parts;
	uint64_t taken = queue->shared.job->count;

	for (unsigned int i = 0; i < queue->dispatcher.engine->config.cores; i++)
		taken -= parts[i].end - MIN(shared_load(parts[i].next), parts[i].end);
	return taken;
}

static void hold_helpers(struct shared_job *shared, bool hold)
{
	if (__atomic_exchange_n(&shared->holds_helpers, hold, __ATOMIC_SEQ_CST) && !hold)
		futex_wake(&shared->holds_helpers);
}

static void wait_while_held(struct engine_queue *queue)
{
	const struct timespec timeout = timespec_of(HOLD_NS);
	struct shared_job *shared = &queue->shared;

	while (shared_load(shared->holds_helpers)) {
		uint64_t taken = units_taken(queue), end = monotonic_ns() + HOLD_NS;

		futex_sleep(&shared->holds_helpers, true, &timeout);
		if (monotonic_ns() >= end && units_taken(queue) == taken)
			hold_helpers(shared, false);
	}
}

/* The dispatcher calls it after each chunk. */
static void time_stretch(struct engine_queue *queue, struct stretch *stretch)
{
	const struct job *job = queue->shared.job;
	uint64_t taken;
	float items;

	if (job->contention->holds_helpers && !shared_load(queue->shared.holds_helpers))
		job->contention->needs_helpers = true;
	if (++stretch->chunks < STRETCH_CHUNKS)
		return;
	taken = units_taken(queue);
	items = (float)(taken - stretch->units_taken) * job->items_per_unit;
	contention_record(job->contention, (float)(ticks() - stretch->start) / items);
	hold_helpers(&queue->shared, job->contention->holds_helpers);
	*stretch = (struct stretch){ ticks(), taken };
}

/* Takes units until there are none left, and returns how many it ran. */
static uint64_t work(struct engine_thread *thread, struct engine_queue *queue)
{
	struct shared_job *shared = &queue->shared;
	unsigned int cores = thread->engine->config.cores;
	uint64_t chunk = shared->chunk, done = 0;
	bool is_timer = shared->job->contention && thread == &queue->dispatcher;
	struct stretch stretch = { is_timer ? ticks() : 0 };

	for (unsigned int i = 0; i < cores; i++) {
		struct job_part *part = &shared->parts[(thread->part + i) % cores];

		while (__atomic_load_n(&part->next, __ATOMIC_RELAXED) < part->end) {
			uint64_t begin, end;

			if (shared->job->contention && !is_timer)
				wait_while_held(queue);
			begin = __atomic_fetch_add(&part->next, chunk, __ATOMIC_RELAXED);
			end = MIN(begin + chunk, part->end);
			if (begin >= end)
				break;
			run_units(thread, shared->job, begin, end);
			done += end - begin;
			if (is_timer)
				time_stretch(queue, &stretch);
		}
	}
	if (is_timer)
		hold_helpers(shared, false);
	return done;
}

void pool_wake(struct wakeup *wakeup)
{
	__atomic_fetch_add(&wakeup->epoch, 1, __ATOMIC_SEQ_CST);
	if (shared_load(wakeup->sleepers))
		futex_wake(&wakeup->epoch);
}

/* A program that waited for its last launch is probably just about to wait for this one. */
static bool has_assistant(struct shared_job *shared)
{
	uint64_t end = shared_take(&shared->was_assisted) ? ticks() + ASSISTANT_WAIT_TICKS : 0;

	while (!shared_load(shared->has_assistant)) {
		if (ticks() >= end)
			return false;
		cpu_relax();
	}
	return true;
}

static void open_job(struct engine_queue *queue, const struct job *job, uint64_t begin)
{
	struct engine *engine = queue->dispatcher.engine;
	struct shared_job *shared = &queue->shared;
	unsigned int cores = engine->config.cores;
	uint64_t count = job->count - begin, part = count / cores;

	for (unsigned int i = 0; i < cores; i++) {
		__atomic_store_n(&shared->parts[i].next, begin, __ATOMIC_RELAXED);
		begin += part + (i < count % cores);
		shared->parts[i].end = begin;
	}
	shared->job = job;
	__atomic_store_n(&shared->holds_helpers, !!job->contention, __ATOMIC_RELAXED);
	shared->chunk = MAX(part / CHUNKS_PER_THREAD, 1);
	__atomic_store_n(&shared->number, shared->number + 1, __ATOMIC_RELAXED);
	happens_before(&shared->open);
	shared_store(shared->open, 1);
	if (job->concurrent) {
		pthread_mutex_lock(&engine->pool.order_lock);
		shared_store(shared->ticket, ++engine->pool.tickets);
		__atomic_fetch_or(&engine->pool.concurrent_jobs, 1U << queue->index,
				  __ATOMIC_SEQ_CST);
		pthread_mutex_unlock(&engine->pool.order_lock);
	}
	__atomic_fetch_or(&engine->pool.open_jobs, 1U << queue->index, __ATOMIC_SEQ_CST);
	pool_wake(&engine->pool.others);
	if (job->large_stack || !has_assistant(shared))
		pool_wake(&engine->pool.last);
}

/* A helper that wakes too late finds the job closed, and is not waited for. */
static void close_job(struct engine_queue *queue)
{
	struct pool *pool = &queue->dispatcher.engine->pool;
	struct shared_job *shared = &queue->shared;
	uint64_t spin_end = ticks() + SPIN_TICKS;
	uint32_t joined;

	__atomic_fetch_and(&pool->open_jobs, ~(1U << queue->index), __ATOMIC_SEQ_CST);
	if (shared->job->concurrent)
		__atomic_fetch_and(&pool->concurrent_jobs, ~(1U << queue->index), __ATOMIC_SEQ_CST);
	shared_store(shared->open, 0);
	while (shared_load(shared->joined)) {
		if (ticks() < spin_end) {
			cpu_relax();
			continue;
		}
		shared_store(shared->dispatcher_asleep, 1);
		joined = shared_load(shared->joined);
		if (joined)
			futex_sleep(&shared->joined, joined, NULL);
		shared_store(shared->dispatcher_asleep, 0);
	}
	happens_after(&shared->joined);
}

/* Returns how many units it ran before its time was up. */
static uint64_t run_solo(struct engine_queue *queue, const struct job *job, uint64_t start)
{
	uint64_t chunk = howmany(job->count, SOLO_CHUNKS), begin = 0;

	do {
		uint64_t end = MIN(begin + chunk, job->count);

		run_units(&queue->dispatcher, job, begin, end);
		begin = end;
	} while (begin < job->count && ticks() - start < 2UL * SOLO_TICKS);
	return begin;
}

float pool_run(struct engine_queue *queue, const struct job *job, bool solo)
{
	uint64_t start, done = 0, spent;

	if (job->count == 1 || queue->dispatcher.engine->config.cores == 1) {
		run_units(&queue->dispatcher, job, 0, job->count);
		return 0;
	}
	if (solo) {
		start = ticks();
		done = run_solo(queue, job, start);
		if (done == job->count)
			return (float)(ticks() - start) / (float)done;
	}
	open_job(queue, job, done);
	start = ticks();
	done = work(&queue->dispatcher, queue);
	spent = ticks() - start;
	close_job(queue);
	return done ? (float)spent / (float)done : SOLO_TICKS;
}

static uint32_t wait_for_job(struct wakeup *wakeup, uint32_t seen)
{
	uint64_t spin_end = ticks() + HELPER_SPIN_TICKS;
	uint32_t epoch;

	while ((epoch = shared_load(wakeup->epoch)) == seen) {
		if (ticks() < spin_end) {
			cpu_relax();
			continue;
		}
		__atomic_fetch_add(&wakeup->sleepers, 1, __ATOMIC_SEQ_CST);
		futex_sleep(&wakeup->epoch, seen, NULL);
		__atomic_fetch_sub(&wakeup->sleepers, 1, __ATOMIC_SEQ_CST);
	}
	return epoch;
}

/* The helper's memory serves one thread at a time: its own, or an assistant. */
static bool work_as(struct engine_thread *helper, struct engine_queue *queue)
{
	static __thread pid_t own_tid;
	static __thread pid_t own_pid; /* the id above is stale after a fork() */

	if (__atomic_exchange_n(&helper->taken, 1, __ATOMIC_SEQ_CST))
		return false;
	if (own_pid != helper->engine->pid) {
		own_pid = helper->engine->pid;
		own_tid = gettid();
	}
	current_thread = helper;
	__atomic_store_n(&helper->tid, own_tid, __ATOMIC_RELAXED);
	shared_store(helper->queue, queue);
	happens_after(&helper->taken);
	happens_after(&queue->shared.open);
	work(helper, queue);
	happens_before(&queue->shared.joined);
	happens_before(&helper->taken);
	__atomic_store_n(&helper->queue, NULL, __ATOMIC_RELAXED);
	current_thread = NULL;
	shared_store(helper->taken, 0);
	return true;
}

/* An assistant must not take the last helper's place from an older job that needs every thread. */
static bool suits_assistant(struct engine_queue *queue, uint64_t seqno)
{
	uint32_t concurrent = shared_load(queue->dispatcher.engine->pool.concurrent_jobs);

	return !queue->shared.job->large_stack && queue->seqno <= seqno &&
	       !(concurrent & ~(1U << queue->index));
}

bool pool_join(struct engine_thread *helper, struct engine_queue *queue, uint64_t seqno)
{
	struct shared_job *shared = &queue->shared;
	bool joined = true;

	__atomic_fetch_add(&shared->joined, 1, __ATOMIC_SEQ_CST);
	if (shared_load(shared->open))
		joined = (seqno == ANY_JOB || suits_assistant(queue, seqno)) &&
			 work_as(helper, queue);
	if (!__atomic_sub_fetch(&shared->joined, 1, __ATOMIC_SEQ_CST) &&
	    shared_load(shared->dispatcher_asleep))
		futex_wake(&shared->joined);
	return joined;
}

/*
 * Every helper takes the concurrent jobs in the order in which they opened. If the helpers were
 * split between two, neither might have enough threads to end.
 */
static void join_concurrent_jobs(struct engine_thread *helper)
{
	struct engine *engine = helper->engine;
	uint64_t last = 0;

	for (;;) {
		uint32_t jobs = shared_load(engine->pool.concurrent_jobs);
		struct engine_queue *oldest = NULL;
		uint64_t lowest = UINT64_MAX;

		for (; jobs; jobs &= jobs - 1) {
			struct engine_queue *queue = &engine->queues[__builtin_ctz(jobs)];
			uint64_t ticket = shared_load(queue->shared.ticket);

			if (ticket > last && ticket < lowest) {
				oldest = queue;
				lowest = ticket;
			}
		}
		if (!oldest)
			return;
		pool_join(helper, oldest, ANY_JOB);
		last = lowest;
	}
}

/* Each helper starts at a different open job, so that the helpers spread evenly over them. */
static void join_other_jobs(struct engine_thread *helper)
{
	struct engine *engine = helper->engine;
	uint32_t jobs = shared_load(engine->pool.open_jobs), later;

	jobs &= ~shared_load(engine->pool.concurrent_jobs);
	later = jobs;
	if (!jobs)
		return;
	for (unsigned int skip = helper->part % __builtin_popcount(jobs); skip; skip--)
		later &= later - 1;
	for (uint32_t rest = later; rest; rest &= rest - 1)
		pool_join(helper, &engine->queues[__builtin_ctz(rest)], ANY_JOB);
	for (uint32_t rest = jobs & ~later; rest; rest &= rest - 1)
		pool_join(helper, &engine->queues[__builtin_ctz(rest)], ANY_JOB);
}

void pool_help(struct engine_thread *helper)
{
	struct pool *pool = &helper->engine->pool;
	bool is_last = helper->part == helper->engine->config.cores - 1;
	uint32_t epoch = 0;

	for (;;) {
		epoch = wait_for_job(is_last ? &pool->last : &pool->others, epoch);
		if (shared_load(pool->closing))
			return;
		join_concurrent_jobs(helper);
		join_other_jobs(helper);
	}
}

void pool_close(struct engine *engine)
{
	shared_store(engine->pool.closing, 1);
	pool_wake(&engine->pool.others);
	pool_wake(&engine->pool.last);
}
