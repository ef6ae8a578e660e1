// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tracks which bytes of buffers and SVM are uninitialized, in a bitmap for each slab. This file
 * updates the bitmaps for allocations, copies, fills and maps. The engine's monitor reads them, and
 * clears the bits of what kernels write.
 *
 * The host's own writes cannot be seen. So new memory is filled with CHECK_UNWRITTEN_WORD, and in
 * memory that the host may write, a word that has changed counts as initialized.
 */
#include "checker/checker.h"

/* Returns NULL for memory that has no bitmap, which counts as initialized. */
static struct check_slab *tracked_slab(uint64_t address)
{
	struct check_slab *slab = check_slab_at(check_directory, address);

	return slab && slab->unwritten ? slab : NULL;
}

static void fill(uint64_t start, uint64_t size, uint64_t bits)
{
	const struct check_slab *slab = tracked_slab(start);

	for (uint64_t at = start, count; slab && at < start + size; at += count) {
		count = bitmap_run(at, start + size - at);
		bitmap_put(check_unwritten_at(slab, at), at, count, bits);
	}
}

static void copy_row(uint64_t to, uint64_t from, uint64_t size)
{
	const struct check_slab *to_slab = tracked_slab(to), *from_slab = tracked_slab(from);

	if (!from_slab || !region_at(from) || shared_load(region_at(from)->shared.host_may_write)) {
		fill(to, size, 0);
		return;
	}
	for (uint64_t end = to + size, count; to_slab && to < end; to += count, from += count) {
		count = bitmap_run(to, bitmap_run(from, end - to));
		bitmap_put(check_unwritten_at(to_slab, to), to, count,
			   bitmap_get(check_unwritten_at(from_slab, from), from, count));
	}
}

static void follow_copy(const struct device_copy *copy)
{
	if (!region_at((uintptr_t)copy->dst))
		return;
	for (size_t z = 0; z < copy->region[2]; z++) {
		for (size_t y = 0; y < copy->region[1]; y++)
			copy_row((uintptr_t)copy->dst + y * copy->dst_pitch[0] +
					 z * copy->dst_pitch[1],
				 (uintptr_t)copy->src + y * copy->src_pitch[0] +
					 z * copy->src_pitch[1],
				 copy->region[0]);
	}
}

void unwritten_expect_host(const void *memory)
{
	struct region *region = region_at((uintptr_t)memory);

	if (region)
		shared_store(region->shared.host_may_write, true);
}

void unwritten_follow(const struct device_command *command)
{
	if (!check_wants(MONITOR_UNINITIALIZED))
		return;
	if (command->op == DEVICE_COPY)
		follow_copy(&command->copy);
	else if (command->op == DEVICE_FILL && region_at((uintptr_t)command->fill.dst))
		fill((uintptr_t)command->fill.dst, command->fill.size, 0);
	else if (command->op == DEVICE_MAP && command->map.flags != CL_MAP_READ)
		unwritten_expect_host(command->map.start);
}

void unwritten_begin(struct region *region, size_t initialized)
{
	const struct check_object *object = &region->shared.object;
	uint64_t *words = (uint64_t *)(object->start + object->shift);

	if (!check_wants(MONITOR_UNINITIALIZED))
		return;
	region->shared.host_may_write = region->shared.fine_grained;
	fill(object->start, initialized, 0);
	fill(object->start + initialized, object->size - initialized, UINT64_MAX);
	/* The last word may reach into the margin that every region has. */
	for (size_t i = initialized / sizeof(*words); i < howmany(object->size, sizeof(*words));
	     i++)
		words[i] = CHECK_UNWRITTEN_WORD;
}

static bool is_written(const struct region *region, uint64_t at, unsigned int count)
{
	const uint64_t *words = (const uint64_t *)(at + region->shared.object.shift);
	uint64_t bits = bitmap_get(check_unwritten_at(region->slab, at), at, count);

	if (!shared_load(region->shared.host_may_write))
		return !bits;
	for (size_t i = 0; bits && i < howmany(count, sizeof(*words)); i++) {
		if (!check_holds_unwritten(&words[i]))
			bits &= ~(0xffULL << i * sizeof(*words));
	}
	return !bits;
}

bool unwritten_remains(struct region *region)
{
	const struct check_object *object = &region->shared.object;

	while (region->slab->unwritten && region->written < object->size) {
		uint64_t at = object->start + region->written;
		unsigned int count = bitmap_run(at, object->size - region->written);

		if (!is_written(region, at, count))
			return true;
		bitmap_put(check_unwritten_at(region->slab, at), at, count, 0);
		region->written += count;
	}
	return false;
}
