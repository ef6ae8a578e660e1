/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A reader owns one queue's output ring. It reads the records of binary/ptx.h, and makes statements
 * of them.
 */
#ifndef SVMDEV_DEVICE_CUDA_OUTPUT_H
#define SVMDEV_DEVICE_CUDA_OUTPUT_H

#include "device/device.h"

struct cuda_queue;
struct reader;

struct reader_sink {
	void (*deliver)(void *data, const struct device_statement *statement);
	void *data;
	void (*bad_call)(struct cuda_queue *queue, uint64_t seqno);
	struct cuda_queue *queue;
};

/* Call it after gpu_enter(). Returns NULL if there is no memory. */
struct reader *reader_create(const struct device *device);
void reader_destroy(struct reader *reader);

/* What a launch needs to write to the ring. */
void *reader_gpu_state(const struct reader *reader);

/* Whether the ring's oldest record is complete, and comes from a launch up to @seqno. */
bool reader_has_records(struct reader *reader, uint64_t seqno);

/*
 * One thread at a time calls these two, in turn. The first passes on a bounded number of records,
 * and returns whether there were any. The second removes those from the ring.
 */
bool reader_deliver(struct reader *reader, const struct reader_sink *sink);
void reader_advance(struct reader *reader);

#endif
