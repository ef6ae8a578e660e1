// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * On the host device, a thread of the program that waits for a launch runs some of its work-groups.
 * Such an assistant takes the place of the last helper, which stays asleep. Without this there
 * would be one thread more than there are cores, and each launch would cost two wake-ups, which
 * take as long as a kernel over some megabytes.
 */
#include "engine/internal.h"

/* Enough for a small kernel's variables, spilled registers, printf and signal handlers. */
#define STACK_NEEDED (4 * SMALL_STACK_SIZE)

/* The calling thread's stack. */
static __thread void *stack_bottom;
static __thread size_t stack_size;

/*
 * The thread stays on its own stack, where garbage collectors and signal handlers expect it. So it
 * cannot assist from a small stack, or from a coroutine's.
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

static bool can_be_stopped(void)
{
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	return !sigismember(&blocked, ENGINE_STOP_SIGNAL);
}

/*
 * Gives the calling thread the locale and floating-point mode of an engine's thread while it works.
 */
static bool join_job(struct engine *engine, struct engine_queue *queue, uint64_t seqno)
{
	unsigned int mode = float_mode();
	int cancel_state;
	locale_t locale;
	bool joined;

	if (!has_stack_room() || !can_be_stopped())
		return false;
	shared_store(queue->shared.was_assisted, 1);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	locale = uselocale(engine->locale);
	set_float_mode(FLOAT_MODE_DEFAULT);
	joined = pool_join(&engine->helpers[engine->helper_count - 1], queue, seqno);
	set_float_mode(mode);
	uselocale(locale);
	pthread_setcancelstate(cancel_state, NULL);
	return joined;
}

bool engine_assist(struct engine *engine, unsigned int index, uint64_t seqno)
{
	struct engine_queue *queue = &engine->queues[index];
	uint64_t spin_end = spin_deadline(&queue->ring->client_cpu, &queue->ring->dispatcher_cpu);
	struct shared_job *shared = &queue->shared;
	uint32_t joined = 0, jobs;
	bool completed;

	if (!spin_end || __atomic_exchange_n(&shared->has_assistant, 1, __ATOMIC_SEQ_CST))
		return false;
	while (!(completed = shared_load(queue->control->completed) >= seqno) &&
	       ticks() < spin_end) {
		uint32_t number = shared_load(shared->number);

		if (number == joined || !shared_load(shared->open)) {
			cpu_relax();
			continue;
		}
		if (!join_job(engine, queue, seqno))
			break;
		joined = number;
		spin_end = ticks() + SPIN_TICKS;
	}
	shared_store(shared->has_assistant, 0);

	/*
	 * The last helper was not woken for jobs that opened while we stood by, or it woke and
	 * found its place taken. Wake it if a job is open that we have not worked on.
	 */
	jobs = shared_load(engine->pool.open_jobs);
	if (shared_load(shared->number) == joined)
		jobs &= ~(1U << index);
	if (jobs)
		pool_wake(&engine->pool.last);
	return completed;
}
