// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Takes commands from the ring, in order, and reports their ends. */
#include <sched.h>

#include "engine/internal.h"

static uint64_t clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Returns the last number submitted, once that is not @seen. */
static uint64_t wait_for_work(struct engine *engine, uint64_t seen)
{
	struct ring *ring = engine->config.ring;
	struct drm_svmdev_control *control = &ring->control;
	struct engine_port *port = engine->config.port;
	uint64_t submitted = shared_load(control->submitted), spin_end;

	if (submitted != seen)
		return submitted;
	spin_end = spin_deadline(&ring->dispatcher_cpu, &ring->client_cpu);
	while ((submitted = shared_load(control->submitted)) == seen) {
		if (ticks() < spin_end) {
			__builtin_ia32_pause();
			continue;
		}
		shared_store(control->worker_asleep, sleep_mark(seen));
		if (shared_load(control->submitted) == seen)
			port->sleep(port, DRM_SVMDEV_COUNTER_SUBMITTED, seen);
		shared_store(control->worker_asleep, 0);
	}
	return submitted;
}

void dispatch_set_running(struct engine *engine, const char *name)
{
	char *running = engine->config.ring->control.running;

	if (name == engine->running)
		return;
	engine->running = name;
	memset(running, 0, DRM_SVMDEV_NAME_SIZE);
	memcpy(running, name, strnlen(name, DRM_SVMDEV_NAME_SIZE));
}

static void run_launch(struct engine *engine, struct packet *packet)
{
	uint64_t head = engine->output.head;
	int error = launch_run(engine, &packet->launch);

	if (error)
		packet->error = error;
	if (engine->output.head != head)
		packet->stream_end = engine->output.head;
}

static void run_packet(struct engine *engine, struct packet *packet)
{
	if (packet->profile)
		packet->start_ns = clock_ns();
	switch (packet->op) {
	case PACKET_LAUNCH:
		run_launch(engine, packet);
		break;
	case PACKET_COPY:
		dispatch_set_running(engine, "(copy)");
		transfer_copy(engine, &packet->copy);
		break;
	case PACKET_FILL:
		dispatch_set_running(engine, "(fill)");
		transfer_fill(engine, &packet->fill);
		break;
	default:
		break;
	}
	if (packet->profile)
		packet->end_ns = clock_ns();
}

void dispatch_commands(struct engine_thread *thread)
{
	struct engine *engine = thread->engine;
	struct engine_port *port = engine->config.port;
	struct ring *ring = engine->config.ring;
	uint64_t seqno = shared_load(ring->control.completed);
	uint64_t submitted = seqno;

	for (;;) {
		struct packet *packet;

		if (seqno == submitted)
			submitted = wait_for_work(engine, seqno);
		packet = ring_packet(ring, ++seqno);
		if (packet->op == PACKET_STOP)
			break;
		while (shared_load(ring->hold))
			sched_yield();
		__atomic_store_n(&ring->started, seqno, __ATOMIC_RELEASE);
		run_packet(engine, packet);
		shared_store(ring->control.completed, seqno);
		if (seqno >= shared_load(ring->control.signal_at))
			port->signal(port, DRM_SVMDEV_SIGNAL_COMPLETE);
	}
	pool_close(engine);
}
