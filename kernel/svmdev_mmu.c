// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writes and clears the entries of a worker's windows. The entries hold no reference to a page. */

#include <linux/hmm.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "svmdev_accel.h"
#include "svmdev_fault.h"
#include "svmdev_mmu.h"
#include "svmdev_vram.h"

/* Records which entries of one page table are set. It is freed when the last is cleared. */
struct svmdev_block {
	struct rb_node node;
	unsigned long start;
	DECLARE_BITMAP(mapped, SVMDEV_BLOCK_PAGES);
};

static struct svmdev_block *svmdev_block_of(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct svmdev_block, node);
}

static bool svmdev_block_is_before(struct rb_node *a, const struct rb_node *b)
{
	return svmdev_block_of(a)->start < svmdev_block_of(b)->start;
}

/* Matches every block that ends above the address, so that rb_find_first() finds the lowest. */
static int svmdev_block_compare(const void *key, const struct rb_node *node)
{
	const unsigned long *address = key;

	return *address < svmdev_block_of(node)->start + SVMDEV_BLOCK_SIZE ? 0 : 1;
}

/* The lowest block that ends above @address. */
static struct svmdev_block *svmdev_mmu_first_block(struct svmdev_mmu *mmu, unsigned long address)
{
	return svmdev_block_of(rb_find_first(&address, &mmu->blocks, svmdev_block_compare));
}

static struct svmdev_block *svmdev_block_next(const struct svmdev_block *block)
{
	return svmdev_block_of(rb_next(&block->node));
}

/* The number of the block's pages that lie below @address. */
static unsigned int svmdev_block_offset(const struct svmdev_block *block, unsigned long address)
{
	return (clamp(address, block->start, block->start + SVMDEV_BLOCK_SIZE) - block->start) >>
	       PAGE_SHIFT;
}

static bool svmdev_block_maps_any(const struct svmdev_block *block, unsigned long start,
				  unsigned long end)
{
	unsigned int to = svmdev_block_offset(block, end);

	return find_next_bit(block->mapped, to, svmdev_block_offset(block, start)) < to;
}

/* Returns the first block with an entry in the range, or NULL. Most invalidations end here. */
static struct svmdev_block *svmdev_mmu_find(struct svmdev_mmu *mmu, unsigned long start,
					    unsigned long end)
{
	struct svmdev_block *block = svmdev_mmu_first_block(mmu, start);

	for (; block && block->start < end; block = svmdev_block_next(block))
		if (svmdev_block_maps_any(block, start, end))
			return block;
	return NULL;
}

static int svmdev_mmu_keep_entry(pte_t *pte, unsigned long address, void *data)
{
	return 0;
}

/*
 * svmdev_mmu_map() runs under the mirror's lock and cannot allocate, so allocate the page table and
 * a spare block here. The caller frees the block if it was not used.
 */
int svmdev_mmu_prepare(struct mm_struct *mm, struct svmdev_fault *fault)
{
	int err;

	mmap_assert_locked(mm);
	err = apply_to_page_range(mm, fault->address, PAGE_SIZE, svmdev_mmu_keep_entry, NULL);
	if (err)
		return err;
	fault->spare_block = kzalloc_obj(*fault->spare_block, GFP_KERNEL_ACCOUNT);
	return fault->spare_block ? 0 : -ENOMEM;
}

/*
 * Returns whether the device may get a writable entry for @folio, and if so marks it dirty. The
 * client's entry may be clean, and nothing reads the dirty bit of a window's entry, so reclaim
 * would otherwise lose the device's writes.
 */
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
	unsigned long written;
};

/* An entry that is already set maps the same page, so the only possible change is write access. */
static int svmdev_mmu_fill_entry(pte_t *pte, unsigned long address, void *data)
{
	struct svmdev_mmu_fill *fill = data;
	unsigned long pfn = fill->fault->pfns[pte_index(address)];
	bool written = fill->fault->write && address == fill->fault->address;
	pte_t old = ptep_get(pte), entry;
	struct page *page;
	bool write;

	if (!(pfn & HMM_PFN_VALID) || pte_write(old))
		return 0;

	page = hmm_pfn_to_page(pfn);
	write = pfn & HMM_PFN_WRITE && svmdev_mmu_allow_write(page_folio(page), written);
	page = svmdev_page_data(page);
	if (pte_none(old)) {
		__set_bit(pte_index(address), fill->block->mapped);
		fill->mmu->pages++;
	} else if (WARN_ON_ONCE(pte_pfn(old) != page_to_pfn(page)) || !write) {
		return 0;
	}
	entry = pte_mkspecial(mk_pte(page, write ? PAGE_SHARED : PAGE_READONLY));
	/*
	 * Mark a writable entry dirty, because on arm64 a clean one is read-only. Avoid
	 * set_pte_at(), which on arm64 calls functions that are not exported. For an entry that is
	 * special and not executable, set_pte() does all that is needed.
	 */
	set_pte(pte, write ? pte_mkdirty(entry) : entry);
	fill->written++;
	return 0;
}

/* Maps what is still valid of the fault's snapshot. Returns the number of entries written. */
unsigned long svmdev_mmu_map(struct svmdev_mmu *mmu, struct svmdev_fault *fault)
{
	struct vm_area_struct *window = mmu->windows[fault->address >= mmu->windows[0]->vm_end];
	struct svmdev_block *block = svmdev_mmu_first_block(mmu, fault->address);
	bool is_new = !block || block->start > fault->address;
	struct svmdev_span span = svmdev_span_clip_to_vma(fault->valid, window);
	struct svmdev_mmu_fill fill = {
		.mmu = mmu,
		.fault = fault,
		.block = is_new ? fault->spare_block : block,
	};

	if (svmdev_span_is_empty(span))
		return 0;
	/* The page table exists, so this neither allocates nor fails. */
	apply_to_page_range(window->vm_mm, span.start, span.end - span.start, svmdev_mmu_fill_entry,
			    &fill);
	if (is_new && fill.written) {
		fill.block->start = svmdev_span_of_block(span.start).start;
		rb_add(&fill.block->node, &mmu->blocks, svmdev_block_is_before);
		fault->spare_block = NULL;
	}
	return fill.written;
}

/*
 * A zap is an invalidation of the worker, nested in one of the client. Lockdep has one class for
 * all invalidations, and would report recursion. There is none: no address space is both client and
 * worker, and the worker's notifier ignores a zap.
 */
static void svmdev_mmu_zap(struct vm_area_struct *window, unsigned long start, unsigned long end)
{
	struct svmdev_span span =
		svmdev_span_clip_to_vma((struct svmdev_span){ start, end }, window);

	if (svmdev_span_is_empty(span))
		return;
	lockdep_off();
	zap_special_vma_range(window, span.start, span.end - span.start);
	lockdep_on();
}

/* Returns the number of bits cleared, and may free @block. */
static unsigned int svmdev_mmu_clear_block(struct svmdev_mmu *mmu, struct svmdev_block *block,
					   unsigned long start, unsigned long end)
{
	unsigned int before = bitmap_weight(block->mapped, SVMDEV_BLOCK_PAGES), after;
	unsigned int from = svmdev_block_offset(block, start);

	bitmap_clear(block->mapped, from, svmdev_block_offset(block, end) - from);
	after = bitmap_weight(block->mapped, SVMDEV_BLOCK_PAGES);
	if (!after) {
		rb_erase(&block->node, &mmu->blocks);
		kfree(block);
	}
	return before - after;
}

/* Returns the number of entries cleared. By then no CPU of the worker can use one. */
unsigned long svmdev_mmu_unmap(struct svmdev_mmu *mmu, unsigned long start, unsigned long end)
{
	struct svmdev_block *block = svmdev_mmu_find(mmu, start, end), *next;
	unsigned long pages = 0;

	if (!block)
		return 0;

	for (; block && block->start < end; block = next) {
		next = svmdev_block_next(block);
		pages += svmdev_mmu_clear_block(mmu, block, start, end);
	}
	for (int i = 0; i < SVMDEV_WINDOWS; i++)
		svmdev_mmu_zap(mmu->windows[i], start, end);
	mmu->pages -= pages;
	return pages;
}

bool svmdev_mmu_maps_any(struct svmdev_mmu *mmu, unsigned long start, unsigned long end)
{
	return svmdev_mmu_find(mmu, start, end);
}

struct svmdev_mmu_report {
	unsigned long start;
	u8 *states;
};

static int svmdev_mmu_report_entry(pte_t *pte, unsigned long address, void *data)
{
	struct svmdev_mmu_report *report = data;
	pte_t entry = ptep_get(pte);

	if (!pte_none(entry))
		report->states[(address - report->start) >> PAGE_SHIFT] =
			DRM_SVMDEV_PAGE_READ | (pte_write(entry) ? DRM_SVMDEV_PAGE_WRITE : 0);
	return 0;
}

static void svmdev_mmu_report_block(struct svmdev_mmu *mmu, const struct svmdev_block *block,
				    unsigned long end, struct svmdev_mmu_report *report)
{
	struct svmdev_span wanted =
		svmdev_span_clip(svmdev_span_of_block(block->start), report->start, end);

	for (int i = 0; i < SVMDEV_WINDOWS; i++) {
		struct svmdev_span span = svmdev_span_clip_to_vma(wanted, mmu->windows[i]);

		if (!svmdev_span_is_empty(span))
			apply_to_page_range(mmu->windows[i]->vm_mm, span.start,
					    span.end - span.start, svmdev_mmu_report_entry, report);
	}
}

/*
 * Fills in @states for the SNAPSHOT ioctl, and leaves those of absent pages unchanged. It reads the
 * page table itself, not the bitmaps. It skips addresses that have no block, because there
 * apply_to_page_range() would allocate page tables.
 */
void svmdev_mmu_snapshot(struct svmdev_mmu *mmu, unsigned long start, unsigned long end, u8 *states)
{
	struct svmdev_mmu_report report = { .start = start, .states = states };
	struct svmdev_block *block = svmdev_mmu_first_block(mmu, start);

	for (; block && block->start < end; block = svmdev_block_next(block))
		svmdev_mmu_report_block(mmu, block, end, &report);
}
