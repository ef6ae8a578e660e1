// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The engine's threads and their memory. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "engine/internal.h"

#define GUARD_SIZE	  (1UL << 20)
#define SIGNAL_STACK_SIZE (64UL << 10)

enum area {
	AREA_STACK,
	AREA_SIGNAL_STACK,
	AREA_LOCAL,
	AREA_SCRATCH,
	AREA_STREAMS,
	AREAS
};

/* An inaccessible gap of GUARD_SIZE lies before each. */
static const size_t area_sizes[AREAS] = {
	[AREA_STACK] = ABI_STACK_SIZE,
	[AREA_SIGNAL_STACK] = SIGNAL_STACK_SIZE,
	[AREA_LOCAL] = ABI_LOCAL_SIZE_MAX,
	[AREA_SCRATCH] = ABI_SCRATCH_SIZE_MAX,
	[AREA_STREAMS] = ENGINE_STREAMS * STREAM_AREA_SIZE,
};

static char *area_start(const struct engine_thread *thread, enum area area)
{
	char *start = thread->memory + GUARD_SIZE;

	for (int i = 0; i < area; i++)
		start += area_sizes[i] + GUARD_SIZE;
	return start;
}

static size_t engine_size(unsigned int cores)
{
	return sizeof(struct engine) + (cores - 1) * sizeof(struct engine_thread);
}

static void set_up_thread(struct engine_thread *thread)
{
	stack_t signal_stack = {
		.ss_sp = area_start(thread, AREA_SIGNAL_STACK),
		.ss_size = SIGNAL_STACK_SIZE,
	};
	stack_t inherited;

	prctl(PR_SET_NAME, "svmdev-engine", 0, 0, 0);
	/* Neither the program's rounding mode nor its decimal comma is the device's. */
	set_float_mode(FLOAT_MODE_DEFAULT);
	uselocale(thread->engine->locale);
	/* Keep a sanitizer's signal stack. It unmaps whichever one the thread has when it exits. */
	sigaltstack(NULL, &inherited);
	if (inherited.ss_flags & SS_DISABLE)
		sigaltstack(&signal_stack, NULL);
}

static void *helper_main(void *data)
{
	set_up_thread(data);
	pool_help(data);
	return NULL;
}

static void *dispatcher_main(void *data)
{
	struct engine_thread *thread = data;

	set_up_thread(thread);
	current_thread = thread;
	shared_store(thread->tid, gettid());
	dispatch_commands(thread->queue);
	return NULL;
}

static int map_areas(struct engine_thread *thread)
{
	/* MAP_STACK keeps huge pages away from memory that is mostly never touched. */
	thread->memory = mmap(NULL, ENGINE_THREAD_SPAN, PROT_NONE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (thread->memory == MAP_FAILED)
		return errno;
	for (int area = 0; area < AREAS; area++) {
		if (mprotect(area_start(thread, area), area_sizes[area], PROT_READ | PROT_WRITE)) {
			munmap(thread->memory, ENGINE_THREAD_SPAN);
			return ENOMEM;
		}
	}
	return 0;
}

static int start_thread(struct engine *engine, struct engine_thread *thread,
			void *(*run)(void *data))
{
	pthread_attr_t attributes;
	int error = map_areas(thread);

	if (error)
		return error;
	thread->engine = engine;
	thread->stream_areas = area_start(thread, AREA_STREAMS);
	thread->group.local_memory = area_start(thread, AREA_LOCAL);
	thread->group.scratch = area_start(thread, AREA_SCRATCH);
	thread->group.service = service_call;
	thread->group.monitor = monitor_serve;
	thread->group.monitor_lanes = monitor_serve_lanes;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, area_start(thread, AREA_STACK), ABI_STACK_SIZE);
	error = engine->config.port->start_thread(&thread->handle, &attributes, run, thread);
	pthread_attr_destroy(&attributes);
	if (error)
		munmap(thread->memory, ENGINE_THREAD_SPAN);
	return error;
}

static int start_helpers(struct engine *engine)
{
	while (engine->helper_count < engine->config.cores - 1) {
		struct engine_thread *helper = &engine->helpers[engine->helper_count];
		int error;

		helper->part = engine->helper_count + 1;
		error = start_thread(engine, helper, helper_main);
		if (error)
			return error;
		engine->helper_count++;
	}
	return 0;
}

static int open_queues(struct engine *engine)
{
	struct ring *ring = engine->config.ring;

	while (engine->queue_count < MIN(shared_load(ring->queues_wanted), RING_QUEUES)) {
		struct engine_queue *queue = &engine->queues[engine->queue_count];
		int error;

		queue->index = engine->queue_count;
		queue->control = ring_control(ring, queue->index);
		queue->ring = &ring->queues[queue->index];
		queue->dispatcher.queue = queue;
		error = start_thread(engine, &queue->dispatcher, dispatcher_main);
		if (error)
			return error;
		shared_store(ring->queues_open, ++engine->queue_count);
	}
	return 0;
}

void engine_serve_requests(struct engine *engine)
{
	struct engine_port *port = engine->config.port;
	unsigned int were_open = engine->queue_count;

	/* If a thread cannot start, the client makes do with fewer queues, and asks again. */
	open_queues(engine);
	if (engine->queue_count != were_open)
		port->signal(port, 0, DRM_SVMDEV_SIGNAL_ATTENTION);
	for (unsigned int i = 0; i < engine->queue_count; i++) {
		struct engine_queue *queue = &engine->queues[i];

		if (shared_load(queue->ring->stop) > shared_load(queue->control->completed))
			interrupt_queue(queue);
	}
}

struct engine *engine_start(const struct engine_config *config)
{
	struct engine *engine = mmap(NULL, engine_size(config->cores), PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int error;

	if (engine == MAP_FAILED)
		return NULL;
	engine->config = *config;
	engine->pid = getpid();
	/* glibc and musl both return a static object for the C locale, so it is never freed. */
	engine->locale = newlocale(LC_ALL_MASK, "C", NULL);
	engine->output.head = shared_load(ring_common(config->ring)->stream_head);
	pthread_mutex_init(&engine->output.lock, NULL);
	pthread_mutex_init(&engine->pool.order_lock, NULL);

	error = start_helpers(engine) ?: open_queues(engine);
	if (!error || engine->queue_count)
		return engine;
	engine_join(engine);
	errno = error;
	return NULL;
}

static void join_thread(struct engine_thread *thread)
{
	pthread_join(thread->handle, NULL);
	munmap(thread->memory, ENGINE_THREAD_SPAN);
}

void engine_join(struct engine *engine)
{
	for (unsigned int i = 0; i < engine->queue_count; i++) {
		join_thread(&engine->queues[i].dispatcher);
		monitor_free(&engine->queues[i]);
	}
	pool_close(engine);
	for (unsigned int i = 0; i < engine->helper_count; i++)
		join_thread(&engine->helpers[i]);
	munmap(engine, engine_size(engine->config.cores));
}

bool engine_is_stack_guard(const void *address)
{
	return current_thread &&
	       (uintptr_t)address - (uintptr_t)current_thread->memory < GUARD_SIZE;
}
