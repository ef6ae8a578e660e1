// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating and closing contexts, and their lock. */
#include <stdlib.h>

#include "core/trace/trace.h"

unsigned int fork_count;

static void count_fork(void)
{
	fork_count++;
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

cl_int context_validate_owner(struct context *context)
{
	if (!object_is_inherited(&context->object))
		return CL_SUCCESS;
	return refuse(NULL, CL_INVALID_CONTEXT,
		      "the context was made before fork(): the child needs one of its own");
}

/* Does what was put off under the lock: wakes waiters, and hands cleanups to their pool. */
static void prepare_unlock(struct context *context)
{
	struct work *work;

	if (context->schedule.wake_waiters) {
		context->schedule.wake_waiters = false;
		pthread_cond_broadcast(&context->schedule.wakeup);
	}
	while ((work = STAILQ_FIRST(&context->cleanups))) {
		STAILQ_REMOVE_HEAD(&context->cleanups, link);
		work_post(&context->cleanup_pool, work);
	}
}

void context_unlock(struct context *context)
{
	prepare_unlock(context);
	pthread_mutex_unlock(&context->lock);
}

void context_unlock_and_clean(struct context *context)
{
	struct work *work = STAILQ_FIRST(&context->cleanups), *next;

	if (work && work_is_running())
		work = NULL;
	else if (work)
		STAILQ_INIT(&context->cleanups);
	context_unlock(context);
	for (; work; work = next) {
		next = STAILQ_NEXT(work, link);
		work->run(work);
	}
}

void context_sleep(struct context *context, pthread_cond_t *condition, uint64_t deadline_ns)
{
	const struct timespec deadline = timespec_of(deadline_ns);
	int cancel_state;

	prepare_unlock(context);
	/* A thread that was cancelled here would take the lock with it. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (deadline_ns == UINT64_MAX)
		pthread_cond_wait(condition, &context->lock);
	else
		pthread_cond_clockwait(condition, &context->lock, CLOCK_MONOTONIC, &deadline);
	pthread_setcancelstate(cancel_state, NULL);
}

void context_await_cleanups(struct context *context)
{
	if ((context->cleanup_pool.running || context->cleanup_pool.waiting_count) &&
	    !work_is_running())
		work_pool_await_idle(&context->cleanup_pool);
}

static void destroy_object(struct work *work)
{
	struct object *object = container_of(work, struct object, cleanup);

	object->destroy(object);
}

void context_put(struct context *context, struct object *object)
{
	if (!object_release_is_last(object))
		return;
	object->cleanup = (struct work){ .run = destroy_object };
	STAILQ_INSERT_TAIL(&context->cleanups, &object->cleanup, link);
}

void context_free(struct context *context)
{
	context->checker->close(context);
	destructors_run(&context->destructors, context);
	schedule_fini(&context->schedule);
	for_each_member(member, context)
		device_release(member->device);
	pthread_mutex_destroy(&context->lock);
	free(context->streams);
	free(context->properties);
	free(context);
}

void context_kick(struct context *context)
{
	for_each_member(member, context) {
		if (member->opened)
			context->ops->kick(member->opened);
	}
}

static void close_and_free(struct context *context, bool may_wait)
{
	pthread_mutex_lock(&context->lock);
	context->closing = true;
	context->service_frees = !may_wait;
	context_kick(context);
	pthread_mutex_unlock(&context->lock);
	if (!may_wait)
		return;
	if (context->members->opened)
		pthread_join(context->members->service_thread, NULL);
	context_free(context);
}

static void context_destroy(struct object *object)
{
	struct context *context = container_of(object, struct context, object);

	context->checker->release(context);
	/*
	 * Closing joins the context's own threads. If this is one of them, it must not wait for
	 * that, and the first service thread frees the context instead.
	 */
	close_and_free(context, !work_is_running());
}

struct member *context_member(struct context *context, const void *device)
{
	for_each_member(member, context) {
		if (member->device == device)
			return member;
	}
	return NULL;
}

static cl_int add_member(struct context *context, struct platform_device *device)
{
	struct member *member = &context->members[context->member_count];
	struct device *common = &context->common;
	cl_int error = device_start(device);

	if (error || context_member(context, device))
		return error;
	if (context->member_count == CONTEXT_MEMBERS_MAX)
		return refuse(NULL, CL_OUT_OF_RESOURCES, "a context can have at most %d devices",
			      CONTEXT_MEMBERS_MAX);
	*member = (struct member){ context, context->member_count++, device };
	device_retain(device);
	if (!member->index) {
		*common = device->info;
		context->only_device = &device->info;
	}
	if (!members_share_device(member, context->members))
		context->only_device = NULL;
	common->svm &= device->info.svm;
	common->memory_size = MIN(common->memory_size, device->info.memory_size);
	return CL_SUCCESS;
}

static void context_init(struct context *context, struct platform *platform)
{
	object_init(&context->object, OBJECT_CONTEXT, context_destroy);
	context->platform = platform;
	context->ops = platform->ops;
	pthread_mutex_init(&context->lock, NULL);
	context->checker = platform->checker;
	STAILQ_INIT(&context->cleanups);
	work_pool_init(&context->callbacks, context, "svmdev-callback", true);
	work_pool_init(&context->cleanup_pool, context, "svmdev-cleanup", true);
	work_pool_init(&context->host_commands, context, "svmdev-host", false);
	output_init(&context->output);
}

cl_int context_create(struct platform_device *const *devices, unsigned int count,
		      struct context **result)
{
	struct context *context = calloc(1, sizeof(*context) + MIN(count, CONTEXT_MEMBERS_MAX) *
								       sizeof(struct member));
	cl_int error = CL_SUCCESS;

	if (!context)
		return refuse_no_memory(NULL);
	context_init(context, devices[0]->platform);
	for (unsigned int i = 0; !error && i < count; i++)
		error = add_member(context, devices[i]);
	schedule_init(context);
	error = error ?: context->checker->open(context);
	for_each_member(member, context)
		error = error ?: service_start(member);
	if (error) {
		close_and_free(context, true);
		return error;
	}
	trace_context(context);
	*result = context;
	return CL_SUCCESS;
}

void context_set_notify(struct context *context, notify_fn *notify, void *data)
{
	pthread_mutex_lock(&context->lock);
	context->notify = notify;
	context->notify_data = data;
	pthread_mutex_unlock(&context->lock);
}

cl_int context_add_destructor(struct context *context, struct destructor_list *list,
			      void (*call)(void *object, void *data), void *data)
{
	struct destructor *callback = malloc(sizeof(*callback));

	if (!callback)
		return refuse_no_memory(context);
	callback->call = call;
	callback->data = data;
	pthread_mutex_lock(&context->lock);
	SLIST_INSERT_HEAD(list, callback, link);
	pthread_mutex_unlock(&context->lock);
	return CL_SUCCESS;
}

void destructors_run(struct destructor_list *list, void *object)
{
	struct destructor *callback;

	while ((callback = SLIST_FIRST(list))) {
		SLIST_REMOVE_HEAD(list, link);
		work_enter();
		callback->call(object, callback->data);
		work_leave();
		free(callback);
	}
}

cl_int context_attach(struct context *context, void *start, size_t size, void **alias)
{
	char why[DEVICE_MESSAGE_SIZE];

	if (!context->ops->attach ||
	    context->ops->attach(context->members->opened, start, size, alias, why))
		return CL_SUCCESS;
	return refuse(context, CL_MEM_OBJECT_ALLOCATION_FAILURE,
		      "the device cannot use the %zu bytes at %p: %s", size, start, why);
}

void context_detach(struct context *context, void *start, size_t size)
{
	if (context->ops->detach)
		context->ops->detach(context->members->opened, start, size);
}
