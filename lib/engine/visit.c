// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A thread of the program that waits for a launch stands in for the last helper, which stays
 * asleep. Otherwise there is one thread more than there are cores, and each launch costs two
 * wake-ups, which take as long as a kernel over some megabytes.
 */
#include "engine/internal.h"

/* A small kernel's variables, with ample room for spilled registers, printf and signal handlers. */
#define STACK_NEEDED (4 * SMALL_STACK_SIZE)

/* The calling thread's stack. */
static __thread void *stack_bottom;
static __thread size_t stack_size;

/*
 * The thread stays on its own stack, where garbage collectors and signal handlers expect it. A
 * small stack, or a coroutine's, keeps it from visiting.
 */
static bool has_stack_room(void)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	pthread_attr_t attributes;

	if (!stack_size && !pthread_getattr_np(pthread_self(), &attributes)) {
		pthread_attr_getstack(&attributes, &stack_bottom, &stack_size);
		pthread_attr_destroy(&attributes);
	}
	return here - (uintptr_t)stack_bottom >= STACK_NEEDED &&
	       here - (uintptr_t)stack_bottom < stack_size;
}

/* Takes on the state of an engine's thread for as long as it works. */
static bool stand_in(struct engine *engine, uint64_t seqno)
{
	unsigned int mxcsr = __builtin_ia32_stmxcsr();
	int cancel_state;
	locale_t locale;
	bool joined;

	if (!has_stack_room())
		return false;
	shared_store(engine->pool.visited, 1);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	locale = uselocale(engine->locale);
	__builtin_ia32_ldmxcsr(ABI_MXCSR);
	joined = pool_join(&engine->threads[engine->config.threads - 1], seqno);
	__builtin_ia32_ldmxcsr(mxcsr);
	uselocale(locale);
	pthread_setcancelstate(cancel_state, NULL);
	return joined;
}

bool engine_visit(struct engine *engine, uint64_t seqno)
{
	struct ring *ring = engine->config.ring;
	uint64_t spin_end = spin_deadline(&ring->client_cpu, &ring->dispatcher_cpu);
	struct pool *pool = &engine->pool;
	uint32_t joined = 0;
	bool completed;

	if (!spin_end || __atomic_exchange_n(&pool->visitor, 1, __ATOMIC_SEQ_CST))
		return false;
	while (!(completed = shared_load(ring->control.completed) >= seqno) && ticks() < spin_end) {
		uint32_t epoch = shared_load(pool->all.epoch);

		if (epoch == joined || !shared_load(pool->open)) {
			__builtin_ia32_pause();
			continue;
		}
		if (!stand_in(engine, seqno))
			break;
		joined = epoch;
		spin_end = ticks() + SPIN_TICKS;
	}
	shared_store(pool->visitor, 0);
	/* The dispatcher may have counted on us for a job that we leave. */
	if (shared_load(pool->open) && shared_load(pool->all.epoch) != joined)
		pool_ring(&pool->last);
	return completed;
}
