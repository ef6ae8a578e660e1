/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * How PTX code is launched, and how its output reaches the host. OpenCL C includes this too.
 *
 * A kernel's parameters are a struct ptx_launch, and then each argument that has a size. All of its
 * local memory is dynamic shared memory. Its binary_kernel.entry is where the text has its name.
 */
#ifndef SVMDEV_BINARY_PTX_H
#define SVMDEV_BINARY_PTX_H

#include <stdint.h>

#define PTX_TARGET "ptx"

/* It differs from every ABI_VERSION. Code of another version is compiled again from its IR. */
#define PTX_ABI_VERSION 0x10002

/* Compute capability 7.5 lets a warp's threads wait for each other. CUDA 12.1 reads PTX 8.1. */
#define PTX_PROCESSOR	     "sm_75"
#define PTX_FEATURES	     "+ptx81"
#define PTX_CAPABILITY_LEAST 75
#define PTX_DRIVER_LEAST     12010

#define PTX_WARP_SIZE	     32
#define PTX_PRIVATE_SIZE_MAX (256 << 10)

/* A kernel without arguments to run once, as one work-item, if the program has it. */
#define PTX_CONSTRUCTOR "__svmdev_constructor"

/* A range may take several grids, as a grid has a limited size and groups of only one size. */
struct ptx_launch {
	uint64_t first_group[3]; /* of this grid */
	uint64_t num_groups[3];
	uint64_t global_size[3];
	uint64_t global_offset[3];
	uint32_t enqueued_local_size[3];
	uint32_t work_dim;
	uint64_t output; /* the address of a struct ptx_output */
	uint64_t seqno;
};

/* What a work-item gives the functions that write its output. */
struct ptx_item {
	uint64_t output;
	uint64_t seqno;
	uint64_t name; /* a unique id, which it gets when it first uses a stream; 0 before */
};

/*
 * Each device queue has one of these, and one ring. This part is in the GPU's memory, as the GPU's
 * atomics may not work in the host's.
 */
struct ptx_output {
	uint64_t ring; /* the address of the struct ptx_ring */
	uint64_t head; /* words that writers have claimed */
	uint64_t tail; /* ptx_ring.tail, when it was last read */
	uint64_t failed; /* the last launch to report a bad call */
	uint32_t polling; /* one writer is reading ptx_ring.tail on behalf of all */
};

#define PTX_RING_WORDS	 (1 << 17)
#define PTX_RECORD_WORDS (1 << 13)

/* The longest statement and one byte more, so that the host can tell when a text was cut. */
#define PTX_TEXT_MAX   8193
#define PTX_FORMAT_MAX (32 << 10)

/* This lies in the host's memory. A record does not wrap, but runs on past the end. */
struct ptx_ring {
	uint64_t tail; /* words that the host has delivered, and cleared again */
	/* For a printf() that failed: the position of its record's end. */
	uint64_t failures[PTX_RING_WORDS / 4];
	uint64_t words[PTX_RING_WORDS + PTX_RECORD_WORDS];
};

#define PTX_FAILURE_INDEX(end) ((end) % PTX_RING_WORDS / 4)

/*
 * A record's first word is written last. The launch's seqno follows it, and then the words below. A
 * string is its bytes and a zero, in whole words.
 */
#define PTX_HEADER(type, words)	 ((uint64_t)(type) << 32 | (words))
#define PTX_HEADER_TYPE(header)	 ((header) >> 32)
#define PTX_HEADER_WORDS(header) ((uint32_t)(header))

enum ptx_record {
	/* The format; each argument's ABI_TYPE() and value, or PTX_STRING and a string; and 0. */
	PTX_RECORD_PRINTF = 1,
	/* The item's name, the stream, the request, and its value or PTX_STRING and a string. */
	PTX_RECORD_STREAM,
	/* The name of an item that has ended. */
	PTX_RECORD_LEAVE,
	PTX_RECORD_BAD_CALL,
};

#define PTX_STRING 0x10000

/* What the GPU must know of <svmdev/stream_request.h>, and of a stream's value. */
#define PTX_REQUEST_STRING	      6
#define PTX_REQUEST_PUNCTUATION	      8
#define PTX_REQUEST_END		      9
#define PTX_STREAM_BUFFER_SIZE(value) ((value) >> 32)

#endif
