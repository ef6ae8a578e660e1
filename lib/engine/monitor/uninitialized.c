// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Keeps track of uninitialized data in memory, with a bit for each byte. Buffers and SVM have those
 * bits in their slabs, where they outlast the launch. Local and private memory have them in the
 * group. All other memory counts as initialized.
 */
#include "engine/monitor/monitor.h"

#define LOW_BITS 0x0101010101010101ULL

/* In byte n of this, bit n is set. */
#define DIAGONAL 0x8040201008040201ULL

/* Eight bits become eight bytes, each all ones or all zeros. */
static uint64_t shadow_of_bits(uint64_t bits)
{
	uint64_t nonzero = ((bits * LOW_BITS & DIAGONAL) + 0x7f * LOW_BITS) >> 7 & LOW_BITS;

	return nonzero * UINT8_MAX;
}

/* A byte that is partly initialized, as one with bit fields may be, counts as wholly so. */
static uint64_t bits_of_shadow(uint64_t shadow)
{
	shadow &= shadow >> 4;
	shadow &= shadow >> 2;
	shadow &= shadow >> 1;
	return ((shadow & LOW_BITS) * UINT8_MAX & DIAGONAL) * LOW_BITS >> 56;
}

#define NOT_IN_GROUP UINT64_MAX

/* Numbers the bytes of the group's local memory, its scratch and its stack, in that order. */
static inline uint64_t index_in_group(const struct monitor_group *group, uint64_t address)
{
	const struct abi_group *running = &group->thread->group;

	if (is_local(group, address))
		return address - (uintptr_t)running->local_memory;
	if (address - (uintptr_t)running->scratch < ABI_SCRATCH_SIZE_MAX)
		return ABI_LOCAL_SIZE_MAX + address - (uintptr_t)running->scratch;
	if (check_is_private(group->thread, address))
		return ABI_LOCAL_SIZE_MAX + ABI_SCRATCH_SIZE_MAX + address % ABI_STACK_SIZE;
	return NOT_IN_GROUP;
}

/* Returns the word that has the bit of @address, or NULL if it has none. */
static inline uint64_t *word_at(struct monitor_group *group, uint64_t address)
{
	const struct check_slab *slab = check_slab_at(group->monitor->check->directory, address);
	uint64_t index, **chunk;

	if (slab)
		return check_unwritten_at(slab, address);
	index = index_in_group(group, address);
	if (index == NOT_IN_GROUP)
		return NULL;
	chunk = &group->unwritten[index / UNWRITTEN_CHUNK_SIZE];
	if (!*chunk)
		*chunk = arena_take(group->monitor, UNWRITTEN_CHUNK_SIZE / 8);
	return &(*chunk)[index % UNWRITTEN_CHUNK_SIZE / BITMAP_WORD_BITS];
}

/* These two take the bits of at most 64 bytes. */
static inline uint64_t get_bits(struct monitor_group *group, uint64_t address, unsigned int size)
{
	uint64_t bits = 0;

	for (unsigned int done = 0, count; done < size; done += count) {
		const uint64_t *word = word_at(group, address + done);

		count = bitmap_run(address + done, size - done);
		if (word)
			bits |= bitmap_get(word, address + done, count) << done;
	}
	return bits;
}

static inline void put_bits(struct monitor_group *group, uint64_t address, unsigned int size,
			    uint64_t bits)
{
	/* Kernels stop asking about a buffer that is wholly initialized, so it must stay so. */
	if (bits && index_in_group(group, address) == NOT_IN_GROUP)
		bits &= get_bits(group, address, size);
	else if (bits && is_local(group, address))
		group->local_written = 0;
	for (unsigned int done = 0, count; done < size; done += count) {
		uint64_t *word = word_at(group, address + done);

		count = bitmap_run(address + done, size - done);
		if (word)
			bitmap_put(word, address + done, count, bits >> done);
	}
}

static void fill(struct monitor_group *group, uint64_t address, uint64_t size, uint64_t bits)
{
	for (uint64_t done = 0; done < size; done += BITMAP_WORD_BITS)
		put_bits(group, address + done, MIN(size - done, BITMAP_WORD_BITS), bits);
}

void uninitialized_begin_group(struct monitor_group *group)
{
	if (looks_for(group->monitor, MONITOR_UNINITIALIZED))
		fill(group, group->thread->all_local.start, group->thread->all_local.size,
		     UINT64_MAX);
}

bool uninitialized_is_clear(struct monitor_group *group, uint64_t address, uint64_t size)
{
	for (uint64_t done = 0; done < size; done += BITMAP_WORD_BITS) {
		if (get_bits(group, address + done, MIN(size - done, BITMAP_WORD_BITS)))
			return false;
	}
	return true;
}

void uninitialized_clear(struct monitor_group *group, uint64_t address, uint64_t size)
{
	fill(group, address, size, 0);
}

bool uninitialized_local_is_clear(struct monitor_group *group)
{
	const struct check_object *local = &group->thread->all_local;

	while (group->local_written < local->size &&
	       !get_bits(group, local->start + group->local_written,
			 MIN(local->size - group->local_written, BITMAP_WORD_BITS)))
		group->local_written += BITMAP_WORD_BITS;
	return group->local_written >= local->size;
}

static bool host_may_write(const struct monitor_group *group, uint64_t address)
{
	const struct check_region *region =
		check_region_in(check_slab_at(group->monitor->check->directory, address), address);

	return region && shared_load(region->host_may_write);
}

/*
 * Returns those of @bits whose bytes the host has not written either, going by whether they still
 * hold CHECK_UNWRITTEN_WORD. A narrow value that the host did write could equal its part of that
 * word by chance, so a narrow load always counts as initialized.
 */
static uint64_t unwritten_by_host(struct monitor_group *group, uint64_t address, unsigned int size,
				  uint64_t bits)
{
	for (uint64_t at = address & -sizeof(uint64_t); at < address + size;
	     at += sizeof(uint64_t)) {
		if (!check_holds_unwritten(check_device_view(at)))
			put_bits(group, at, sizeof(uint64_t), 0);
	}
	return size < sizeof(uint32_t) ? 0 : bits & get_bits(group, address, size);
}

static __attribute__((noinline)) uint64_t load_unwritten(struct monitor_group *group,
							 const struct monitor_site *site,
							 uint64_t address, unsigned int size,
							 uint64_t bits)
{
	if (host_may_write(group, address))
		bits = unwritten_by_host(group, address, size, bits);
	if (bits)
		group->monitor->unwritten_loads[site->index % UNWRITTEN_LOADS] =
			(struct unwritten_load){ site, address };
	return shadow_of_bits(bits);
}

/* As memmove() does, it goes backwards if the source comes first. */
static void copy(struct monitor_group *group, uint64_t to, uint64_t from, uint64_t size)
{
	if (host_may_write(group, from)) {
		fill(group, to, size, 0);
		return;
	}
	for (uint64_t done = 0, count; done < size; done += count) {
		uint64_t offset;

		count = MIN(size - done, BITMAP_WORD_BITS);
		offset = from < to ? size - done - count : done;
		put_bits(group, to + offset, count, get_bits(group, from + offset, count));
	}
}

static void report(const struct event *event, const struct monitor_site *origin)
{
	struct monitor_group *group = event->group;
	const struct unwritten_load *load =
		&group->monitor->unwritten_loads[origin->index % UNWRITTEN_LOADS];
	struct monitor_finding *finding = finding_begin(event, MONITOR_UNINITIALIZED, origin);

	if (!finding)
		return;
	finding_set_party(&finding->parties[1], origin, group->id, event->item);
	finding->values[0] = event->site->op;
	finding->values[1] = origin->op;
	if (load->site == origin) {
		finding_set_address(finding, group, load->address);
		finding->is_private = check_is_private(group->thread, load->address);
	}
	finding_add(group->monitor);
}

static __attribute__((noinline)) void store_unwritten(const struct event *event, uint64_t address,
						      uint64_t shadow, uint64_t origin)
{
	const struct monitor_site *site = event->site;
	uint64_t bits = bits_of_shadow(shadow);

	put_bits(event->group, address, site->size, bits);
	if (site->flags & MONITOR_SITE_VALUE &&
	    index_in_group(event->group, address) == NOT_IN_GROUP &&
	    (!(site->flags & MONITOR_SITE_PADDED) || bits == bitmap_ones(site->size)))
		report(event, (const struct monitor_site *)origin);
}

uint64_t uninitialized_serve(const struct event *event, uint64_t a, uint64_t b, uint64_t c)
{
	const struct monitor_site *site = event->site;
	struct monitor_group *group = event->group;
	uint64_t bits;

	if (!looks_for(group->monitor, MONITOR_UNINITIALIZED))
		return 0;
	switch (site->op) {
	case MONITOR_OP_LOAD_SHADOW:
		bits = get_bits(group, a, c);
		return bits ? load_unwritten(group, site, a, c, bits) : 0;
	case MONITOR_OP_STORE_SHADOW:
		if (b)
			store_unwritten(event, a, b, c);
		else
			put_bits(group, a, site->size, 0);
		break;
	case MONITOR_OP_COPY_SHADOW:
		copy(group, a, b, c);
		break;
	case MONITOR_OP_FILL_SHADOW:
		fill(group, a, c, b == UINT8_MAX ? UINT64_MAX : 0);
		break;
	default:
		report(event, (const struct monitor_site *)a);
	}
	return 0;
}
