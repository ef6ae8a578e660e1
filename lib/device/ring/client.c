// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Submits commands to the rings, and recalls or stops them. */
#include <stdlib.h>

#include "device/ring/client.h"

_Static_assert(DEVICE_PATTERN_MAX == RING_PATTERN_MAX, "a pattern must fit its packet");
_Static_assert(DEVICE_STREAMS_PER_KERNEL == ENGINE_STREAMS, "each stream needs a slot");
_Static_assert(DEVICE_QUEUES_MAX == RING_QUEUES, "each queue needs a ring");

uint64_t ring_started(struct device_context *dc, unsigned int queue)
{
	return shared_load(to_client(dc)->ring->queues[queue].claimed) & ~RING_HALTED;
}

uint64_t ring_completed(struct device_context *dc, unsigned int queue)
{
	__u64 *completed = &ring_control(to_client(dc)->ring, queue)->completed;
	uint64_t seqno = shared_load(*completed);

	happens_after(completed);
	return seqno;
}

bool ring_open_queue(struct device_context *dc, unsigned int queue)
{
	struct ring_client *client = to_client(dc);

	if (queue < shared_load(client->ring->queues_open))
		return true;
	shared_store(client->ring->queues_wanted, queue + 1);
	client->doorbell(client, 0, DOORBELL_REQUEST);
	return queue < shared_load(client->ring->queues_open);
}

struct device_program *ring_program_create(const struct binary *binary, struct binary_bytes symbols,
					   char *why)
{
	struct code_layout layout = code_layout(binary->code);
	struct device_program *program = calloc(1, sizeof(*program));

	if (!program) {
		explain(why, "out of memory");
		return NULL;
	}
	program->binary = binary;
	program->shared.code = binary->code;
	program->shared.symbols = symbols;
	program->size = MAX(layout.text_size + layout.data_size, (size_t)getpagesize());
	return program;
}

static void pack_launch(struct packet_launch *packet, const struct device_launch *launch)
{
	packet->program = &launch->program->shared;
	packet->name = launch->kernel->name;
	packet->check = launch->check;
	packet->entry = launch->kernel->entry;
	packet->dims = launch->dims;
	packet->alternatives = binary_alternatives(launch->kernel);
	packet->has_global_atomics = launch->kernel->flags & BINARY_KERNEL_GLOBAL_ATOMICS;
	packet->explicit_groups = launch->explicit_groups;
	packet->small_stack =
		launch->kernel->flags & BINARY_KERNEL_SHALLOW &&
		launch->kernel->private_size * launch->kernel->lanes <= SMALL_STACK_SIZE;
	packet->local_pages = howmany(launch->local_size, LOCAL_PAGE_SIZE);
	memcpy(packet->local, launch->local, sizeof(packet->local));
	memcpy(packet->global, launch->global, sizeof(packet->global));
	memcpy(packet->offset, launch->offset, sizeof(packet->offset));
	packet->args = launch->args;
	if (launch->kernel->args_size <= RING_INLINE_ARGS) {
		memcpy(packet->inline_args, launch->args, launch->kernel->args_size);
		packet->args = NULL;
	}
}

static void pack_copy(struct packet_copy *packet, const struct device_copy *copy, bool probes)
{
	packet->probe_dst = probes && copy->dst_is_foreign;
	packet->probe_src = probes && copy->src_is_foreign;
	packet->dst = copy->dst;
	packet->src = copy->src;
	memcpy(packet->region, copy->region, sizeof(packet->region));
	memcpy(packet->dst_pitch, copy->dst_pitch, sizeof(packet->dst_pitch));
	memcpy(packet->src_pitch, copy->src_pitch, sizeof(packet->src_pitch));
}

static void pack_fill(struct packet_fill *packet, const struct device_fill *fill, bool probes)
{
	packet->probe_dst = probes && fill->dst_is_foreign;
	packet->dst = fill->dst;
	packet->size = fill->size;
	for (size_t i = 0; i < RING_PATTERN_MAX; i++)
		packet->pattern[i] = fill->pattern[i & (fill->pattern_size - 1)];
}

static struct packet *next_packet(struct ring_client *client, unsigned int queue)
{
	return ring_packet(&client->ring->queues[queue], client->submitted[queue] + 1);
}

static uint64_t publish(struct ring_client *client, unsigned int queue)
{
	struct drm_svmdev_control *control = ring_control(client->ring, queue);
	uint64_t seqno = ++client->submitted[queue];

	happens_before(&control->submitted);
	shared_store(control->submitted, seqno);
	if (take_sleeper(&control->worker_asleep, seqno))
		client->doorbell(client, queue, DOORBELL_SUBMITTED);
	return seqno;
}

uint64_t ring_submit(struct device_context *dc, unsigned int queue,
		     const struct device_command *command, bool profile)
{
	struct ring_client *client = to_client(dc);
	struct packet *packet = next_packet(client, queue);

	packet->profile = profile;
	packet->error = PACKET_OK;
	packet->stream_end = 0;
	switch (command->op) {
	case DEVICE_NOP:
	case DEVICE_MAP:
	case DEVICE_UNMAP:
		packet->op = PACKET_NOP;
		break;
	case DEVICE_LAUNCH:
		packet->op = PACKET_LAUNCH;
		pack_launch(&packet->launch, &command->launch);
		break;
	case DEVICE_COPY:
		packet->op = PACKET_COPY;
		pack_copy(&packet->copy, &command->copy, dc->device->in_process);
		break;
	case DEVICE_FILL:
		packet->op = PACKET_FILL;
		pack_fill(&packet->fill, &command->fill, dc->device->in_process);
		break;
	}
	return publish(client, queue);
}

void ring_submit_exits(struct ring_client *client)
{
	for (unsigned int queue = 0; queue < shared_load(client->ring->queues_open); queue++) {
		next_packet(client, queue)->op = PACKET_EXIT;
		publish(client, queue);
	}
}

uint64_t ring_recall(struct device_context *dc, unsigned int queue, bool resume)
{
	struct ring_client *client = to_client(dc);
	uint64_t *claimed = &client->ring->queues[queue].claimed;
	uint64_t last = client->submitted[queue], seen = shared_load(*claimed);

	/* A halted dispatcher runs nothing, so the waiters of the dropped commands can go now. */
	if (resume) {
		shared_store(ring_control(client->ring, queue)->completed, last);
		client->doorbell(client, queue, DOORBELL_COMPLETED);
	}
	while (!__atomic_compare_exchange_n(claimed, &seen,
					    last | (resume ? 0 : seen & RING_HALTED), false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		;
	return seen & ~RING_HALTED;
}

bool ring_stop(struct device_context *dc, unsigned int queue, uint64_t seqno, bool timeout)
{
	struct ring_client *client = to_client(dc);

	shared_store(client->ring->queues[queue].stop_is_timeout, timeout);
	shared_store(client->ring->queues[queue].stop, seqno);
	client->doorbell(client, 0, DOORBELL_REQUEST);
	return true;
}

bool ring_spin(struct ring_client *client, unsigned int queue, uint64_t seqno)
{
	struct ring_queue *ring = &client->ring->queues[queue];
	uint64_t end = spin_deadline(&ring->client_cpu, &ring->dispatcher_cpu);

	while (ring_completed(&client->base, queue) < seqno) {
		if (ticks() >= end)
			return false;
		cpu_relax();
	}
	return true;
}

void ring_reset(struct ring_client *client)
{
	struct ring *ring = client->ring;
	uint32_t queues = MIN(MAX(shared_load(ring->queues_wanted), 1), RING_QUEUES);

	client->generation++;
	shared_store(ring->worker_ready, 0);
	shared_store(ring->queues_wanted, queues);
	shared_store(ring->queues_open, 0);
	shared_store(ring_common(ring)->writer_asleep, 0);
	for (unsigned int queue = 0; queue < queues; queue++) {
		struct drm_svmdev_control *control = ring_control(ring, queue);

		shared_store(ring->queues[queue].claimed, client->submitted[queue]);
		shared_store(control->worker_asleep, 0);
		shared_store(control->submitted, client->submitted[queue]);
		shared_store(control->completed, client->submitted[queue]);
	}
}
