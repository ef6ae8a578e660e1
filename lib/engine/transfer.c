// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Copies and fills, in blocks that the threads share. */
#include "engine/internal.h"

/* A multiple of every pattern's size. */
#define BLOCK_SIZE (64UL << 10)

/* One core moves this much before another could wake. */
#define SOLO_BYTES (256UL << 10)

static void copy_blocks(struct engine_thread *thread, const void *data, uint64_t begin,
			uint64_t end)
{
	const struct packet_copy *copy = data;
	size_t row_blocks = howmany(copy->region[0], BLOCK_SIZE);

	while (begin < end) {
		size_t first = begin % row_blocks, count = MIN(row_blocks - first, end - begin);
		size_t row = begin / row_blocks % copy->region[1];
		size_t slice = begin / row_blocks / copy->region[1];
		size_t offset = first * BLOCK_SIZE;

		memcpy(copy->dst + slice * copy->dst_pitch[1] + row * copy->dst_pitch[0] + offset,
		       copy->src + slice * copy->src_pitch[1] + row * copy->src_pitch[0] + offset,
		       MIN(count * BLOCK_SIZE, copy->region[0] - offset));
		begin += count;
	}
}

void transfer_copy(struct engine *engine, const struct packet_copy *copy)
{
	size_t rows = copy->region[1] * copy->region[2];
	struct job job = { copy_blocks, copy, howmany(copy->region[0], BLOCK_SIZE) * rows };

	if (job.count)
		pool_run(engine, &job, copy->region[0] * rows <= SOLO_BYTES);
}

static void fill_blocks(struct engine_thread *thread, const void *data, uint64_t begin,
			uint64_t end)
{
	const struct packet_fill *fill = data;
	char *dst = fill->dst + begin * BLOCK_SIZE;
	size_t size = MIN(end * BLOCK_SIZE, fill->size) - begin * BLOCK_SIZE;
	unsigned char pattern[RING_PATTERN_MAX];

	/* A copy of its own stays in registers. */
	memcpy(pattern, fill->pattern, sizeof(pattern));
	for (; size >= sizeof(pattern); size -= sizeof(pattern), dst += sizeof(pattern))
		memcpy(dst, pattern, sizeof(pattern));
	memcpy(dst, fill->pattern, size);
}

void transfer_fill(struct engine *engine, const struct packet_fill *fill)
{
	struct job job = { fill_blocks, fill, howmany(fill->size, BLOCK_SIZE) };

	if (job.count)
		pool_run(engine, &job, fill->size <= SOLO_BYTES);
}
