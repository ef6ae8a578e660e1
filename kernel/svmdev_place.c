// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Placement
 *
 * Pages migrate to device memory when the client asks, or when the device faults in a range whose
 * advice (&struct svmdev_advice) says so. Only private anonymous pages migrate. A page's location
 * never changes a result, so a page that cannot move stays where it is, without an error.
 *
 * A request walks its range a block at a time, and drops the mmap lock between blocks. For each
 * block it looks where the pages are, evicts others to make room, breaks copy-on-write, and
 * migrates.
 *
 * If the CPU and the device both keep touching a block, it would bounce between them for ever.
 * After three bounces in quick succession the block counts as thrashing, and device faults leave it
 * where it is for a while. The same holds for two devices that take a block from each other.
 */

#include <linux/cleanup.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/userfaultfd_k.h>

#include "svmdev_context.h"
#include "svmdev_inbound.h"
#include "svmdev_migrate.h"
#include "svmdev_place.h"

/* How many ticks to wait for the mmap lock of a client that should be evicted. */
#define SVMDEV_BUSY_TICKS 16

/**
 * struct svmdev_walk - A walk over the range of one request or device fault, a piece at a time.
 */
struct svmdev_walk {
	/** @ctx: The client's context. */
	struct svmdev_context *ctx;
	/** @cause: Why pages move. */
	enum svmdev_cause cause;
	/** @since: &svmdev_lru.clock at the start. Chunks used after that are not evicted. */
	u64 since;
	/** @span: The whole range. */
	struct svmdev_span span;
	/** @in_vram: For LOCATE, the number of pages found in this device's memory. */
	unsigned long in_vram;
	/** @devices: For LOCATE, a bit for each device on which any page was found. */
	unsigned long devices;
	/** @wanted: The number of pages that it tried to migrate to this device. */
	unsigned long wanted;
	/** @moved: The number of those that did migrate. */
	unsigned long moved;

	/** @vma: The piece's mapping, which is anonymous. The mmap lock is held. */
	struct vm_area_struct *vma;
	/** @piece: The current piece. It lies in one VMA and one block, and has one advice. */
	struct svmdev_span piece;
	/** @advice: The piece's &enum drm_svmdev_advice. */
	u32 advice;
	/** @pfns: HMM's entries for the piece. They may be stale, so they serve only as hints. */
	unsigned long pfns[SVMDEV_BLOCK_PAGES];
	/** @migrate: The arrays for each migration. */
	struct svmdev_migrate_pfns migrate;
};

static struct svmdev_walk *svmdev_walk_alloc(struct svmdev_context *ctx, enum svmdev_cause cause,
					     struct svmdev_span span)
{
	struct svmdev_walk *walk = kvmalloc_obj(*walk);

	if (!walk)
		return NULL;
	memset(walk, 0, offsetof(struct svmdev_walk, pfns));
	walk->ctx = ctx;
	walk->cause = cause;
	walk->since = svmdev_lru_now(&ctx->lru);
	walk->span = span;
	return walk;
}

static int svmdev_walk_read(struct svmdev_walk *walk)
{
	return svmdev_mirror_read(&walk->ctx->mirror, walk->piece.start, walk->piece.end,
				  walk->pfns);
}

/* Counts the piece's pages that pass @test, and sets @span from the first to the last of them. */
static unsigned long svmdev_walk_find(const struct svmdev_walk *walk,
				      bool (*test)(const struct svmdev_walk *walk,
						   unsigned long pfn),
				      struct svmdev_span *span)
{
	unsigned long count = 0, address = walk->piece.start;

	for (const unsigned long *pfn = walk->pfns; address < walk->piece.end;
	     address += PAGE_SIZE) {
		if (!test(walk, *pfn++))
			continue;
		if (!count++)
			span->start = address;
		span->end = address + PAGE_SIZE;
	}
	return count;
}

/* Whether the page is write-protected in a writable mapping, as for copy-on-write. */
static bool svmdev_walk_is_read_only(const struct svmdev_walk *walk, unsigned long pfn)
{
	return walk->vma->vm_flags & VM_WRITE && pfn & HMM_PFN_VALID && !(pfn & HMM_PFN_WRITE) &&
	       !is_zero_pfn(page_to_pfn(hmm_pfn_to_page(pfn)));
}

static bool svmdev_walk_is_read_only_in_vram(const struct svmdev_walk *walk, unsigned long pfn)
{
	return svmdev_pfn_vram(pfn) && svmdev_walk_is_read_only(walk, pfn);
}

static bool svmdev_walk_is_elsewhere(const struct svmdev_walk *walk, unsigned long pfn)
{
	return !svmdev_vram_has(walk->ctx->lru.vram, pfn);
}

static bool svmdev_walk_is_on_peer(const struct svmdev_walk *walk, unsigned long pfn)
{
	return svmdev_pfn_vram(pfn) && svmdev_walk_is_elsewhere(walk, pfn);
}

/* HMM reports an error for each page without PROT_READ, so such a page may be anywhere. */
static bool svmdev_walk_may_be_in_vram(const struct svmdev_walk *walk, unsigned long pfn)
{
	return svmdev_pfn_vram(pfn) || pfn & HMM_PFN_ERROR;
}

/* Moves the pages that pass @test to RAM, with those between them. Returns how many passed. */
static long svmdev_walk_to_ram_if(struct svmdev_walk *walk,
				  bool (*test)(const struct svmdev_walk *walk, unsigned long pfn))
{
	struct svmdev_span span;
	long count = svmdev_walk_find(walk, test, &span);
	int err;

	if (!count)
		return 0;
	err = svmdev_migrate_to_ram(&walk->migrate, walk->vma, span, walk->cause);
	return err ?: count;
}

static int svmdev_walk_to_ram(struct svmdev_walk *walk)
{
	int err;

	if (!READ_ONCE(walk->vma->anon_vma))
		return 0;
	err = svmdev_walk_read(walk);
	if (err)
		return err;
	return min(svmdev_walk_to_ram_if(walk, svmdev_walk_may_be_in_vram), 0);
}

static int svmdev_walk_touch(struct svmdev_walk *walk)
{
	struct svmdev_lru *lru = &walk->ctx->lru;
	int err;

	if (!READ_ONCE(walk->vma->anon_vma))
		return 0;
	err = svmdev_walk_read(walk);
	if (!err)
		svmdev_lru_touch(lru, walk->pfns, svmdev_span_pages(walk->piece));
	return err;
}

/* Evicts until @pages pages are free, if it can. Returns whether any page is free. */
static bool svmdev_walk_make_room(struct svmdev_walk *walk, unsigned long pages)
{
	struct svmdev_lru *lru = &walk->ctx->lru;
	int ticks = SVMDEV_BUSY_TICKS;
	struct svmdev_extent victim;

	/* Other clients may take the room as fast as it is made, so the tries are counted. */
	for (int i = 0; i < SVMDEV_BLOCK_PAGES && svmdev_vram_room(lru->vram) < pages; i++) {
		long err = svmdev_lru_pick_victim(lru, walk->since, &victim);

		if (err == -EBUSY && ticks--) {
			schedule_timeout_killable(1);
			continue;
		}
		if (err)
			break;
		err = svmdev_migrate_extent(&walk->migrate, &victim, SVMDEV_CAUSE_EVICTION);
		if (victim.mm != walk->vma->vm_mm) {
			mmap_read_unlock(victim.mm);
			mmput_async(victim.mm);
		}
		if (err < 0 || fatal_signal_pending(current))
			break;
		cond_resched();
	}
	return svmdev_vram_room(lru->vram);
}

/*
 * Breaks copy-on-write, because a read-only page would still be read-only in device memory. With
 * @missing, it also faults in the pages that are not present.
 */
static void svmdev_walk_fault_in(struct svmdev_walk *walk, bool missing)
{
	unsigned int flags = FAULT_FLAG_REMOTE;

	if (walk->vma->vm_flags & VM_WRITE)
		flags |= FAULT_FLAG_WRITE;
	for (unsigned long i = 0; i < svmdev_span_pages(walk->piece); i++) {
		unsigned long pfn = walk->pfns[i];

		if (pfn & HMM_PFN_VALID ? !svmdev_walk_is_read_only(walk, pfn) : !missing)
			continue;
		if (fixup_user_fault(walk->vma->vm_mm, walk->piece.start + i * PAGE_SIZE, flags,
				     NULL))
			return;
	}
}

/* Returns the MIGRATE_VMA_SELECT_ flags to use besides MIGRATE_VMA_SELECT_SYSTEM. */
static unsigned long svmdev_walk_selection(const struct svmdev_walk *walk, bool again)
{
	struct svmdev_span span;
	unsigned long select = 0;

	/* This flag briefly unmaps the device's own pages too, so set it only if a peer has any. */
	if (svmdev_walk_find(walk, svmdev_walk_is_on_peer, &span))
		select |= MIGRATE_VMA_SELECT_DEVICE_PRIVATE;
	/*
	 * Without this flag Linux splits a huge page. A second try needs that, as the device may
	 * have no huge page free. So does DRM_SVMDEV_ADVICE_VRAM, under which a CPU fault takes
	 * back only one small page.
	 */
	if (!again && walk->advice != DRM_SVMDEV_ADVICE_VRAM && hmm_pfn_to_map_order(walk->pfns[0]))
		select |= MIGRATE_VMA_SELECT_COMPOUND;
	return select;
}

/* Returns how many pages did not move, or an error. -ENOSPC means that there is no more room. */
static long svmdev_walk_try_vram(struct svmdev_walk *walk, bool again)
{
	struct svmdev_span span;
	long wanted, ret;

	ret = svmdev_walk_read(walk);
	if (ret)
		return ret;
	/* Linux breaks copy-on-write only in RAM, so such pages must go there first. */
	ret = svmdev_walk_to_ram_if(walk, svmdev_walk_is_read_only_in_vram);
	if (ret > 0)
		ret = svmdev_walk_read(walk);
	if (ret)
		return ret;

	svmdev_lru_touch(&walk->ctx->lru, walk->pfns, svmdev_span_pages(walk->piece));
	wanted = svmdev_walk_find(walk, svmdev_walk_is_elsewhere, &span);
	if (!wanted)
		return 0;
	walk->wanted += wanted;
	if (!svmdev_walk_make_room(walk, wanted))
		return -ENOSPC;

	svmdev_walk_fault_in(walk, again);
	ret = svmdev_migrate_to_vram(walk->ctx, &walk->migrate, walk->vma, span,
				     svmdev_walk_selection(walk, again), walk->cause);
	if (ret < 0)
		return ret;
	walk->moved += ret;
	return max(wanted - ret, 0);
}

/*
 * migrate_vma_setup() accepts more than this. But locked pages should stay in RAM, a userfaultfd's
 * handler expects to find its pages there, and device memory has no arm64 memory tags.
 */
static bool svmdev_vma_may_enter_vram(struct vm_area_struct *vma)
{
	return vma_is_anonymous(vma) && vma->vm_flags & VM_READ && !userfaultfd_armed(vma) &&
	       !(vma->vm_flags & (VM_LOCKED | VM_SPECIAL | VM_SHADOW_STACK | VM_MTE));
}

/*
 * Migrates a piece in up to two tries. HMM shows a hole and a swapped-out page alike, and faulting
 * in a hole would waste a page of RAM. So the first try faults in neither, and fills the holes
 * directly in device memory. The second faults in whatever is still missing.
 */
static int svmdev_walk_to_vram(struct svmdev_walk *walk)
{
	struct svmdev_inbound inbound = { .mm = walk->vma->vm_mm, .span = walk->piece };
	struct svmdev_context *ctx = walk->ctx;
	long left;

	if (!svmdev_vma_may_enter_vram(walk->vma) || walk->advice == DRM_SVMDEV_ADVICE_RAM)
		return 0;
	if (mutex_lock_killable(&ctx->lru.migrate_lock))
		return -EINTR;
	svmdev_inbound_begin(&inbound);
	left = READ_ONCE(ctx->ended) ? -ENODEV : svmdev_walk_try_vram(walk, false);
	if (left > 0)
		left = svmdev_walk_try_vram(walk, true);
	svmdev_inbound_end(&inbound);
	mutex_unlock(&ctx->lru.migrate_lock);
	return min(left, 0);
}

static int svmdev_walk_locate(struct svmdev_walk *walk)
{
	int err = svmdev_walk_read(walk);

	for (unsigned long i = 0; !err && i < svmdev_span_pages(walk->piece); i++) {
		struct svmdev_vram *vram = svmdev_pfn_vram(walk->pfns[i]);

		if (!vram)
			continue;
		walk->in_vram += vram == walk->ctx->lru.vram;
		walk->devices |= BIT(vram->device);
	}
	return err;
}

/* Runs @step on the first piece of @rest, if that is anonymous, and takes the piece off @rest. */
static int svmdev_walk_step(struct svmdev_walk *walk, struct svmdev_span *rest,
			    int (*step)(struct svmdev_walk *walk))
{
	struct svmdev_span piece = *rest;

	walk->vma = find_vma_intersection(walk->ctx->mirror.mm, rest->start, rest->end);
	if (walk->vma)
		piece = svmdev_span_clip_to_vma(piece, walk->vma);
	if (!walk->vma || !vma_is_anonymous(walk->vma)) {
		rest->start = piece.end;
		return 0;
	}
	piece.end = pmd_addr_end(piece.start, piece.end);
	walk->advice = svmdev_advice_at(&walk->ctx->advice, piece.start, &piece);
	walk->piece = piece;
	rest->start = piece.end;
	return step(walk);
}

/* Drops the mmap lock between pieces, so that a long range does not hold the client up. */
static int svmdev_walk_run(struct svmdev_walk *walk, int (*step)(struct svmdev_walk *walk))
{
	struct svmdev_span rest = walk->span;
	struct mm_struct *mm = walk->ctx->mirror.mm;
	int err = 0;

	while (!err && !svmdev_span_is_empty(rest)) {
		if (fatal_signal_pending(current) || mmap_read_lock_killable(mm))
			return -EINTR;
		err = svmdev_walk_step(walk, &rest, step);
		mmap_read_unlock(mm);
		cond_resched();
	}
	return err;
}

int svmdev_place_migrate(struct svmdev_context *ctx, struct svmdev_span span, u32 place)
{
	struct svmdev_walk *walk __free(kvfree) =
		svmdev_walk_alloc(ctx, SVMDEV_CAUSE_REQUEST, span);
	int err = 0;

	if (!walk)
		return -ENOMEM;
	if (place == DRM_SVMDEV_PLACE_RAM)
		return svmdev_walk_run(walk, svmdev_walk_to_ram);

	/* Touch the pages that are already there, or the range's start could evict its end. */
	if (READ_ONCE(ctx->lru.pages) && svmdev_span_pages(span) > svmdev_vram_room(ctx->lru.vram))
		err = svmdev_walk_run(walk, svmdev_walk_touch);
	if (!err)
		err = svmdev_walk_run(walk, svmdev_walk_to_vram);
	return err == -ENOSPC ? 0 : err;
}

int svmdev_place_advise(struct svmdev_context *ctx, struct svmdev_span span, u32 advice)
{
	int err = svmdev_advice_set(&ctx->advice, span, advice);

	if (err)
		return err;
	if (svmdev_advice_moves_on_fault(advice))
		svmdev_mirror_invalidate(&ctx->mirror, span.start, span.end);
	if (advice == DRM_SVMDEV_ADVICE_RAM)
		return svmdev_place_migrate(ctx, span, DRM_SVMDEV_PLACE_RAM);
	if (advice == DRM_SVMDEV_ADVICE_VRAM)
		return svmdev_place_migrate(ctx, span, DRM_SVMDEV_PLACE_VRAM);
	return 0;
}

int svmdev_place_locate(struct svmdev_context *ctx, struct svmdev_span span,
			struct drm_svmdev_locate *found)
{
	struct svmdev_walk *walk __free(kvfree) =
		svmdev_walk_alloc(ctx, SVMDEV_CAUSE_REQUEST, span);
	int err;

	if (!walk)
		return -ENOMEM;
	err = svmdev_walk_run(walk, svmdev_walk_locate);
	found->in_vram = walk->in_vram;
	found->devices = walk->devices;
	return err;
}

/*
 * Moves what it can of @span, which lies in one block, for a device fault at @address. The caller
 * holds the client's mmap lock, and maps the pages wherever they end up.
 */
void svmdev_place_for_fault(struct svmdev_context *ctx, unsigned long address,
			    struct svmdev_span span)
{
	struct vm_area_struct *vma = vma_lookup(ctx->mirror.mm, address);
	struct svmdev_walk *walk;

	if (!svmdev_vma_may_enter_vram(vma))
		return;
	span = svmdev_span_clip_to_vma(span, vma);
	walk = svmdev_walk_alloc(ctx, SVMDEV_CAUSE_DEVICE_FAULT, span);
	if (!walk)
		return;

	svmdev_walk_step(walk, &span, svmdev_walk_to_vram);
	/* Even a failed try unmaps the pages from the device, so count it as a bounce. */
	if (walk->wanted && !walk->moved)
		svmdev_advice_note_bounce(&ctx->advice, address);
	kvfree(walk);
}

/* Moves the context's chunks to RAM, oldest first, but makes no more than @tries attempts. */
static int svmdev_place_all_to_ram(struct svmdev_context *ctx, enum svmdev_cause cause,
				   unsigned long tries)
{
	struct svmdev_migrate_pfns *pfns __free(kvfree) = kvmalloc_obj(*pfns);
	struct svmdev_lru *lru = &ctx->lru;
	struct svmdev_extent extent;
	int err = pfns ? 0 : -ENOMEM;
	bool found = true;

	while (!err && found && tries--) {
		if (fatal_signal_pending(current) || mmap_read_lock_killable(ctx->mirror.mm))
			return -EINTR;
		found = svmdev_lru_pick_own(lru, &extent);
		if (found)
			err = min(svmdev_migrate_extent(pfns, &extent, cause), 0);
		mmap_read_unlock(ctx->mirror.mm);
		cond_resched();
	}
	return err;
}

/* Evicts all of the context's pages. The caller may be any process. */
int svmdev_place_evict(struct svmdev_context *ctx)
{
	unsigned long pages = READ_ONCE(ctx->lru.pages);
	int err;

	if (!pages || !mmget_not_zero(ctx->mirror.mm))
		return 0;
	/* The client may keep adding chunks. It has no more than @pages now, so stop there. */
	err = svmdev_place_all_to_ram(ctx, SVMDEV_CAUSE_EVICTION, pages);
	mmput_async(ctx->mirror.mm);
	return err;
}

/* Returns the pages of a context that has ended to RAM. The caller is its client. */
void svmdev_place_close(struct svmdev_context *ctx)
{
	struct svmdev_lru *lru = &ctx->lru;

	if (!lru->vram)
		return;
	/* Whoever takes the lock after this sees that the context has ended. */
	scoped_guard(mutex, &lru->migrate_lock)
		if (!READ_ONCE(lru->pages))
			return;
	svmdev_place_all_to_ram(ctx, SVMDEV_CAUSE_CLOSE, ULONG_MAX);
}
