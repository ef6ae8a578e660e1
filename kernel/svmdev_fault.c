// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Device faults
 *
 * The worker sees its client through two VM_PFNMAP mappings, the windows, which cover all of its
 * address space but the aperture where it lives. A page fault in a window is a device fault:
 *
 * 1. Under the worker's mmap lock, allocate the page table for the 2 MiB block. Drop the lock.
 * 2. If the page is being invalidated, or is moving to device memory, sleep until that ends. The
 *    sleep is killable, and holds no lock.
 * 3. Under the client's mmap lock, check the mapping, have the mirror watch the range, and take a
 *    snapshot with hmm_range_fault().
 * 4. If the page is missing, or read-only for a write, call fixup_user_fault() and look again.
 * 5. Under the mirror's lock, write those entries that no invalidation has touched since step 3.
 *
 * No page is pinned. An access that the client could not make either raises SIGBUS in the worker.
 *
 * HMM only takes snapshots here. Asked to fault, it would fault every page to the end of its range,
 * while the device wants one missing page and only those neighbours that are present already.
 * hmm_range_fault_unlocked_timeout() does not serve either, as it starts with
 * mmu_interval_read_begin(), which waits for invalidations of any page at all.
 */

#include <linux/fs.h>
#include <linux/hmm.h>
#include <linux/magic.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/userfaultfd_k.h>

#include "svmdev_context.h"
#include "svmdev_fault.h"
#include "svmdev_inbound.h"
#include "svmdev_inject.h"
#include "svmdev_mmu.h"
#include "svmdev_place.h"

/* How many pages a fault looks at on each side of a missing page. It also bounds prefaulting. */
#define SVMDEV_AROUND_PAGES 32
/* A missing page after this many present ones is taken as a sign of sequential access. */
#define SVMDEV_SEQUENTIAL_PAGES 4

/*
 * HMM reports the pages of some of these mappings, but mapping them again would break their owners'
 * rules. vma_is_secretmem() is not exported, so look at the file system instead.
 */
static bool svmdev_vma_is_shareable(struct vm_area_struct *vma)
{
	if (vma->vm_flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP | VM_SHADOW_STACK) || vma_is_dax(vma))
		return false;
	return !vma->vm_file || file_inode(vma->vm_file)->i_sb->s_magic != SECRETMEM_MAGIC;
}

static u32 svmdev_vma_refusal(struct vm_area_struct *vma, bool write)
{
	if (!vma)
		return DRM_SVMDEV_LOSS_UNMAPPED;
	if (!(vma->vm_flags & VM_READ))
		return DRM_SVMDEV_LOSS_NO_ACCESS;
	if (!svmdev_vma_is_shareable(vma))
		return DRM_SVMDEV_LOSS_UNSHAREABLE;
	if (write && !(vma->vm_flags & VM_WRITE))
		return DRM_SVMDEV_LOSS_READ_ONLY;
	return 0;
}

static int svmdev_fault_refuse(struct svmdev_fault *fault, u32 reason)
{
	fault->refusal = reason;
	return -EFAULT;
}

static unsigned long svmdev_fault_pfn(const struct svmdev_fault *fault, unsigned long address)
{
	return fault->pfns[pte_index(address)];
}

static bool svmdev_fault_is_ready(const struct svmdev_fault *fault, unsigned long address)
{
	return svmdev_fault_pfn(fault, address) & (fault->write ? HMM_PFN_WRITE : HMM_PFN_VALID);
}

/*
 * Reads at most @reach pages on each side of the fault, within its bounds and its VMA. Returns
 * -EAGAIN if the fault's own page is being invalidated.
 */
static int svmdev_fault_snapshot(struct svmdev_mirror *mirror, struct svmdev_fault *fault,
				 unsigned long reach, struct svmdev_span *span)
{
	struct vm_area_struct *vma = vma_lookup(mirror->mm, fault->address);
	unsigned long below = min(reach << PAGE_SHIFT, fault->address - fault->bounds.start);
	unsigned long above = min(reach << PAGE_SHIFT, fault->bounds.end - fault->address);
	u32 refusal = svmdev_vma_refusal(vma, fault->write);
	int err;

	if (refusal)
		return svmdev_fault_refuse(fault, refusal);

	span->start = max(fault->address - below, vma->vm_start);
	span->end = min(fault->address + above, vma->vm_end);
	if (!svmdev_mirror_track(mirror, fault, *span))
		return -EAGAIN;
	err = svmdev_mirror_read(mirror, span->start, span->end,
				 &fault->pfns[pte_index(span->start)]);
	if (err == -EINTR)
		return err;
	/*
	 * In anonymous memory, HMM reports an error only for a huge page that another driver holds.
	 * That page is just missing, and a fault brings it back.
	 */
	if (err ||
	    (svmdev_fault_pfn(fault, fault->address) & HMM_PFN_ERROR && !vma_is_anonymous(vma)))
		return svmdev_fault_refuse(fault, DRM_SVMDEV_LOSS_UNSHAREABLE);
	return 0;
}

/* Whether the page is missing or, for a write, is the zero page. */
static bool svmdev_fault_is_unpopulated(const struct svmdev_fault *fault, unsigned long address)
{
	unsigned long pfn = svmdev_fault_pfn(fault, address);

	return !(pfn & HMM_PFN_VALID) ||
	       (fault->write && is_zero_pfn(page_to_pfn(hmm_pfn_to_page(pfn))));
}

/*
 * A device fault costs several CPU faults, so prefault when the device runs sequentially through
 * new anonymous memory. Populate no more pages than it has just passed. Returns the end of the
 * pages to populate.
 */
static unsigned long svmdev_fault_prefault_end(struct mm_struct *mm,
					       const struct svmdev_fault *fault,
					       const struct svmdev_span *around)
{
	struct vm_area_struct *vma = vma_lookup(mm, fault->address);
	unsigned long start = fault->address, end = fault->address, limit;

	if (!vma_is_anonymous(vma) || userfaultfd_armed(vma))
		return end;

	while (start > around->start && svmdev_fault_is_ready(fault, start - PAGE_SIZE))
		start -= PAGE_SIZE;
	if (fault->address - start < SVMDEV_SEQUENTIAL_PAGES * PAGE_SIZE)
		return end;

	limit = min(around->end, fault->address + (fault->address - start));
	while (end < limit && svmdev_fault_is_unpopulated(fault, end))
		end += PAGE_SIZE;
	return end;
}

/* Faults the page in for the client. This may drop the mmap lock and take it again. */
static int svmdev_fault_populate(struct mm_struct *mm, struct svmdev_fault *fault,
				 const struct svmdev_span *around)
{
	unsigned int flags = FAULT_FLAG_REMOTE | (fault->write ? FAULT_FLAG_WRITE : 0);
	unsigned long end = svmdev_fault_prefault_end(mm, fault, around);
	bool unlocked = false;
	u32 refusal;
	int err;

	/* Stop if the lock was dropped, because the mapping may have changed. */
	for (unsigned long ahead = fault->address + PAGE_SIZE; ahead < end; ahead += PAGE_SIZE)
		if (fixup_user_fault(mm, ahead, flags, &unlocked) || unlocked)
			break;

	err = fixup_user_fault(mm, fault->address, flags, &unlocked);
	if (!err || err == -ENOMEM || err == -EINTR)
		return err;

	refusal = svmdev_vma_refusal(vma_lookup(mm, fault->address), fault->write);
	return svmdev_fault_refuse(fault, refusal ?: DRM_SVMDEV_LOSS_NO_PAGE);
}

/* Whether the fault is a write, and the page at @address is read-only in @vram. */
static bool svmdev_fault_is_cow_in(const struct svmdev_vram *vram, const struct svmdev_fault *fault,
				   unsigned long address)
{
	return svmdev_vram_has(vram, svmdev_fault_pfn(fault, address)) &&
	       !svmdev_fault_is_ready(fault, address);
}

/*
 * Returns whether pages should migrate to this device before the fault maps them, and if so sets
 * @span to them. They migrate if the advice says so. They also do if the device writes to pages
 * that are in its memory but read-only, as after fork(): Linux resolves such a write fault only in
 * RAM, so the pages go there and come back.
 */
static bool svmdev_fault_should_migrate(struct svmdev_context *ctx,
					const struct svmdev_fault *fault, struct svmdev_span *span)
{
	unsigned long start = fault->address, end = fault->address;
	const struct svmdev_vram *vram = ctx->lru.vram;

	if (!svmdev_advice_moves_on_fault(fault->advice) &&
	    !svmdev_fault_is_cow_in(vram, fault, start))
		return false;
	if (svmdev_advice_is_thrashing(&ctx->advice, fault->address))
		return false;
	if (!svmdev_vram_has(vram, svmdev_fault_pfn(fault, fault->address))) {
		*span = fault->bounds;
		return true;
	}

	while (end < span->end && svmdev_fault_is_cow_in(vram, fault, end))
		end += PAGE_SIZE;
	if (end == start)
		return false;
	while (start > span->start && svmdev_fault_is_cow_in(vram, fault, start - PAGE_SIZE))
		start -= PAGE_SIZE;
	*span = (struct svmdev_span){ start, end };
	return true;
}

/*
 * Fills in the fault's snapshot, migrating or populating pages as needed. If the page was present
 * or is huge, the snapshot covers its whole block. Otherwise it covers only the pages around it.
 */
static int svmdev_fault_gather(struct svmdev_context *ctx, struct svmdev_fault *fault)
{
	struct svmdev_mirror *mirror = &ctx->mirror;
	struct svmdev_span span;
	int err;

	if (svmdev_inbound_covers(mirror->mm, fault->address))
		return -EAGAIN;
	err = svmdev_fault_snapshot(mirror, fault, SVMDEV_AROUND_PAGES, &span);
	if (!err && svmdev_fault_should_migrate(ctx, fault, &span)) {
		svmdev_place_for_fault(ctx, fault->address, span);
		err = svmdev_fault_snapshot(mirror, fault, SVMDEV_AROUND_PAGES, &span);
	}
	if (err)
		return err;

	if (!svmdev_fault_is_ready(fault, fault->address)) {
		err = svmdev_fault_populate(mirror->mm, fault, &span);
		if (err)
			return err;
		err = svmdev_fault_snapshot(mirror, fault, SVMDEV_AROUND_PAGES, &span);
		if (err || !hmm_pfn_to_map_order(svmdev_fault_pfn(fault, fault->address)))
			return err;
	}
	return svmdev_fault_snapshot(mirror, fault, SVMDEV_BLOCK_PAGES, &span);
}

/* Sleeps while the page is being invalidated or migrated. The caller holds no lock. */
static int svmdev_fault_wait(struct svmdev_context *ctx, const struct svmdev_fault *fault)
{
	int err = svmdev_inflight_wait(&ctx->mirror.inflight, fault->address);

	return err ?: svmdev_inbound_wait(ctx->mirror.mm, fault->address);
}

static int svmdev_fault_read_client(struct svmdev_context *ctx, struct svmdev_fault *fault)
{
	struct svmdev_mirror *mirror = &ctx->mirror;
	int err;

	if (!mmget_not_zero(mirror->mm))
		return -EPIPE;

	do {
		err = svmdev_fault_wait(ctx, fault) ?: mmap_read_lock_killable(mirror->mm);
		if (err)
			break;
		err = svmdev_fault_gather(ctx, fault);
		mmap_read_unlock(mirror->mm);
	} while (err == -EAGAIN);
	/* The last mmput() tears the address space down, which a page fault should not wait for. */
	mmput_async(mirror->mm);
	return err;
}

/**
 * svmdev_fault_resolve() - Maps the page that the device touched, and its present neighbours.
 * @ctx: The client's context.
 * @mmu: The faulting worker's MMU.
 * @fault: Has been through svmdev_mmu_prepare(). The caller holds no mmap lock.
 *
 * If the page is invalidated meanwhile, it is left out and the device faults again.
 *
 * Return: The number of entries written, -EFAULT with &svmdev_fault.refusal set, -EPIPE if client
 * or worker is gone, -ENOMEM or -EINTR.
 */
long svmdev_fault_resolve(struct svmdev_context *ctx, struct svmdev_mmu *mmu,
			  struct svmdev_fault *fault)
{
	struct svmdev_mirror *mirror = &ctx->mirror;
	long ret;

	fault->bounds = svmdev_span_of_block(fault->address);
	fault->advice = svmdev_advice_at(&ctx->advice, fault->address, &fault->bounds);
	INIT_LIST_HEAD(&fault->link);
	if (svmdev_should_fail_allocation())
		return -ENOMEM;
	fault->pfns = kzalloc_objs(*fault->pfns, SVMDEV_BLOCK_PAGES);
	if (!fault->pfns)
		return -ENOMEM;

	ret = svmdev_fault_read_client(ctx, fault);
	if (ret) {
		svmdev_mirror_untrack(mirror, fault);
	} else {
		svmdev_delay_commit();
		ret = svmdev_mirror_commit(mirror, mmu, fault);
	}
	kfree(fault->pfns);
	return ret;
}
