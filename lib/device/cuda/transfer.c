// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "base/probe.h"
#include "device/cuda/memory.h"
#include "device/cuda/quiesce.h"
#include "device/cuda/transfer.h"

#define BUFFER_SIZE (1 << 20)
#define PITCH_MAX   INT32_MAX

/* The host works on one buffer while the GPU works on the other. */
struct staging_buffers {
	char bytes[2][BUFFER_SIZE];
	uint64_t fences[2]; /* each is passed when the GPU has finished with that buffer */
	unsigned int next;
	struct deferred release;
};

/* Rows of one slice. */
struct piece {
	char *dst;
	const char *src;
	size_t dst_pitch, src_pitch;
	size_t width, height;
};

/* A copy in progress. */
struct transfer {
	struct staging *staging;
	struct piece pending; /* the host's half of the last download */
	uint64_t pending_fence; /* passed when the GPU has filled that buffer, or 0 */
};

/* How data gets from one kind of memory to another. */
struct route {
	int (*move)(struct transfer *transfer, struct piece piece);
	size_t size_max; /* of a piece */
	bool staged;
};

static void release_buffers(struct deferred *work)
{
	cu.host_free(container_of(work, struct staging_buffers, release));
}

static int allocate_buffers(struct staging *staging)
{
	void *memory;
	int error = cu.host_alloc(&memory, sizeof(*staging->buffers), CU_PIN_MAPPED);

	if (error)
		return error;
	staging->buffers = memory;
	memset(staging->buffers->fences, 0, sizeof(staging->buffers->fences));
	staging->buffers->next = 0;
	return 0;
}

void staging_release(struct staging *staging)
{
	if (staging->buffers)
		defer(&staging->buffers->release, staging->stream->gpu, release_buffers);
}

static int copy_by_host(struct transfer *transfer, struct piece piece)
{
	for (size_t y = 0; y < piece.height; y++)
		memcpy(piece.dst + y * piece.dst_pitch, piece.src + y * piece.src_pitch,
		       piece.width);
	return 0;
}

static int copy_by_gpu(struct transfer *transfer, struct piece piece)
{
	struct cu_stream *stream = transfer->staging->stream->handle;
	const struct cu_copy_2d copy = {
		.src = { .kind = CU_UNIFIED, .address = piece.src, .pitch = piece.src_pitch },
		.dst = { .kind = CU_UNIFIED, .address = piece.dst, .pitch = piece.dst_pitch },
		.width = piece.width,
		.height = piece.height,
	};

	if (piece.height == 1)
		return cu.copy(piece.dst, piece.src, piece.width, stream);
	return cu.copy_2d(&copy, stream);
}

/*
 * Splits a copy in two: @piece then leads into the next staging buffer, and @onward out of it.
 * Returns that buffer's fence.
 */
static uint64_t *split_at_buffer(struct staging_buffers *buffers, struct piece *piece,
				 struct piece *onward)
{
	unsigned int index = buffers->next++ % 2;

	*onward = *piece;
	piece->dst = buffers->bytes[index];
	piece->dst_pitch = piece->width;
	onward->src = piece->dst;
	onward->src_pitch = piece->width;
	return &buffers->fences[index];
}

static int upload(struct transfer *transfer, struct piece piece)
{
	struct gpu_stream *stream = transfer->staging->stream;
	struct piece onward;
	uint64_t *fence = split_at_buffer(transfer->staging->buffers, &piece, &onward);
	int error = stream_await_fence(stream, *fence) ?: copy_by_host(transfer, piece);

	error = error ?: copy_by_gpu(transfer, onward);
	return error ?: stream_add_fence(stream, fence);
}

static int finish_download(struct transfer *transfer)
{
	if (!transfer->pending_fence)
		return 0;
	return stream_await_fence(transfer->staging->stream, transfer->pending_fence) ?:
		       copy_by_host(transfer, transfer->pending);
}

static int download(struct transfer *transfer, struct piece piece)
{
	struct piece onward;
	uint64_t *fence = split_at_buffer(transfer->staging->buffers, &piece, &onward);
	int error =
		copy_by_gpu(transfer, piece) ?: stream_add_fence(transfer->staging->stream, fence);

	error = error ?: finish_download(transfer);
	transfer->pending = onward;
	transfer->pending_fence = *fence;
	return error;
}

static const struct route by_host = { copy_by_host, SIZE_MAX / 2 };
static const struct route by_gpu = { copy_by_gpu, SIZE_MAX / 2 };
static const struct route up = { upload, BUFFER_SIZE, true };
static const struct route down = { download, BUFFER_SIZE, true };

static size_t rows_at_once(const struct device_copy *copy, size_t size_max)
{
	if (MAX(copy->dst_pitch[0], copy->src_pitch[0]) > PITCH_MAX)
		return 1;
	return MAX(size_max / copy->region[0], 1);
}

static struct piece piece_at(const struct device_copy *copy, size_t x, size_t y, size_t z,
			     size_t size_max)
{
	return (struct piece){
		.dst = (char *)copy->dst + z * copy->dst_pitch[1] + y * copy->dst_pitch[0] + x,
		.src = (const char *)copy->src + z * copy->src_pitch[1] + y * copy->src_pitch[0] +
		       x,
		.dst_pitch = copy->dst_pitch[0],
		.src_pitch = copy->src_pitch[0],
		.width = MIN(copy->region[0] - x, size_max),
		.height = MIN(copy->region[1] - y, rows_at_once(copy, size_max)),
	};
}

static int copy_in_pieces(struct staging *staging, const struct device_copy *copy,
			  const struct route *route)
{
	size_t size_max = route->size_max;
	struct transfer transfer = { staging };
	int error = route->staged && !staging->buffers ? allocate_buffers(staging) : 0;

	for (size_t z = 0; z < copy->region[2] && !error; z++) {
		for (size_t y = 0; y < copy->region[1]; y += rows_at_once(copy, size_max)) {
			for (size_t x = 0; x < copy->region[0] && !error; x += size_max)
				error = route->move(&transfer, piece_at(copy, x, y, z, size_max));
		}
	}
	return error ?: finish_download(&transfer);
}

static const struct route *route_between(enum place to, enum place from)
{
	if (to != PLACE_GPU && from != PLACE_GPU)
		return &by_host;
	if (from == PLACE_HOST)
		return &up;
	return to == PLACE_HOST ? &down : &by_gpu;
}

/* The source or the destination of a copy, or the range of a fill. */
struct side {
	const char *start;
	const size_t *pitch;
	enum place place;
	bool foreign;
	bool written;
};

static struct side source_of(const struct device_copy *copy)
{
	return (struct side){ copy->src, copy->src_pitch,
			      memory_place(copy->src, device_copy_span(copy, copy->src_pitch)),
			      copy->src_is_foreign };
}

static struct side destination_of(const struct device_copy *copy)
{
	return (struct side){ copy->dst, copy->dst_pitch,
			      memory_place(copy->dst, device_copy_span(copy, copy->dst_pitch)),
			      copy->dst_is_foreign, true };
}

/* Whether the GPU can use it with no staging and no probe. */
static bool is_direct_side(struct side side)
{
	return side.place == PLACE_GPU || (side.place == PLACE_PINNED && !side.foreign);
}

/* Returns whether all of a side's rows are there. The gaps between them need not be. */
static bool validate_side(struct side side, const size_t region[3], char *why)
{
	const char *access = side.written ? "write to" : "read from";
	struct probe probe;

	if (side.place == PLACE_OVERRUN)
		return explain(why, "%s %p: the range passes the end of an allocation on the GPU",
			       access, side.start);
	if (!side.foreign || side.place == PLACE_GPU)
		return true;
	probe = (struct probe){ .writes = side.written };
	for (size_t z = 0; z < region[2] && !probe.failed; z++) {
		for (size_t y = 0; y < region[1]; y++)
			probe_add(&probe, side.start + z * side.pitch[1] + y * side.pitch[0],
				  region[0]);
	}
	return probe_finish(&probe) ||
	       explain(why, "%s 0x%lx: the memory is not mapped, or does not allow that", access,
		       (uintptr_t)probe.bad);
}

static int run_copy(struct staging *staging, const struct device_copy *copy, char *why)
{
	struct side from = source_of(copy), to = destination_of(copy);

	if (!validate_side(from, copy->region, why) || !validate_side(to, copy->region, why))
		return CU_INVALID_VALUE;
	return copy_in_pieces(staging, copy, route_between(to.place, from.place));
}

static int copy_line(struct staging *staging, void *dst, const void *src, size_t size,
		     const struct route *route)
{
	const struct device_copy copy = { dst, src, { size, 1, 1 } };

	return size ? copy_in_pieces(staging, &copy, route) : 0;
}

/* The length of the shortest pattern that gives the same bytes. */
static size_t period_of(const struct device_fill *fill)
{
	size_t size = fill->pattern_size;

	while (size > 1 && !memcmp(fill->pattern, fill->pattern + size / 2, size / 2))
		size /= 2;
	return size;
}

/* Whether the driver has a memset for it. */
static bool is_simple_fill(const struct device_fill *fill)
{
	size_t period = period_of(fill);

	return period <= sizeof(uint32_t) && (uintptr_t)fill->dst % period == 0;
}

static int fill_simply(struct cu_stream *stream, const struct device_fill *fill)
{
	size_t period = period_of(fill);
	uint32_t value = 0;

	memcpy(&value, fill->pattern, period);
	if (period == sizeof(uint32_t))
		return cu.fill_32(fill->dst, value, fill->size / period, stream);
	if (period == sizeof(uint16_t))
		return cu.fill_16(fill->dst, value, fill->size / period, stream);
	return cu.fill_8(fill->dst, value, fill->size, stream);
}

/* Each copy doubles the part that is filled. */
static int fill_by_copies(struct staging *staging, const struct device_fill *fill, bool on_gpu)
{
	char *dst = fill->dst;
	int error =
		copy_line(staging, dst, fill->pattern, fill->pattern_size, on_gpu ? &up : &by_host);

	for (size_t done = fill->pattern_size; done < fill->size && !error; done *= 2)
		error = copy_line(staging, dst + done, dst, MIN(done, fill->size - done),
				  on_gpu ? &by_gpu : &by_host);
	return error;
}

static int run_fill(struct staging *staging, const struct device_fill *fill, char *why)
{
	const struct device_copy line = { .dst = fill->dst,
					  .region = { fill->size, 1, 1 },
					  .dst_is_foreign = fill->dst_is_foreign };
	struct side side = destination_of(&line);

	if (!validate_side(side, line.region, why))
		return CU_INVALID_VALUE;
	return fill_by_copies(staging, fill, side.place == PLACE_GPU);
}

/* Once the range counts as mapped, other queues copy from the host's pages. So fill them first. */
static int map(struct staging *staging, const struct device_map *range, uint64_t *staged)
{
	void *alias;
	int error;

	if (!memory_prepare_map(range))
		return CU_OUT_OF_MEMORY;
	alias = memory_pinned_alias(range->start);
	*staged = range->flags == CL_MAP_WRITE_INVALIDATE_REGION ? 0 : range->size;
	if (alias)
		error = copy_line(staging, alias, range->start, *staged, &by_gpu) ?:
				stream_finish(staging->stream);
	else
		error = copy_line(staging, range->start, range->start, *staged, &down);
	return error ?: memory_add_mapping(range) ? 0 : CU_OUT_OF_MEMORY;
}

static int unmap(struct staging *staging, void *start, uint64_t *staged)
{
	const void *alias = memory_pinned_alias(start);

	*staged = memory_remove_mapping(start);
	return copy_line(staging, start, alias ?: start, *staged, alias ? &by_gpu : &up);
}

static bool is_direct_copy(const struct device_copy *copy)
{
	struct side from, to;

	if (copy->region[2] > 1 || rows_at_once(copy, SIZE_MAX) < copy->region[1])
		return false;
	from = source_of(copy);
	to = destination_of(copy);
	return is_direct_side(from) && is_direct_side(to) &&
	       route_between(to.place, from.place) == &by_gpu;
}

bool transfer_is_direct(const struct device_command *command)
{
	const struct device_fill *fill = &command->fill;

	switch (command->op) {
	case DEVICE_COPY:
		return is_direct_copy(&command->copy);
	case DEVICE_FILL:
		return is_simple_fill(fill) && memory_place(fill->dst, fill->size) == PLACE_GPU;
	case DEVICE_MAP:
	case DEVICE_UNMAP:
		return !memory_is_coarse(command->map.start);
	default:
		return true;
	}
}

int transfer_issue(struct staging *staging, const struct device_command *command)
{
	if (command->op == DEVICE_COPY)
		return copy_in_pieces(staging, &command->copy, &by_gpu);
	return command->op == DEVICE_FILL ? fill_simply(staging->stream->handle, &command->fill) :
					    0;
}

int transfer_run(struct staging *staging, const struct device_command *command, uint64_t *staged,
		 char *why)
{
	switch (command->op) {
	case DEVICE_COPY:
		return run_copy(staging, &command->copy, why);
	case DEVICE_FILL:
		return run_fill(staging, &command->fill, why);
	default:
		return command->op == DEVICE_MAP ? map(staging, &command->map, staged) :
						   unmap(staging, command->map.start, staged);
	}
}

int transfer_now(void *dst, const void *src, size_t size)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct staging stagings[DEVICES_MAX];
	struct staging *staging = &stagings[gpu_current()];
	enum place from = memory_place(src, size);
	int error;

	if (from == PLACE_OVERRUN)
		return CU_INVALID_VALUE;
	pthread_mutex_lock(&lock);
	error = staging->stream ? 0 : stream_get(gpu_current(), &staging->stream);
	error = error ?: copy_line(staging, dst, src, size, route_between(PLACE_GPU, from));
	error = error ?: stream_finish(staging->stream);
	pthread_mutex_unlock(&lock);
	return error;
}
