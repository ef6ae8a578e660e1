/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The client's side of an engine's ring: all that the accel and host devices have in common. */
#ifndef SVMDEV_DEVICE_RING_CLIENT_H
#define SVMDEV_DEVICE_RING_CLIENT_H

#include "device/device.h"
#include "engine/engine.h"

enum doorbell {
	DOORBELL_SUBMITTED, /* wake the queue's dispatcher */
	DOORBELL_COMPLETED, /* wake the queue's waiters */
	DOORBELL_REQUEST, /* have engine_serve_requests() called */
	DOORBELL_DRAINING, /* the output so far is about to be consumed, so log it now */
	DOORBELL_DRAINED, /* wake a thread that waits for room in the stream ring */
};

struct ring_client {
	struct device_context base;
	struct ring *ring;
	uint64_t submitted[RING_QUEUES];
	uint64_t generation;
	void (*doorbell)(struct ring_client *client, unsigned int queue, enum doorbell doorbell);
};

static inline struct ring_client *to_client(struct device_context *dc)
{
	return container_of(dc, struct ring_client, base);
}

struct device_program {
	struct ring_program shared;
	const struct binary *binary;
	size_t size;
	struct device_program *next; /* by address, in the accel device's arena */
};

/* Describes the CPUs that the engine will run on. */
bool cpu_probe(struct device *device, char *why);
void *cpu_alloc(struct device_context *dc, const struct device_allocation *wanted);
void cpu_free(struct device_context *dc, void *memory);

bool ring_open_queue(struct device_context *dc, unsigned int queue);
uint64_t ring_submit(struct device_context *dc, unsigned int queue,
		     const struct device_command *command, bool profile);
uint64_t ring_started(struct device_context *dc, unsigned int queue);
uint64_t ring_completed(struct device_context *dc, unsigned int queue);
bool ring_result(struct device_context *dc, unsigned int queue, uint64_t seqno,
		 struct device_result *result, char *why);
bool ring_positions(struct device_context *dc, unsigned int queue, uint64_t seqno,
		    struct device_positions *positions);
uint64_t ring_recall(struct device_context *dc, unsigned int queue, bool resume);
bool ring_stop(struct device_context *dc, unsigned int queue, uint64_t seqno, bool timeout);
bool ring_has_output(struct device_context *dc, bool watch);
bool ring_drain(struct device_context *dc,
		void (*deliver)(void *data, const struct device_statement *statement),
		void (*flush)(void *data), void *data);

#define RING_CLIENT_OPS                                                                \
	.runs_checked_code = true, .alloc = cpu_alloc, .free = cpu_free,               \
	.open_queue = ring_open_queue, .submit = ring_submit, .started = ring_started, \
	.completed = ring_completed, .result = ring_result, .recall = ring_recall,     \
	.stop = ring_stop, .has_output = ring_has_output, .drain = ring_drain,         \
	.positions = ring_positions

/* Returns a program that still needs its address, or NULL. */
struct device_program *ring_program_create(const struct binary *binary, struct binary_bytes symbols,
					   char *why);

/* Asks each dispatcher to end, after the commands before. */
void ring_submit_exits(struct ring_client *client);

/* Returns whether @seqno completes within a brief spin. */
bool ring_spin(struct ring_client *client, unsigned int queue, uint64_t seqno);

void ring_explain_fault(const struct ring_fault *fault, char *why);

/* Drops every command, for a new engine. The old one must be gone. */
void ring_reset(struct ring_client *client);

#endif
