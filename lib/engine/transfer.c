// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Copies and fills, in blocks that the threads share. */
#include "base/probe.h"
#include "engine/internal.h"

/* A multiple of every pattern's size. */
#define BLOCK_SIZE (64UL << 10)

/* One core can move this much in the time that it takes to wake another. */
#define SOLO_BYTES (256UL << 10)

/* Bytes that are consecutive on both sides of a copy. */
struct span {
	char *dst;
	const char *src;
	size_t size;
};

/* Returns the span that starts at block *@begin, and moves that past it. */
static struct span take_span(const struct packet_copy *copy, uint64_t *begin, uint64_t end)
{
	size_t row_blocks = howmany(copy->region[0], BLOCK_SIZE);
	size_t first = *begin % row_blocks, count = MIN(row_blocks - first, end - *begin);
	size_t row = *begin / row_blocks % copy->region[1];
	size_t slice = *begin / row_blocks / copy->region[1];
	size_t offset = first * BLOCK_SIZE;

	*begin += count;
	return (struct span){
		copy->dst + slice * copy->dst_pitch[1] + row * copy->dst_pitch[0] + offset,
		copy->src + slice * copy->src_pitch[1] + row * copy->src_pitch[0] + offset,
		MIN(count * BLOCK_SIZE, copy->region[0] - offset),
	};
}

static void require(struct engine_thread *thread, struct probe *probe)
{
	if (probe_finish(probe))
		return;
	thread->fault = (struct ring_fault){ (uintptr_t)probe->bad, .write = probe->writes };
	escape(thread, PACKET_FAULTED);
}

static void probe_side(struct engine_thread *thread, const struct packet_copy *copy, uint64_t begin,
		       uint64_t end, bool is_dst)
{
	struct probe probe = { .writes = is_dst };

	while (begin < end) {
		struct span span = take_span(copy, &begin, end);

		probe_add(&probe, is_dst ? span.dst : span.src, span.size);
	}
	require(thread, &probe);
}

static void copy_blocks(struct engine_thread *thread, const void *data, uint64_t begin,
			uint64_t end)
{
	const struct packet_copy *copy = data;

	if (copy->probe_src)
		probe_side(thread, copy, begin, end, false);
	if (copy->probe_dst)
		probe_side(thread, copy, begin, end, true);
	while (begin < end) {
		struct span span = take_span(copy, &begin, end);

		memcpy(span.dst, span.src, span.size);
	}
}

void transfer_copy(struct engine_queue *queue, const struct packet_copy *copy)
{
	size_t rows = copy->region[1] * copy->region[2];
	struct job job = { copy_blocks, copy, howmany(copy->region[0], BLOCK_SIZE) * rows };

	if (job.count)
		pool_run(queue, &job, copy->region[0] * rows <= SOLO_BYTES);
}

static void fill_blocks(struct engine_thread *thread, const void *data, uint64_t begin,
			uint64_t end)
{
	const struct packet_fill *fill = data;
	char *dst = fill->dst + begin * BLOCK_SIZE;
	size_t size = MIN(end * BLOCK_SIZE, fill->size) - begin * BLOCK_SIZE;
	unsigned char pattern[RING_PATTERN_MAX];

	if (fill->probe_dst) {
		struct probe probe = { .writes = true };

		probe_add(&probe, dst, size);
		require(thread, &probe);
	}
	/* The compiler can keep a local copy of the pattern in registers. */
	memcpy(pattern, fill->pattern, sizeof(pattern));
	for (; size >= sizeof(pattern); size -= sizeof(pattern), dst += sizeof(pattern))
		memcpy(dst, pattern, sizeof(pattern));
	memcpy(dst, fill->pattern, size);
}

void transfer_fill(struct engine_queue *queue, const struct packet_fill *fill)
{
	struct job job = { fill_blocks, fill, howmany(fill->size, BLOCK_SIZE) };

	if (job.count)
		pool_run(queue, &job, fill->size <= SOLO_BYTES);
}
