// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Chunks and eviction
 *
 * The pages of one 2 MiB block that migrated in together form a chunk. It is the unit of eviction.
 * A CPU fault also takes the whole chunk back, so a scan of migrated memory costs one fault for 512
 * pages.
 *
 * Each context keeps its chunks on an LRU list (&struct svmdev_lru). The driver does not see the
 * device's accesses, so a chunk counts as used only when it is migrated or requested again. When
 * the device is full, the context with the most pages loses its oldest chunk. Contexts that compete
 * therefore end up with equal shares.
 */

#include <linux/cleanup.h>
#include <linux/migrate.h>
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "svmdev_chunk.h"
#include "svmdev_context.h"

/* Pages that a device fault moved have bounced if they leave sooner than this. */
#define SVMDEV_BOUNCE_TIME HZ
/* A chunk that survives this many evictions is assumed to be mapped only by forked children. */
#define SVMDEV_EVICTIONS_MAX 3

/**
 * struct svmdev_chunk - Pages that moved in together. It is freed with the last of them.
 */
struct svmdev_chunk {
	/** @lru: The list of the context that owns it, or NULL once it is an orphan. */
	struct svmdev_lru *lru;
	/** @link: In &svmdev_lru.chunks once it is committed, or in &svmdev_vram.orphans. */
	struct list_head link;
	/** @extent: Counts its pages, and says where they are mapped. */
	struct svmdev_extent extent;
	/** @migrated_at: When the pages migrated in, in jiffies. */
	unsigned long migrated_at;
	/** @last_used: The value of &svmdev_lru.clock when they were last requested. */
	u64 last_used;
	/** @evictions: How often eviction picked it since it was last found or asked for. */
	unsigned int evictions;
	/** @migrating: The migration is still under way, so the chunk must not be freed. */
	bool migrating;
	/** @may_bounce: A device fault moved them, and none has left yet. */
	bool may_bounce;
};

static struct svmdev_context *svmdev_lru_context(struct svmdev_lru *lru)
{
	return container_of(lru, struct svmdev_context, lru);
}

static void svmdev_chunk_free_if_unused(struct svmdev_chunk *chunk)
{
	if (chunk->extent.pages || chunk->migrating)
		return;
	list_del(&chunk->link);
	kfree(chunk);
}

/* Counts pages that join @chunk or, if @change is negative, leave it. This may free the chunk. */
void svmdev_chunk_count(struct svmdev_chunk *chunk, long change)
{
	chunk->extent.pages += change;
	if (chunk->lru)
		WRITE_ONCE(chunk->lru->pages, chunk->lru->pages + change);
	svmdev_chunk_free_if_unused(chunk);
}

static void svmdev_chunk_orphan(struct svmdev_chunk *chunk)
{
	struct svmdev_vram *vram = chunk->lru->vram;

	WRITE_ONCE(chunk->lru->pages, chunk->lru->pages - chunk->extent.pages);
	chunk->lru = NULL;
	list_move(&chunk->link, &vram->orphans);
	mod_delayed_work(system_dfl_wq, &vram->orphan_work, 0);
}

void svmdev_lru_init(struct svmdev_lru *lru, struct svmdev_vram *vram)
{
	if (!vram)
		return;
	lru->vram = vram;
	mutex_init(&lru->migrate_lock);
	INIT_LIST_HEAD(&lru->chunks);
	guard(spinlock)(&vram->lock);
	list_add(&lru->link, &vram->lrus);
}

void svmdev_lru_fini(struct svmdev_lru *lru)
{
	struct svmdev_chunk *chunk, *next;

	if (!lru->vram)
		return;
	mutex_destroy(&lru->migrate_lock);
	guard(spinlock)(&lru->vram->lock);
	list_for_each_entry_safe(chunk, next, &lru->chunks, link)
		svmdev_chunk_orphan(chunk);
	list_del(&lru->link);
}

struct svmdev_chunk *svmdev_chunk_alloc(struct svmdev_lru *lru)
{
	struct svmdev_chunk *chunk = kzalloc_obj(*chunk, GFP_KERNEL_ACCOUNT);

	if (!chunk)
		return NULL;
	chunk->lru = lru;
	chunk->migrating = true;
	INIT_LIST_HEAD(&chunk->link);
	return chunk;
}

/* Call this before migrate_vma_finalize(), because a CPU fault may need the extent right after. */
void svmdev_chunk_set_extent(struct svmdev_chunk *chunk, const struct migrate_vma *args,
			     enum svmdev_cause cause)
{
	pgoff_t first = linear_page_index(args->vma, args->start);
	const struct anon_vma *anon_vma = READ_ONCE(args->vma->anon_vma);

	guard(spinlock)(&chunk->lru->vram->lock);
	chunk->extent = (struct svmdev_extent){
		.chunk = chunk,
		.mm = args->vma->vm_mm,
		.anon_root = anon_vma ? anon_vma->root : NULL,
		.first = first,
		.end = first + args->npages,
		.address = args->start,
		.pages = chunk->extent.pages,
	};
	chunk->migrated_at = jiffies;
	chunk->may_bounce = cause == SVMDEV_CAUSE_DEVICE_FAULT;
}

/*
 * Puts the chunk on the LRU list. Call this after migrate_vma_finalize(): until then eviction would
 * find none of its pages, and would make it an orphan.
 */
void svmdev_chunk_commit(struct svmdev_chunk *chunk)
{
	struct svmdev_lru *lru = chunk->lru;

	guard(spinlock)(&lru->vram->lock);
	chunk->last_used = ++lru->clock;
	chunk->migrating = false;
	list_add_tail(&chunk->link, &lru->chunks);
	svmdev_chunk_free_if_unused(chunk);
}

/* Chunks that are made or touched from now on get a &svmdev_chunk.last_used greater than this. */
u64 svmdev_lru_now(struct svmdev_lru *lru)
{
	guard(spinlock)(&lru->vram->lock);
	return lru->clock;
}

/* Moves the chunks of these HMM entries to the young end of @lru. The entries may be stale. */
void svmdev_lru_touch(struct svmdev_lru *lru, const unsigned long *pfns, unsigned long count)
{
	struct svmdev_chunk *chunk, *last = NULL;

	guard(spinlock)(&lru->vram->lock);
	for (unsigned long i = 0; i < count; i++) {
		if (!svmdev_vram_has(lru->vram, pfns[i]))
			continue;
		chunk = svmdev_frame_of(hmm_pfn_to_page(pfns[i]))->chunk;
		if (!chunk || chunk == last || chunk->lru != lru || chunk->migrating)
			continue;
		chunk->last_used = ++lru->clock;
		chunk->evictions = 0;
		list_move_tail(&chunk->link, &lru->chunks);
		last = chunk;
	}
}

/* Returns the chunk to evict next, or NULL. Chunks that eviction cannot find become orphans. */
static struct svmdev_chunk *svmdev_lru_oldest(struct svmdev_lru *lru)
{
	struct svmdev_chunk *chunk, *next;

	lockdep_assert_held(&lru->vram->lock);
	list_for_each_entry_safe(chunk, next, &lru->chunks, link) {
		if (chunk->evictions < SVMDEV_EVICTIONS_MAX &&
		    atomic_read(&chunk->extent.mm->mm_users))
			return chunk;
		svmdev_chunk_orphan(chunk);
	}
	return NULL;
}

/* A successful eviction frees the chunk. Move it to the tail, so that others do not pick it too. */
static void svmdev_chunk_pick(struct svmdev_chunk *chunk, struct svmdev_extent *victim)
{
	*victim = chunk->extent;
	chunk->evictions++;
	list_move_tail(&chunk->link, &chunk->lru->chunks);
}

/* Picks the oldest chunk of @lru. Returns false if it has none. */
bool svmdev_lru_pick_own(struct svmdev_lru *lru, struct svmdev_extent *victim)
{
	struct svmdev_chunk *chunk;

	guard(spinlock)(&lru->vram->lock);
	chunk = svmdev_lru_oldest(lru);
	if (chunk)
		svmdev_chunk_pick(chunk, victim);
	return chunk;
}

/* Returns the device's list with the most pages, or @lru if none has more than it. */
static struct svmdev_lru *svmdev_lru_largest(struct svmdev_lru *lru)
{
	struct svmdev_lru *largest = lru, *other;

	list_for_each_entry(other, &lru->vram->lrus, link)
		if (svmdev_lru_oldest(other) && other->pages > largest->pages)
			largest = other;
	return largest;
}

/**
 * svmdev_lru_pick_victim() - Picks the oldest chunk of the context that has the most pages.
 * @lru: The list of the context that needs room. The caller holds its client's mmap lock.
 * @since: Chunks of @lru that were used after this time are not picked.
 * @victim: Receives the chunk's extent.
 *
 * If the victim is in another address space, the caller gets a reference to that and its mmap lock.
 * The lock is taken with a trylock, because the caller already holds an mmap lock, and must not
 * hang on another client.
 *
 * Return: 0, -EBUSY if the lock is taken, or -ENOSPC if there is nothing to evict.
 */
int svmdev_lru_pick_victim(struct svmdev_lru *lru, u64 since, struct svmdev_extent *victim)
{
	struct svmdev_chunk *chunk;
	struct mm_struct *mm;

	guard(spinlock)(&lru->vram->lock);
	chunk = svmdev_lru_oldest(svmdev_lru_largest(lru));
	if (!chunk || (chunk->lru == lru && chunk->last_used > since))
		return -ENOSPC;

	mm = chunk->extent.mm;
	if (mm != svmdev_lru_context(lru)->mirror.mm) {
		if (!mmget_not_zero(mm))
			return -EBUSY;
		if (!mmap_read_trylock(mm)) {
			mmput_async(mm);
			return -EBUSY;
		}
	}
	svmdev_chunk_pick(chunk, victim);
	return 0;
}

/* Picks the orphans in rotation. Returns false if there is none. */
bool svmdev_vram_pick_orphan(struct svmdev_vram *vram, struct svmdev_extent *victim)
{
	struct svmdev_chunk *chunk;

	guard(spinlock)(&vram->lock);
	chunk = list_first_entry_or_null(&vram->orphans, struct svmdev_chunk, link);
	if (!chunk)
		return false;
	*victim = chunk->extent;
	list_move_tail(&chunk->link, &vram->orphans);
	return true;
}

/* The part of @vma that has the extent's offsets. It may be empty. */
struct svmdev_span svmdev_extent_in(const struct svmdev_extent *extent, struct vm_area_struct *vma)
{
	pgoff_t low = vma->vm_pgoff, high = low + vma_pages(vma);

	return (struct svmdev_span){
		vma->vm_start + ((clamp(extent->first, low, high) - low) << PAGE_SHIFT),
		vma->vm_start + ((clamp(extent->end, low, high) - low) << PAGE_SHIFT),
	};
}

/* Counts the fault, and returns the pages that it should take back. They are in one block. */
struct svmdev_span svmdev_note_cpu_fault(const struct vm_fault *vmf)
{
	struct svmdev_vram *vram = svmdev_vram_of(vmf->page);
	struct svmdev_span page = { vmf->address, vmf->address + PAGE_SIZE };
	struct svmdev_span block = svmdev_span_of_block(vmf->address);
	struct svmdev_context *ctx;
	struct svmdev_chunk *chunk;

	guard(spinlock)(&vram->lock);
	chunk = svmdev_frame_of(vmf->page)->chunk;
	if (!chunk->extent.mm)
		return page;
	if (chunk->lru) {
		ctx = svmdev_lru_context(chunk->lru);
		atomic64_inc(&ctx->counters.cpu_faults);
		if (svmdev_advice_at(&ctx->advice, vmf->address, &block) == DRM_SVMDEV_ADVICE_VRAM)
			return page;
	}
	return svmdev_span_clip(svmdev_extent_in(&chunk->extent, vmf->vma), block.start, block.end);
}

static void svmdev_chunk_note_migrated_out(struct svmdev_chunk *chunk, unsigned long pages,
					   enum svmdev_cause cause, bool to_peer)
{
	struct svmdev_context *ctx = svmdev_lru_context(chunk->lru);
	bool forced = cause == SVMDEV_CAUSE_CPU_FAULT || cause == SVMDEV_CAUSE_EVICTION ||
		      (cause == SVMDEV_CAUSE_DEVICE_FAULT && to_peer);

	atomic64_add(pages, to_peer ? &ctx->counters.pages_to_peers : &ctx->counters.pages_to_ram);
	if (cause == SVMDEV_CAUSE_EVICTION)
		atomic64_add(pages, &ctx->counters.pages_evicted);
	if (forced && chunk->may_bounce &&
	    time_is_after_jiffies(chunk->migrated_at + SVMDEV_BOUNCE_TIME))
		svmdev_advice_note_bounce(&ctx->advice, chunk->extent.address);
	chunk->may_bounce = false;
}

/*
 * Counts the pages that migrate_vma_pages() has moved out of device memory. Returns the id of the
 * context that owned them, or 0 for orphans.
 */
u64 svmdev_note_migrated_out(const struct migrate_vma *args, enum svmdev_cause cause)
{
	u64 id = 0;

	for (unsigned long i = 0; i < args->npages; i++) {
		struct page *from = migrate_pfn_to_page(args->src[i]);
		struct page *to = migrate_pfn_to_page(args->dst[i]);
		struct svmdev_chunk *chunk;

		if (!from || !is_device_private_page(from))
			continue;

		guard(spinlock)(&svmdev_vram_of(from)->lock);
		chunk = svmdev_frame_of(from)->chunk;
		if (!chunk->lru)
			continue;
		/* The page was found but did not move, so its chunk must not become an orphan. */
		if (!(args->src[i] & MIGRATE_PFN_MIGRATE)) {
			chunk->evictions = 0;
			continue;
		}
		svmdev_chunk_note_migrated_out(chunk, svmdev_entry_pages(args->src[i]), cause,
					       is_device_private_page(to));
		id = svmdev_lru_context(chunk->lru)->id;
	}
	return id;
}
