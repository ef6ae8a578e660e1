/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the tests and their worker agree on. */
#ifndef KSELFTEST_SUPPORT_COMMAND_H
#define KSELFTEST_SUPPORT_COMMAND_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "svmdev_accel.h"

#define PAGE	   4096UL
#define PAGE_WORDS (PAGE / sizeof(uint64_t))
#define MIB	   (1024 * 1024UL)

/* What DRM_IOCTL_SVMDEV_ADDRESS_INFO tells. On arm64, Linux must have 48 or 52 bits. */
#ifdef __x86_64__
#define ADDRESS_BITS 47
#define WINDOW_END   DRM_SVMDEV_WINDOW_END
#else
#define ADDRESS_BITS 48
#define WINDOW_END   (1ULL << ADDRESS_BITS)
#endif

/* The worker is linked at the start. The end is inside a page table, to try that case. */
#define APERTURE_START 0x200000000000UL
#define APERTURE_END   (APERTURE_START + 1025 * MIB)
#define WORKER_SHARED  (APERTURE_START + 512 * MIB)
#define WORKER_FD      100

#define STREAM_SIZE 65536
#define COMMANDS    32
#define THREADS_MAX 4
/* As many as fit the one control page of struct shared. */
#define QUEUES (DRM_SVMDEV_CONTROL_SIZE / DRM_SVMDEV_CONTROL_STRIDE)

enum op {
	OP_NOTHING,
	/* Returns the sum of the words. */
	OP_SUM,
	/* Adds @value to each word, with a read and then a write. */
	OP_ADD,
	/* The same atomically, on each of @threads + 1 threads. It may fault as a read first. */
	OP_ATOMIC_ADD,
	/* Sets each word to @value. It faults as a write, on every processor. */
	OP_STORE,
	/* Returns the sum of a list of struct node. */
	OP_SUM_LIST,
	/* Polls until the word is @value. */
	OP_AWAIT,
	/* Prints the @count bytes at @address, and tells nobody. */
	OP_PRINT,
	/* Returns the result of the system call in @call. */
	OP_SYSCALL,
	/* Calls the code at @address. */
	OP_CALL,
	/*
	 * @address is an array of @threads struct drm_svmdev_worker_abort. A new thread for each
	 * writes to its bad address. Once all have faulted, each that has a reason reports it.
	 */
	OP_ABORT,
};

struct system_call {
	long number, a, b, c, d, e, f;
};

/* The words are @count in number and @stride apart, from @address. */
struct command {
	enum op op;
	uint16_t threads;
	/* Report a bad access to the driver, as a real worker does, rather than in @fault. */
	bool fatal;
	void *address;
	uint64_t count, stride, value;
	struct system_call call;

	uint64_t result;
	void *fault;
};

struct node {
	struct node *next;
	uint64_t value;
};

struct shared {
	union {
		struct drm_svmdev_control control;
		char control_page[DRM_SVMDEV_CONTROL_SIZE];
	};
	char stream[STREAM_SIZE];
	union {
		struct command commands[COMMANDS];
		char command_page[PAGE];
	};
};

static_assert(sizeof(struct shared) % PAGE == 0, "the commands must fit their page");

static inline void stream_copy(struct shared *shared, uint64_t position, const void *from,
			       size_t size)
{
	for (size_t i = 0; i < size; i++)
		shared->stream[(position + i) % STREAM_SIZE] = ((const char *)from)[i];
}

/* Does not wait for room. */
static inline void stream_put(struct shared *shared, struct drm_svmdev_record header,
			      const void *payload)
{
	uint64_t head = shared->control.stream_head;

	stream_copy(shared, head, &header, sizeof(header));
	stream_copy(shared, head + sizeof(header), payload, header.length);
	head += sizeof(header) + header.length;
	head += -head % DRM_SVMDEV_RECORD_ALIGN;
	__atomic_store_n(&shared->control.stream_head, head, __ATOMIC_RELEASE);
}

#endif
