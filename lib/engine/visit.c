// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A thread of the program that waits for a launch stands in for the last helper, which stays
 * asleep. Otherwise there is one thread more than there are cores, and each launch costs two
 * wake-ups, which take as long as a kernel over some megabytes.
 */
#include <sys/mman.h>

#include "engine/internal.h"

/* Calls pool_join() on another stack, as the program's own may be too small for a kernel. */
bool join_on_stack(struct engine_thread *thread, uint64_t seqno, char *stack_top);
__asm__(".pushsection .text\n"
	".type join_on_stack, @function\n"
	"join_on_stack:\n"
	".cfi_startproc\n"
	"push %rbp\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset %rbp, -16\n"
	"mov %rsp, %rbp\n"
	".cfi_def_cfa_register %rbp\n"
	"mov %rdx, %rsp\n"
	"call pool_join@PLT\n"
	"leave\n"
	".cfi_def_cfa %rsp, 8\n"
	"ret\n"
	".cfi_endproc\n"
	".popsection");

static bool has_stack(struct pool *pool)
{
	char *stack;

	if (pool->visitor_stack)
		return true;
	stack = mmap(NULL, GUARD_SIZE + ABI_STACK_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (stack == MAP_FAILED)
		return false;
	mprotect(stack, GUARD_SIZE, PROT_NONE);
	pool->visitor_stack = stack;
	return true;
}

/* Takes on the state of an engine's thread for as long as it works. */
static bool stand_in(struct engine *engine, uint64_t seqno)
{
	unsigned int mxcsr = __builtin_ia32_stmxcsr();
	int cancel_state;
	locale_t locale;
	bool joined;

	if (!has_stack(&engine->pool))
		return false;
	shared_store(engine->pool.visited, 1);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	locale = uselocale(engine->locale);
	__builtin_ia32_ldmxcsr(MXCSR_DEFAULT);
	joined = join_on_stack(&engine->threads[engine->config.threads - 1], seqno,
			       engine->pool.visitor_stack + GUARD_SIZE + ABI_STACK_SIZE);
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
	if (shared_load(pool->open) &&
	    (shared_load(pool->all.epoch) != joined || shared_load(ring->started) > seqno))
		pool_ring(&pool->last);
	return completed;
}
