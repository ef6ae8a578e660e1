// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Aborts one command, and leaves the others running. A thread runs a job's units under setjmp(),
 * and jumps back there when it faults or is told to stop.
 *
 * A signal handler does not jump itself. It changes the interrupted registers and returns, so that
 * Linux restores the signal mask, the protection keys and the rest of the thread's state.
 */
#include <errno.h>

#include "base/arch/signal.h"
#include "engine/internal.h"

/* The jump runs this far below the frame of run_units(), so that it does not overwrite it. */
#define FRAME_ROOM 4096

/* Our stop signals have this in si_errno, which tells them from the program's own. */
#define STOP_TAG ECANCELED

__thread struct engine_thread *current_thread;

static bool should_stop(struct engine_queue *queue)
{
	return shared_load(queue->error) || shared_load(queue->ring->stop) == queue->seqno;
}

void escape(struct engine_thread *thread, enum packet_error error)
{
	thread->section = SECTION_ENGINE;
	thread->error = error;
	_longjmp(thread->escape, 1);
}

enum section enter_section(struct engine_thread *thread, enum section section)
{
	enum section left = thread->section;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread->section = section;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (section == SECTION_KERNEL && should_stop(thread->queue))
		escape(thread, PACKET_STOPPED);
	return left;
}

static void interrupt(const struct engine *engine, struct engine_thread *thread)
{
	siginfo_t info = { .si_signo = ENGINE_STOP_SIGNAL,
			   .si_errno = STOP_TAG,
			   .si_code = SI_QUEUE };

	if (thread == current_thread)
		return;
	if (engine->config.port->prepare_stop)
		engine->config.port->prepare_stop();
	syscall(SYS_rt_tgsigqueueinfo, engine->pid, shared_load(thread->tid), ENGINE_STOP_SIGNAL,
		&info);
}

/* A thread that joins the job later gets no signal, but enter_section() will stop it. */
void interrupt_queue(struct engine_queue *queue)
{
	struct engine *engine = queue->dispatcher.engine;

	interrupt(engine, &queue->dispatcher);
	for (unsigned int i = 0; i < engine->helper_count; i++) {
		if (shared_load(engine->helpers[i].queue) == queue)
			interrupt(engine, &engine->helpers[i]);
	}
}

/*
 * Only the first thread to fail gives the command its error. It stops the others, as their
 * work-groups might wait for ever for the one that has gone.
 */
static void fail_command(struct engine_thread *thread)
{
	struct engine_queue *queue = thread->queue;
	struct engine_port *port = thread->engine->config.port;
	uint32_t first = PACKET_OK;
	bool timed_out;

	if (!__atomic_compare_exchange_n(&queue->error, &first, thread->error, false,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
		/* After a fault, where the others were is of no interest. */
		if (first == PACKET_STOPPED)
			position_record(thread);
		return;
	}
	position_record(thread);
	interrupt_queue(queue);
	timed_out = thread->error == PACKET_STOPPED && shared_load(queue->ring->stop_is_timeout);
	if (timed_out)
		thread->fault = (struct ring_fault){ .reason = DRM_SVMDEV_LOSS_TIMEOUT };
	if (port->log_abort && (timed_out || thread->error == PACKET_FAULTED))
		port->log_abort(queue->index, &thread->fault);
	queue->ring->fault = thread->fault;
}

void run_units(struct engine_thread *thread, const struct job *job, uint64_t begin, uint64_t end)
{
	if (shared_load(thread->queue->error))
		return;
	thread->escape_stack = (char *)__builtin_frame_address(0) - FRAME_ROOM;
	thread->interrupted_at = 0;
	thread->group.position.item_count = 0;
	if (!_setjmp(thread->escape)) {
		enter_section(thread, SECTION_SERVICE);
		job->run(thread, job->data, begin, end);
		enter_section(thread, SECTION_ENGINE);
		return;
	}
	/* The kernel may have been flushing denormals. */
	set_float_mode(FLOAT_MODE_DEFAULT);
	monitor_leave_group(thread);
	stream_end_group(thread);
	if (thread->error)
		fail_command(thread);
}

static void escape_after_signal(void)
{
	escape(current_thread, current_thread->error);
}

static void divert(struct engine_thread *thread, enum packet_error error, void *interrupted)
{
	thread->section = SECTION_ENGINE;
	thread->error = error;
	thread->interrupted_at = (uintptr_t)signal_address(interrupted);
	signal_divert(interrupted, escape_after_signal, thread->escape_stack);
}

bool engine_handle_stop(const siginfo_t *info, void *interrupted)
{
	struct engine_thread *thread = current_thread;

	if (info->si_code != SI_QUEUE || info->si_errno != STOP_TAG)
		return false;
	if (thread && thread->section == SECTION_KERNEL && should_stop(thread->queue))
		divert(thread, PACKET_STOPPED, interrupted);
	return true;
}

bool engine_handle_fault(const struct ring_fault *fault, void *interrupted)
{
	struct engine_thread *thread = current_thread;

	if (!thread || thread->section == SECTION_ENGINE)
		return false;
	thread->fault = *fault;
	divert(thread, PACKET_FAULTED, interrupted);
	return true;
}
