// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writes and clears the entries of a worker's windows. The entries hold no reference to a page. */

#include <linux/hmm.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "svmdev_accel.h"
#include "svmdev_fault.h"
#include "svmdev_mmu.h"

/* Marks the blocks that have an entry set. */
#define SVMDEV_BLOCK_IN_USE XA_MARK_0

/* Lives as long as the worker, as its page table does. */
struct svmdev_block {
	DECLARE_BITMAP(mapped, SVMDEV_BLOCK_PAGES);
};

/* Visits the blocks in use that overlap the range, which must not be empty. */
#define svmdev_for_each_block(mmu, block, index, start, end) \
	for ((index) = (start) / SVMDEV_BLOCK_SIZE;          \
	     ((block) = svmdev_mmu_next_block(mmu, &(index), end)); (index)++)

static struct svmdev_block *svmdev_mmu_next_block(struct svmdev_mmu *mmu, unsigned long *index,
						  unsigned long end)
{
	unsigned long last = (end - 1) / SVMDEV_BLOCK_SIZE;

	return *index > last ? NULL : xa_find(&mmu->blocks, index, last, SVMDEV_BLOCK_IN_USE);
}

/* The number of pages in block @index that lie below @address. */
static unsigned int svmdev_block_offset(unsigned long index, unsigned long address)
{
	unsigned long base = index * SVMDEV_BLOCK_SIZE;

	return (clamp(address, base, base + SVMDEV_BLOCK_SIZE) - base) >> PAGE_SHIFT;
}

void svmdev_mmu_init(struct svmdev_mmu *mmu)
{
	xa_init_flags(&mmu->blocks, XA_FLAGS_ACCOUNT);
}

void svmdev_mmu_fini(struct svmdev_mmu *mmu)
{
	struct svmdev_block *block;
	unsigned long index;

	xa_for_each(&mmu->blocks, index, block)
		kfree(block);
	xa_destroy(&mmu->blocks);
}

static int svmdev_mmu_keep_entry(pte_t *pte, unsigned long address, void *data)
{
	return 0;
}

/* Allocates what mapping the block at @address needs, which cannot be done under the lock. */
int svmdev_mmu_prepare(struct svmdev_mmu *mmu, struct vm_area_struct *window, unsigned long address)
{
	unsigned long index = address / SVMDEV_BLOCK_SIZE;
	struct svmdev_block *block;
	int err;

	mmap_assert_locked(window->vm_mm);
	if (xa_load(&mmu->blocks, index))
		return 0;

	err = apply_to_page_range(window->vm_mm, address, PAGE_SIZE, svmdev_mmu_keep_entry, NULL);
	if (err)
		return err;

	block = kzalloc(sizeof(*block), GFP_KERNEL_ACCOUNT);
	if (!block)
		return -ENOMEM;
	err = xa_insert(&mmu->blocks, index, block, GFP_KERNEL_ACCOUNT);
	if (err)
		kfree(block);
	return err == -EBUSY ? 0 : err;
}

/* The client's entry may be clean and a window's dirty bit is never read, so dirty the folio now. */
static bool svmdev_mmu_allow_write(struct folio *folio, bool written)
{
	if (folio_test_dirty(folio))
		return true;
	/* Only a real write may cancel MADV_FREE. */
	if (!written && folio_test_anon(folio) && !folio_test_swapbacked(folio))
		return false;
	folio_mark_dirty(folio);
	return true;
}

struct svmdev_mmu_fill {
	struct svmdev_mmu *mmu;
	const struct svmdev_fault *fault;
	struct svmdev_block *block;
	struct mm_struct *mm;
	unsigned long written;
};

/* An entry that is set already has the same page, so at most it gains the right to write. */
static int svmdev_mmu_fill_entry(pte_t *pte, unsigned long address, void *data)
{
	struct svmdev_mmu_fill *fill = data;
	unsigned long pfn = fill->fault->pfns[pte_index(address)];
	bool written = fill->fault->write && address == fill->fault->address;
	pte_t old = ptep_get(pte);
	struct page *page;
	bool write;

	if (!(pfn & HMM_PFN_VALID) || pte_write(old))
		return 0;

	page = hmm_pfn_to_page(pfn);
	write = pfn & HMM_PFN_WRITE && svmdev_mmu_allow_write(page_folio(page), written);
	if (pte_none(old)) {
		__set_bit(pte_index(address), fill->block->mapped);
		fill->mmu->pages++;
	} else if (WARN_ON_ONCE(pte_pfn(old) != page_to_pfn(page)) || !write) {
		return 0;
	}
	set_pte_at(fill->mm, address, pte,
		   pte_mkspecial(mk_pte(page, write ? PAGE_SHARED : PAGE_READONLY)));
	fill->written++;
	return 0;
}

/* Maps what is still valid of the fault's snapshot. Returns the number of entries written. */
unsigned long svmdev_mmu_map(struct svmdev_mmu *mmu, const struct svmdev_fault *fault)
{
	struct vm_area_struct *window = mmu->windows[fault->address >= mmu->windows[0]->vm_end];
	unsigned long start = max(fault->start, window->vm_start);
	unsigned long end = min(fault->end, window->vm_end);
	unsigned long index = fault->address / SVMDEV_BLOCK_SIZE;
	struct svmdev_mmu_fill fill = {
		.mmu = mmu,
		.fault = fault,
		.block = xa_load(&mmu->blocks, index),
		.mm = window->vm_mm,
	};

	if (start >= end)
		return 0;
	/* The page table exists, so this neither allocates nor fails. */
	apply_to_page_range(fill.mm, start, end - start, svmdev_mmu_fill_entry, &fill);
	if (fill.written)
		xa_set_mark(&mmu->blocks, index, SVMDEV_BLOCK_IN_USE);
	return fill.written;
}

static bool svmdev_mmu_clip(const struct vm_area_struct *window, unsigned long *start,
			    unsigned long *end)
{
	*start = max(*start, window->vm_start);
	*end = min(*end, window->vm_end);
	return *start < *end;
}

/*
 * A zap is an invalidation of the worker, nested in one of the client. Lockdep has one class for
 * all invalidations and takes that for recursion. It is none: no address space has both roles,
 * and the worker's notifier ignores a zap.
 */
static void svmdev_mmu_zap(struct vm_area_struct *window, unsigned long start, unsigned long end)
{
	if (!svmdev_mmu_clip(window, &start, &end))
		return;
	lockdep_off();
	zap_vma_ptes(window, start, end - start);
	lockdep_on();
}

/* Returns the number of entries cleared. By then no CPU of the worker can use one. */
unsigned long svmdev_mmu_unmap(struct svmdev_mmu *mmu, unsigned long start, unsigned long end)
{
	unsigned long index, pages = 0;
	struct svmdev_block *block;

	svmdev_for_each_block(mmu, block, index, start, end) {
		unsigned int to = svmdev_block_offset(index, end);
		unsigned int from =
			find_next_bit(block->mapped, to, svmdev_block_offset(index, start));

		if (from >= to)
			continue;
		pages += bitmap_weight(block->mapped, to) - bitmap_weight(block->mapped, from);
		bitmap_clear(block->mapped, from, to - from);
		if (bitmap_empty(block->mapped, SVMDEV_BLOCK_PAGES))
			xa_clear_mark(&mmu->blocks, index, SVMDEV_BLOCK_IN_USE);
	}
	if (!pages)
		return 0;

	for (int i = 0; i < SVMDEV_WINDOWS; i++)
		svmdev_mmu_zap(mmu->windows[i], start, end);
	mmu->pages -= pages;
	return pages;
}

bool svmdev_mmu_maps_any(struct svmdev_mmu *mmu, unsigned long start, unsigned long end)
{
	struct svmdev_block *block;
	unsigned long index;

	svmdev_for_each_block(mmu, block, index, start, end) {
		unsigned int to = svmdev_block_offset(index, end);

		if (find_next_bit(block->mapped, to, svmdev_block_offset(index, start)) < to)
			return true;
	}
	return false;
}

struct svmdev_mmu_report {
	unsigned long start;
	u8 *states;
};

static int svmdev_mmu_report_entry(pte_t *pte, unsigned long address, void *data)
{
	struct svmdev_mmu_report *report = data;

	report->states[(address - report->start) >> PAGE_SHIFT] =
		DRM_SVMDEV_PAGE_READ | (pte_write(ptep_get(pte)) ? DRM_SVMDEV_PAGE_WRITE : 0);
	return 0;
}

/* Reads the page table itself, not the bitmaps. Leaves the states of absent pages alone. */
void svmdev_mmu_snapshot(struct svmdev_mmu *mmu, unsigned long start, unsigned long end, u8 *states)
{
	struct svmdev_mmu_report report = { .start = start, .states = states };

	for (int i = 0; i < SVMDEV_WINDOWS; i++) {
		unsigned long from = start, to = end;

		if (svmdev_mmu_clip(mmu->windows[i], &from, &to))
			apply_to_existing_page_range(mmu->windows[i]->vm_mm, from, to - from,
						     svmdev_mmu_report_entry, &report);
	}
}
