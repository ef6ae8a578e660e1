// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads the result of a completed command from its packet, and puts a failure into words. */
#include "device/ring/client.h"

_Static_assert(DEVICE_POSITIONS_MAX == RING_POSITIONS, "each position is passed on");

static const char *const bad_accesses[] = {
	[0] = "the memory is not mapped, or does not allow that",
	[DRM_SVMDEV_LOSS_UNMAPPED] = "nothing is mapped there",
	[DRM_SVMDEV_LOSS_READ_ONLY] = "the memory is read-only",
	[DRM_SVMDEV_LOSS_NO_ACCESS] = "the memory allows no access",
	[DRM_SVMDEV_LOSS_UNSHAREABLE] = "this kind of mapping cannot be shared with a device",
	[DRM_SVMDEV_LOSS_NO_PAGE] = "the mapping has no page there, as past the end of a file",
	[DRM_SVMDEV_LOSS_STACK_OVERFLOW] = "stack overflow",
};

static const char *const other_faults[] = {
	[DRM_SVMDEV_LOSS_TIMEOUT] = "the worker was reset, as a launch would not stop",
	[DRM_SVMDEV_LOSS_FORCED] = "a reset was forced through debugfs",
	[DRM_SVMDEV_LOSS_UNPLUGGED] = "the device was unbound",
	[DRM_SVMDEV_LOSS_BAD_ADDRESS] = "an access to a misaligned or non-canonical address",
	[DRM_SVMDEV_LOSS_TRAP] = "a trap or an illegal instruction",
	[DRM_SVMDEV_LOSS_SYSCALL] = "a system call that the sandbox forbids",
};

void ring_explain_fault(const struct ring_fault *fault, char *why)
{
	unsigned int reason = fault->reason;

	if (reason < ARRAY_SIZE(bad_accesses) && bad_accesses[reason])
		explain(why, "%s 0x%lx: %s", fault->write ? "write to" : "read from",
			fault->address, bad_accesses[reason]);
	else if (reason < ARRAY_SIZE(other_faults) && other_faults[reason])
		explain(why, "%s", other_faults[reason]);
	else
		explain(why, "a fault of kind %u", reason);
}

static enum device_outcome outcome_of(const struct ring_queue *queue, enum packet_error error,
				      char *why)
{
	if (error == PACKET_OK)
		return DEVICE_DONE;
	if (error == PACKET_STOPPED)
		return DEVICE_STOPPED;
	if (error == PACKET_ASSERTED) {
		explain(why, "an assertion does not hold");
		return DEVICE_ASSERTED;
	}
	if (error == PACKET_FAULTED)
		ring_explain_fault(&queue->fault, why);
	else if (error == PACKET_BAD_CALL)
		explain(why, DEVICE_BAD_CALL);
	else
		explain(why, "the device has no memory for the program's code");
	return DEVICE_FAILED;
}

bool ring_result(struct device_context *dc, unsigned int queue, uint64_t seqno,
		 struct device_result *result, char *why)
{
	struct ring *ring = to_client(dc)->ring;
	const struct packet *packet = ring_packet(&ring->queues[queue], seqno);

	*result = (struct device_result){ outcome_of(&ring->queues[queue], packet->error, why),
					  packet->start_ns, packet->end_ns };
	result->has_output = packet->stream_end &&
			     shared_load(ring_common(ring)->stream_tail) < packet->stream_end;
	return true;
}

bool ring_positions(struct device_context *dc, unsigned int queue, uint64_t seqno,
		    struct device_positions *positions)
{
	struct ring_queue *ring = &to_client(dc)->ring->queues[queue];
	const struct device_program *program =
		container_of(ring_packet(ring, seqno)->launch.program, struct device_program,
			     shared);

	if (ring->positions_seqno != seqno || !ring->position_count)
		return false;
	positions->binary = program->binary;
	positions->count = ring->position_count;
	for (size_t i = 0; i < MIN(positions->count, RING_POSITIONS); i++) {
		const struct ring_position *from = &ring->positions[i];

		positions->each[i].offset = from->address - (uintptr_t)program->shared.base;
		positions->each[i].item_count = from->item_count;
		memcpy(positions->each[i].global_id, from->global_id, sizeof(from->global_id));
	}
	return true;
}
