// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "base/thread.h"
#include "core/context.h"

/* Work that runs for longer than this is assumed to be blocked. */
#define BLOCKED_NS (200UL * NSEC_PER_MSEC)

static __thread unsigned int depth;

void work_enter(void)
{
	depth++;
}

void work_leave(void)
{
	depth--;
}

bool work_is_running(void)
{
	return depth;
}

void work_pool_init(struct work_pool *pool, struct context *context, const char *name, bool serial)
{
	*pool = (struct work_pool){ context, name, serial,
				    .running_max = serial ? 1 : WORK_THREADS_MAX };
	STAILQ_INIT(&pool->waiting);
	pthread_cond_init(&pool->wakeup, NULL);
	pthread_cond_init(&pool->idle, NULL);
}

/* Returns the slot of the running callback of @event, or NULL. For NULL it finds a free slot. */
static const struct event **find_slot(struct work_pool *pool, const struct event *event)
{
	for (unsigned int i = 0; i < WORK_THREADS_MAX; i++) {
		if (pool->running_events[i] == event)
			return &pool->running_events[i];
	}
	return NULL;
}

static struct work *next_work(struct work_pool *pool)
{
	struct work *work = STAILQ_FIRST(&pool->waiting);

	if (pool->running >= pool->running_max)
		return NULL;
	while (work && work->callback_of && pool->running && find_slot(pool, work->callback_of))
		work = STAILQ_NEXT(work, link);
	return work;
}

static void run(struct work_pool *pool, struct work *work)
{
	const struct event **slot = find_slot(pool, NULL);

	STAILQ_REMOVE(&pool->waiting, work, work, link);
	pool->waiting_count--;
	pool->running++;
	pool->progress_ns = monotonic_ns();
	*slot = work->callback_of;
	pthread_mutex_unlock(&pool->context->lock);
	work_enter();
	work->run(work);
	work_leave();
	pthread_mutex_lock(&pool->context->lock);
	*slot = NULL;
	if (!--pool->running && !pool->waiting_count)
		pthread_cond_broadcast(&pool->idle);
	/* A serial pool goes back to one item at a time, plus those that are still blocked. */
	if (pool->serial)
		pool->running_max = MIN(pool->running_max, pool->running + 1);
}

static void *work_main(void *data)
{
	struct work_pool *pool = data;

	pthread_setname_np(pthread_self(), pool->name);
	pthread_mutex_lock(&pool->context->lock);
	for (;;) {
		struct work *work = next_work(pool);

		if (work)
			run(pool, work);
		else if (!pool->closing)
			pthread_cond_wait(&pool->wakeup, &pool->context->lock);
		else
			break;
	}
	pthread_mutex_unlock(&pool->context->lock);
	return NULL;
}

/* Starts or wakes a thread for waiting work. If none can start, the next tick tries again. */
static void find_thread(struct work_pool *pool)
{
	unsigned int wanted = MIN(pool->running + pool->waiting_count, pool->running_max);

	if (wanted <= pool->running || pool->closing)
		return;
	if (pool->thread_count < wanted &&
	    !thread_start(&pool->threads[pool->thread_count], NULL, work_main, pool))
		pool->thread_count++;
	else
		pthread_cond_signal(&pool->wakeup);
}

void work_post(struct work_pool *pool, struct work *work)
{
	if (!pool->running && !pool->waiting_count)
		pool->progress_ns = monotonic_ns();
	STAILQ_INSERT_TAIL(&pool->waiting, work, link);
	pool->waiting_count++;
	find_thread(pool);
	member_need_ticks(pool->context->members);
}

void work_pool_tick(struct work_pool *pool)
{
	if (pool->serial && pool->waiting_count && monotonic_ns() - pool->progress_ns >= BLOCKED_NS)
		pool->running_max = MIN(pool->running + 1, WORK_THREADS_MAX);
	find_thread(pool);
}

void work_pool_await_idle(struct work_pool *pool)
{
	uint64_t deadline_ns = pool->progress_ns + BLOCKED_NS;

	while ((pool->running || pool->waiting_count) && monotonic_ns() < deadline_ns)
		context_sleep(pool->context, &pool->idle, deadline_ns);
}

void work_pool_close(struct work_pool *pool)
{
	pthread_mutex_lock(&pool->context->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->wakeup);
	pthread_mutex_unlock(&pool->context->lock);
	for (unsigned int i = 0; i < pool->thread_count; i++)
		pthread_join(pool->threads[i], NULL);
	pthread_mutex_lock(&pool->context->lock);
	while (pool->waiting_count)
		run(pool, STAILQ_FIRST(&pool->waiting));
	pthread_mutex_unlock(&pool->context->lock);
	pthread_cond_destroy(&pool->wakeup);
	pthread_cond_destroy(&pool->idle);
}
