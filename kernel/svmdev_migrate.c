// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Migration
 *
 * Pages move through migrate_vma_setup(), migrate_vma_pages() and migrate_vma_finalize(). The
 * mirror treats a migration like any other invalidation. It makes no exception for the driver's
 * own, because the worker would go on using the old pages.
 *
 * A huge page moves whole if the range covers all of it, and the destination has a huge page free.
 * Otherwise Linux splits it. Unmapping or protecting a part splits only its page table entry, and
 * the page itself is split when any of it next moves.
 *
 * A page in a peer's memory is copied straight to this device's, in one migration.
 */

#include <linux/highmem.h>
#include <linux/migrate.h>
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/slab.h>

#include "svmdev_context.h"
#include "svmdev_inject.h"
#include "svmdev_migrate.h"
#include "svmdev_trace.h"

/* Only the page that a CPU fault is waiting for is worth an OOM kill. */
#define SVMDEV_GFP_OPTIONAL (__GFP_NORETRY | __GFP_NOWARN)

static const char *const svmdev_cause_names[] = {
	[SVMDEV_CAUSE_REQUEST] = "request",	[SVMDEV_CAUSE_DEVICE_FAULT] = "device-fault",
	[SVMDEV_CAUSE_CPU_FAULT] = "cpu-fault", [SVMDEV_CAUSE_EVICTION] = "eviction",
	[SVMDEV_CAUSE_CLOSE] = "close",
};

static struct migrate_vma svmdev_migrate_args(struct vm_area_struct *vma, struct svmdev_span span,
					      unsigned long *src, unsigned long *dst)
{
	mmap_assert_locked(vma->vm_mm);
	return (struct migrate_vma){
		.vma = vma,
		.src = src,
		.dst = dst,
		.start = span.start,
		.end = span.end,
		.pgmap_owner = svmdev_vram_owner(),
	};
}

/* After migrate_vma_pages(), traces what it moved and returns the number of pages. */
static unsigned long svmdev_migrate_report(const struct migrate_vma *args, u64 id,
					   enum svmdev_cause cause)
{
	unsigned long pages = 0;

	for (unsigned long i = 0; i < args->npages; i++)
		if (args->src[i] & MIGRATE_PFN_MIGRATE)
			pages += svmdev_entry_pages(args->src[i]);
	if (pages)
		trace_svmdev_migrate(id, args->start, args->end, pages,
				     args->flags & MIGRATE_VMA_SELECT_SYSTEM,
				     svmdev_cause_names[cause]);
	return pages;
}

static bool svmdev_entry_may_enter(unsigned long entry, const struct svmdev_vram *vram)
{
	struct page *page = migrate_pfn_to_page(entry);

	if (!(entry & MIGRATE_PFN_MIGRATE))
		return false;
	/* Fill a hole with small pages only. Huge ones are up to Linux's THP policy. */
	if (!page)
		return !(entry & MIGRATE_PFN_COMPOUND);
	/* Linux would move a KSM page, and ksmd would then try to read it. */
	return svmdev_vram_of(page) != vram && !folio_test_ksm(page_folio(page));
}

/* Returns the entry of a locked copy in device memory, or 0 if either kind of memory runs out. */
static unsigned long svmdev_entry_copy_to_vram(unsigned long entry, struct svmdev_vram *vram,
					       struct svmdev_chunk *chunk,
					       struct svmdev_pool_batch *batch)
{
	unsigned long pages = svmdev_entry_pages(entry);
	struct folio *folio = svmdev_vram_alloc_folio(vram, chunk, ilog2(pages));
	struct page *from = migrate_pfn_to_page(entry);
	struct svmdev_frame *frames;

	if (!folio)
		return 0;
	frames = svmdev_frame_of(folio_page(folio, 0));
	for (unsigned long i = 0; i < pages; i++) {
		frames[i].backing =
			svmdev_pool_batch_copy(batch, from ? svmdev_page_data(from + i) : NULL);
		if (!frames[i].backing) {
			folio_unlock(folio);
			folio_put(folio);
			return 0;
		}
	}
	return migrate_pfn(folio_pfn(folio)) | (entry & MIGRATE_PFN_COMPOUND);
}

static void svmdev_copy_to_vram(struct migrate_vma *args, struct svmdev_vram *vram,
				struct svmdev_chunk *chunk)
{
	struct svmdev_pool_batch batch = { &vram->pool, LIST_HEAD_INIT(batch.pages) };

	for (unsigned long i = 0; i < args->npages; i++) {
		if (!svmdev_entry_may_enter(args->src[i], vram))
			continue;
		args->dst[i] = svmdev_entry_copy_to_vram(args->src[i], vram, chunk, &batch);
		if (!args->dst[i])
			break;
	}
	svmdev_pool_batch_release(&batch);
}

static unsigned long svmdev_migrate_count_from_peers(const struct migrate_vma *args)
{
	unsigned long pages = 0;

	for (unsigned long i = 0; i < args->npages; i++) {
		struct page *from = migrate_pfn_to_page(args->src[i]);

		if (args->src[i] & MIGRATE_PFN_MIGRATE && from && is_device_private_page(from))
			pages += svmdev_entry_pages(args->src[i]);
	}
	return pages;
}

/*
 * Migrates the pages in RAM of @span, which lies in one block of @vma. @select may add further
 * MIGRATE_VMA_SELECT_ flags. Returns the number of pages moved, or an error.
 */
long svmdev_migrate_to_vram(struct svmdev_context *ctx, struct svmdev_migrate_pfns *pfns,
			    struct vm_area_struct *vma, struct svmdev_span span,
			    unsigned long select, enum svmdev_cause cause)
{
	struct migrate_vma args = svmdev_migrate_args(vma, span, pfns->src, pfns->dst);
	struct svmdev_chunk *chunk;
	long ret;

	args.flags = MIGRATE_VMA_SELECT_SYSTEM | select;
	ret = migrate_vma_setup(&args);
	if (ret || !args.cpages)
		return ret;

	chunk = svmdev_chunk_alloc(&ctx->lru);
	if (chunk && !svmdev_should_fail_migration())
		svmdev_copy_to_vram(&args, ctx->lru.vram, chunk);
	migrate_vma_pages(&args);
	if (select & MIGRATE_VMA_SELECT_DEVICE_PRIVATE) {
		svmdev_note_migrated_out(&args, cause);
		atomic64_add(svmdev_migrate_count_from_peers(&args),
			     &ctx->counters.pages_from_peers);
	}
	ret = svmdev_migrate_report(&args, ctx->id, cause);
	atomic64_add(ret, &ctx->counters.pages_to_vram);
	if (chunk)
		svmdev_chunk_set_extent(chunk, &args, cause);
	migrate_vma_finalize(&args);
	if (!chunk)
		return -ENOMEM;
	svmdev_chunk_commit(chunk);
	return ret;
}

/* Gives the 2^@order pages at @from a copy in RAM, as entry @i. Returns false without memory. */
static bool svmdev_pages_copy_to_ram(struct migrate_vma *args, unsigned long i, struct page *from,
				     unsigned int order, gfp_t gfp)
{
	struct svmdev_frame *frames = svmdev_frame_of(from);
	struct folio *folio = NULL;

	if (!svmdev_should_fail_allocation())
		folio = vma_alloc_folio(gfp, order, args->vma, args->start + i * PAGE_SIZE);
	if (!folio)
		return false;
	folio_lock(folio);
	for (long page = 0; page < folio_nr_pages(folio); page++)
		copy_highpage(folio_page(folio, page), frames[page].backing);
	args->dst[i] = migrate_pfn(folio_pfn(folio)) | (order ? MIGRATE_PFN_COMPOUND : 0);
	return true;
}

/*
 * Copies entry @i to RAM. Returns false if a page that is needed could not be allocated. A CPU
 * fault needs only the faulting page, and any other migration needs them all.
 *
 * If a huge page gets small destination pages, migrate_vma_pages() splits it. During a CPU fault
 * Linux can split only its page table entry, and the faults that follow do the rest.
 */
static bool svmdev_entry_copy_to_ram(struct migrate_vma *args, unsigned long i)
{
	struct page *from = migrate_pfn_to_page(args->src[i]);
	unsigned long pages = svmdev_entry_pages(args->src[i]);
	bool enough = true;

	if (pages > 1 && svmdev_pages_copy_to_ram(args, i, from, ilog2(pages),
						  GFP_TRANSHUGE | SVMDEV_GFP_OPTIONAL))
		return true;
	for (; pages--; i++, from++) {
		bool faulting = from == args->fault_page;
		gfp_t gfp = GFP_HIGHUSER_MOVABLE | (faulting ? 0 : SVMDEV_GFP_OPTIONAL);

		if (!svmdev_pages_copy_to_ram(args, i, from, 0, gfp))
			enough &= args->fault_page && !faulting;
	}
	return enough;
}

static bool svmdev_copy_to_ram(struct migrate_vma *args, const struct svmdev_chunk *only)
{
	bool enough = true;

	for (unsigned long i = 0; i < args->npages; i++) {
		struct page *from = migrate_pfn_to_page(args->src[i]);

		if (from && args->src[i] & MIGRATE_PFN_MIGRATE &&
		    (!only || svmdev_frame_of(from)->chunk == only))
			enough &= svmdev_entry_copy_to_ram(args, i);
	}
	return enough;
}

/*
 * Moves device pages to RAM: those of the chunk @only, or all if that is NULL. Returns their
 * number, or an error.
 */
static long svmdev_migrate_out(struct migrate_vma *args, const struct svmdev_chunk *only,
			       enum svmdev_cause cause)
{
	long pages;
	int err;

	/* Linux splits a huge page of which only a part is in the range. */
	args->flags = MIGRATE_VMA_SELECT_DEVICE_PRIVATE | MIGRATE_VMA_SELECT_COMPOUND;
	err = migrate_vma_setup(args);
	if (err || !args->cpages)
		return err;

	if (!svmdev_should_fail_migration() && !svmdev_copy_to_ram(args, only))
		err = -ENOMEM;
	migrate_vma_pages(args);
	pages = svmdev_migrate_report(args, svmdev_note_migrated_out(args, cause), cause);
	migrate_vma_finalize(args);
	return err ?: pages;
}

/* @span lies in @vma, and in one block. */
int svmdev_migrate_to_ram(struct svmdev_migrate_pfns *pfns, struct vm_area_struct *vma,
			  struct svmdev_span span, enum svmdev_cause cause)
{
	struct migrate_vma args = svmdev_migrate_args(vma, span, pfns->src, pfns->dst);

	return min(svmdev_migrate_out(&args, NULL, cause), 0);
}

/* Searches the mappings in @where until @left pages have moved. Returns the rest, or an error. */
static long svmdev_migrate_search(struct svmdev_migrate_pfns *pfns,
				  const struct svmdev_extent *extent, enum svmdev_cause cause,
				  struct svmdev_span where, long left)
{
	VMA_ITERATOR(vmi, extent->mm, where.start);
	struct vm_area_struct *vma;

	while (left > 0 && (vma = vma_find(&vmi, where.end))) {
		const struct anon_vma *anon_vma = READ_ONCE(vma->anon_vma);
		struct svmdev_span span = svmdev_extent_in(extent, vma);
		struct migrate_vma args;
		long ret;

		if (!vma_is_anonymous(vma) || !anon_vma || anon_vma->root != extent->anon_root ||
		    svmdev_span_is_empty(span))
			continue;
		args = svmdev_migrate_args(vma, span, pfns->src, pfns->dst);
		ret = svmdev_migrate_out(&args, extent->chunk, cause);
		if (ret < 0)
			return ret;
		left -= min(ret, left);
	}
	return left;
}

/*
 * Moves a chunk to RAM, wherever it is now in &svmdev_extent.mm, whose mmap lock the caller holds.
 * Returns how many of its pages were not found or did not move, or -ENOMEM.
 */
long svmdev_migrate_extent(struct svmdev_migrate_pfns *pfns, const struct svmdev_extent *extent,
			   enum svmdev_cause cause)
{
	const struct svmdev_span above = { extent->address, ULONG_MAX };
	const struct svmdev_span below = { 0, extent->address };
	long left = svmdev_migrate_search(pfns, extent, cause, above, extent->pages);

	if (left > 0)
		left = svmdev_migrate_search(pfns, extent, cause, below, left);
	return left;
}

/*
 * Migrates the faulting page to RAM, with the rest of its chunk if possible.
 *
 * If the page is part of a huge page that is mapped by PTEs, migrate that small page alone. Linux
 * splits the huge page here, and assumes that the first page in the range is the one that the fault
 * has locked.
 */
static long svmdev_migrate_for_cpu(struct vm_fault *vmf)
{
	struct svmdev_span span = svmdev_note_cpu_fault(vmf);
	struct svmdev_migrate_pfns *pfns = NULL;
	struct migrate_vma args;
	unsigned long src, dst;
	long ret;

	if (!vmf->pte) {
		/* A PMD maps the page. The fault's reference prevents a split, so move it all. */
		span = svmdev_span_of_block(vmf->address);
		pfns = kmalloc_obj(*pfns);
		if (!pfns)
			return -ENOMEM;
	} else if (svmdev_span_pages(span) > 1 && !folio_test_large(page_folio(vmf->page))) {
		pfns = kmalloc_obj(*pfns, GFP_KERNEL | SVMDEV_GFP_OPTIONAL);
	}
	if (pfns) {
		args = svmdev_migrate_args(vmf->vma, span, pfns->src, pfns->dst);
	} else {
		span = svmdev_span_of_bytes(vmf->address, vmf->address + 1);
		args = svmdev_migrate_args(vmf->vma, span, &src, &dst);
	}
	args.fault_page = vmf->page;
	ret = svmdev_migrate_out(&args, svmdev_frame_of(vmf->page)->chunk, SVMDEV_CAUSE_CPU_FAULT);
	kfree(pfns);
	return ret;
}

/*
 * The migrate_to_ram() callback. The faulting process need not be a client, and the page's context
 * may be gone. If the page is busy it stays, and the access faults again.
 *
 * Each faulting thread holds a reference to the page, and a second reference makes the migration
 * fail. With enough threads, it could fail for ever. So the backing page's lock lets one thread in,
 * and the others return at once. This matters only on kernels that do not lock the page themselves.
 */
vm_fault_t svmdev_migrate_cpu_fault(struct vm_fault *vmf)
{
	struct page *backing = svmdev_frame_of(vmf->page)->backing;
	long ret;

	if (!trylock_page(backing))
		return 0;
	ret = svmdev_migrate_for_cpu(vmf);
	unlock_page(backing);
	return ret < 0 ? vmf_error(ret) : 0;
}
