// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The life of a context's checker, and its table of hooks. */
#include <stdlib.h>

#include "checker/checker.h"
#include "core/queue/queue.h"

_Static_assert(LAUNCH_SLOTS >= CONTEXT_MEMBERS_MAX, "each device needs a slot");

pthread_mutex_t check_lock = PTHREAD_MUTEX_INITIALIZER;

static LIST_HEAD(, checker) checkers;
static uint64_t checkers_made;

static void lock_for_fork(void)
{
	pthread_mutex_lock(&check_lock);
}

static void unlock_in_parent(void)
{
	pthread_mutex_unlock(&check_lock);
}

static void unlock_in_child(void)
{
	LIST_INIT(&checkers);
	heap_forget();
	pthread_mutex_unlock(&check_lock);
}

static void watch_forks(void)
{
	pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
}

static cl_int check_open(struct context *context)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct checker *checker = calloc(1, sizeof(*checker));
	bool opened;

	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&check_lock);
	opened = checker && heap_start() && history_open(checker);
	if (opened) {
		checker->context = context;
		checker->number = ++checkers_made;
		TAILQ_INIT(&checker->live);
		LIST_INSERT_HEAD(&checkers, checker, link);
		context->checker_state = checker;
	}
	pthread_mutex_unlock(&check_lock);
	if (opened)
		return CL_SUCCESS;
	free(checker);
	return refuse_no_memory(NULL);
}

static void check_close(struct context *context)
{
	if (!context->checker_state)
		return;
	pthread_mutex_lock(&check_lock);
	LIST_REMOVE(context->checker_state, link);
	pthread_mutex_unlock(&check_lock);
	history_close(context->checker_state);
	free(context->checker_state->reported);
	free(context->checker_state->registered);
	free(context->checker_state);
}

static bool retain_unless_released(struct context *context)
{
	unsigned int refs = context->object.refs;

	while (refs && !atomic_compare_exchange_weak(&context->object.refs, &refs, refs + 1))
		;
	return refs;
}

/* Finds a context by its checker's number or by its platform. Pass 0 or NULL for the other. */
static struct context *find_context(uint64_t number, const struct platform *platform)
{
	struct checker *checker;

	pthread_mutex_lock(&check_lock);
	LIST_FOREACH(checker, &checkers, link) {
		if ((checker->number == number || checker->context->platform == platform) &&
		    retain_unless_released(checker->context))
			break;
	}
	pthread_mutex_unlock(&check_lock);
	return checker ? checker->context : NULL;
}

struct context *check_find_context(uint64_t number)
{
	return find_context(number, NULL);
}

struct context *check_find_platform_context(const struct platform *platform)
{
	return find_context(0, platform);
}

/*
 * The resources of an ended command keep the context alive until the cleanup pool has freed them.
 * If the program released the context before that, it could exit before its leaks were reported.
 */
static void await_cleanups(struct context *context)
{
	if (object_is_inherited(&context->object))
		return;
	pthread_mutex_lock(&context->lock);
	context_await_cleanups(context);
	pthread_mutex_unlock(&context->lock);
}

static void check_observe(const struct queue *queue, uint64_t ticket)
{
	struct checker *checker = queue->context->checker_state;

	raise_to(&checker->observed, ticket);
	raise_to(&checker->observed_in[queue_slot(queue)], ticket);
	history_observe(checker, queue, ticket);
	await_cleanups(queue->context);
}

const struct checker_ops full_checker = {
	.target_suffix = BINARY_TARGET_CHECKED,
	.forbids_chaining = true,
	.launches_max = LAUNCH_SLOTS,
	.open = check_open,
	.release = check_release,
	.close = check_close,
	.capture = check_capture,
	.alloc = check_alloc,
	.mark_usm = check_mark_usm,
	.free = check_free,
	.recycle = check_recycle,
	.add_range = check_register,
	.remove_range = check_unregister,
	.owns = check_owns,
	.refuse_free = check_refuse_free,
	.refuse_range = check_refuse_range,
	.attach = check_attach,
	.joined = history_add,
	.enqueued = check_enqueued,
	.start = check_start,
	.end = check_end,
	.report = check_report,
	.discard = check_discard,
	.observe = check_observe,
	.warn = check_warn,
	.warn_of_query = check_warn_of_query,
	.warn_of_build = check_warn_of_build,
};
