// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The engine's threads and their memory. */
#include <errno.h>
#include <signal.h>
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

/* Each follows a guard. */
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

static size_t engine_size(unsigned int threads)
{
	return sizeof(struct engine) + threads * sizeof(struct engine_thread);
}

static int64_t serve(struct abi_group *group, uint32_t item, uint32_t service, uint64_t a,
		     uint64_t b, uint64_t c)
{
	struct engine_thread *thread = (struct engine_thread *)group;

	switch (service) {
	case ABI_SERVICE_PRINTF:
		return printf_serve(thread, check_device_view(a), (const uint16_t *)b,
				    (const char *)c);
	case ABI_SERVICE_BAD_CALL:
		shared_store(thread->engine->bad_call, 1);
		_longjmp(thread->escape, 1);
	case ABI_SERVICE_CHECK_LOOKUP:
		return (intptr_t)check_lookup(thread, a);
	case ABI_SERVICE_CHECK_ACCESS:
		if (!check_allows(thread, (const struct check_access *)a))
			_longjmp(thread->escape, 1);
		return 0;
	case ABI_SERVICE_STREAM:
		return stream_serve(thread, item, (union stream_value){ .bits = a }, b, c);
	default:
		return -1;
	}
}

static void *thread_main(void *data)
{
	struct engine_thread *thread = data;
	stack_t signal_stack = {
		.ss_sp = area_start(thread, AREA_SIGNAL_STACK),
		.ss_size = SIGNAL_STACK_SIZE,
	};
	stack_t inherited;

	prctl(PR_SET_NAME, "svmdev-engine", 0, 0, 0);
	/* Neither the program's rounding mode nor its decimal comma is the device's. */
	__builtin_ia32_ldmxcsr(ABI_MXCSR);
	uselocale(thread->engine->locale);
	/* A sanitizer gives each thread a signal stack, and later unmaps the one that it finds. */
	sigaltstack(NULL, &inherited);
	if (inherited.ss_flags & SS_DISABLE)
		sigaltstack(&signal_stack, NULL);
	/* Compiled code has no cancellation points. Only text.c is unsafe to cancel. */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	__atomic_fetch_add(&thread->engine->started_threads, 1, __ATOMIC_SEQ_CST);
	futex_wake(&thread->engine->started_threads);

	if (thread->index)
		pool_help(thread);
	else
		dispatch_commands(thread);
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

static int start_thread(struct engine *engine, unsigned int index)
{
	struct engine_thread *thread = &engine->threads[index];
	pthread_attr_t attributes;
	int error = map_areas(thread);

	if (error)
		return error;
	thread->engine = engine;
	thread->index = index;
	thread->stream_areas = area_start(thread, AREA_STREAMS);
	thread->group.local_memory = area_start(thread, AREA_LOCAL);
	thread->group.scratch = area_start(thread, AREA_SCRATCH);
	thread->group.service = serve;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, area_start(thread, AREA_STACK), ABI_STACK_SIZE);
	error = pthread_create(&thread->handle, &attributes, thread_main, thread);
	pthread_attr_destroy(&attributes);
	if (error)
		munmap(thread->memory, ENGINE_THREAD_SPAN);
	return error;
}

/* Ends the threads from @first on, and frees the engine. */
static void join_from(struct engine *engine, unsigned int first, bool cancel)
{
	/* The dispatcher is the last, as helpers read their job from its stack. */
	for (unsigned int i = engine->config.threads; i-- > first;) {
		if (cancel)
			pthread_cancel(engine->threads[i].handle);
		pthread_join(engine->threads[i].handle, NULL);
	}
	for (unsigned int i = first; i < engine->config.threads; i++)
		munmap(engine->threads[i].memory, ENGINE_THREAD_SPAN);
	munmap(engine, engine_size(engine->config.threads));
}

void engine_block_signals(sigset_t *old)
{
	static const int raised[] = { ENGINE_FAULT_SIGNALS };
	sigset_t mask;

	sigfillset(&mask);
	for (size_t i = 0; i < sizeof(raised) / sizeof(raised[0]); i++)
		sigdelset(&mask, raised[i]);
	pthread_sigmask(SIG_SETMASK, &mask, old);
}

struct engine *engine_start(const struct engine_config *config)
{
	struct engine *engine = mmap(NULL, engine_size(config->threads), PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned int started;

	if (engine == MAP_FAILED)
		return NULL;
	engine->config = *config;
	/* Both C libraries return a static object for this one. */
	engine->locale = newlocale(LC_ALL_MASK, "C", NULL);
	engine->output.head = shared_load(config->ring->control.stream_head);
	pthread_mutex_init(&engine->output.lock, NULL);

	/* The dispatcher comes last, so that it finds all its helpers. */
	for (unsigned int i = config->threads; i--;) {
		int error = start_thread(engine, i);

		if (error) {
			pool_close(engine);
			join_from(engine, i + 1, false);
			errno = error;
			return NULL;
		}
	}
	/* The worker shuts its sandbox next, so the threads must be past their set-up. */
	while ((started = shared_load(engine->started_threads)) < config->threads)
		futex_sleep(&engine->started_threads, started, NULL);
	return engine;
}

void engine_join(struct engine *engine)
{
	join_from(engine, 0, false);
}

void engine_cancel(struct engine *engine)
{
	join_from(engine, 0, true);
}

bool engine_is_stack_guard(const struct engine *engine, const void *address)
{
	for (unsigned int i = 0; i < engine->config.threads; i++) {
		if ((uintptr_t)address - (uintptr_t)engine->threads[i].memory < GUARD_SIZE)
			return true;
	}
	return false;
}
