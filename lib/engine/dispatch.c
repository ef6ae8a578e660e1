// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A queue's dispatcher: takes commands from the ring, in order, and reports their ends. */
#include "engine/internal.h"

/*
 * How much longer a dispatcher spins after it has woken the client, which must get a core before it
 * can submit again. If the dispatcher slept meanwhile, that command would cost a second wake-up.
 */
#define CLIENT_WAKE_TICKS (5 * SPIN_TICKS)

/* Waits until the last submitted sequence number differs from @seen, and returns it. */
static uint64_t wait_for_work(struct engine_queue *queue, uint64_t seen)
{
	struct engine_port *port = queue->dispatcher.engine->config.port;
	struct drm_svmdev_control *control = queue->control;
	uint64_t submitted = shared_load(control->submitted), spin_end;

	if (submitted != seen)
		return submitted;
	spin_end = spin_deadline(&queue->ring->dispatcher_cpu, &queue->ring->client_cpu);
	if (spin_end && queue->woke_client)
		spin_end += CLIENT_WAKE_TICKS;
	while ((submitted = shared_load(control->submitted)) == seen) {
		if (ticks() < spin_end) {
			cpu_relax();
			continue;
		}
		shared_store(control->worker_asleep, sleep_mark(seen));
		if (shared_load(control->submitted) == seen)
			port->sleep(port, queue->index, DRM_SVMDEV_COUNTER_SUBMITTED, seen);
		shared_store(control->worker_asleep, 0);
	}
	return submitted;
}

static void set_name(struct engine_queue *queue, const char *name)
{
	char *running = queue->control->running;

	/* The text is compared, as a new program's name may lie where an old one's did. */
	if (!strncmp(queue->name, name, DRM_SVMDEV_NAME_SIZE))
		return;
	memset(queue->name, 0, DRM_SVMDEV_NAME_SIZE);
	memcpy(queue->name, name, strnlen(name, DRM_SVMDEV_NAME_SIZE));
	memcpy(running, queue->name, DRM_SVMDEV_NAME_SIZE);
}

static void run_packet(struct engine_queue *queue, struct packet *packet)
{
	if (packet->profile)
		packet->start_ns = monotonic_ns();
	switch (packet->op) {
	case PACKET_LAUNCH:
		set_name(queue, packet->launch.name);
		launch_run(queue, &packet->launch);
		break;
	case PACKET_COPY:
		set_name(queue, "(copy)");
		transfer_copy(queue, &packet->copy);
		break;
	case PACKET_FILL:
		set_name(queue, "(fill)");
		transfer_fill(queue, &packet->fill);
		break;
	default:
		break;
	}
	if (packet->profile)
		packet->end_ns = monotonic_ns();
	if (queue->stream_end) {
		packet->stream_end = queue->stream_end;
		queue->stream_end = 0;
	}
}

static void complete(struct engine_queue *queue, uint64_t seqno, unsigned int signals)
{
	struct engine_port *port = queue->dispatcher.engine->config.port;

	happens_before(&queue->control->completed);
	shared_store(queue->control->completed, seqno);
	if (seqno >= shared_load(queue->control->signal_at))
		signals |= DRM_SVMDEV_SIGNAL_COMPLETE;
	queue->woke_client = signals;
	if (signals)
		port->signal(port, queue->index, signals);
}

static void run_command(struct engine_queue *queue, struct packet *packet)
{
	run_packet(queue, packet);
	if (!queue->error) {
		complete(queue, queue->seqno, 0);
		return;
	}
	packet->error = queue->error;
	queue->error = PACKET_OK;
	queue->ring->positions_seqno = queue->seqno;
	queue->ring->position_count =
		__atomic_exchange_n(&queue->position_count, 0, __ATOMIC_SEQ_CST);
	__atomic_fetch_or(&queue->ring->claimed, RING_HALTED, __ATOMIC_SEQ_CST);
	complete(queue, queue->seqno, DRM_SVMDEV_SIGNAL_ATTENTION);
}

void dispatch_commands(struct engine_queue *queue)
{
	uint64_t submitted = 0;

	queue->seqno = shared_load(queue->control->completed);
	for (;;) {
		uint64_t claimed = shared_load(queue->ring->claimed);
		struct packet *packet;

		/* There is nothing to start, or RING_HALTED makes @claimed larger than all. */
		if (claimed >= submitted) {
			/* Recalled packets count as completed, once all before them have. */
			if (claimed > queue->seqno && !(claimed & RING_HALTED)) {
				queue->seqno = claimed;
				complete(queue, claimed, 0);
			}
			submitted = wait_for_work(queue, submitted);
			continue;
		}
		if (!__atomic_compare_exchange_n(&queue->ring->claimed, &claimed, claimed + 1,
						 false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			continue;
		happens_after(&queue->control->submitted);
		queue->seqno = claimed + 1;
		packet = ring_packet(queue->ring, queue->seqno);
		if (packet->op == PACKET_EXIT)
			return;
		run_command(queue, packet);
	}
}
