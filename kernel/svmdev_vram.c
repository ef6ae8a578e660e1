// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Device memory
 *
 * A device's memory, or VRAM, is a range of device-private pages. Each one that is in use has a
 * backing page in RAM, which holds its data and is what the worker maps. The memory cgroup's charge
 * moves with the device-private page, so the backing page is not charged. A huge device page has
 * 512 backing pages.
 *
 * The pages of all devices have the same &dev_pagemap.owner. So hmm_range_fault() shows each device
 * the pages of the others, its peers. It can map those in place, or migrate them to itself.
 */

#include <linux/cleanup.h>
#include <linux/ioport.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "svmdev_accel.h"
#include "svmdev_chunk.h"
#include "svmdev_migrate.h"
#include "svmdev_orphan.h"
#include "svmdev_vram.h"

/* Indexed by device number. It changes only while no device is bound and no page is in use. */
static struct svmdev_vram *svmdev_vrams[DRM_SVMDEV_DEVICES_MAX];

/*
 * Returns the device memory that holds @page, or NULL. It looks only at the PFN, so it is safe even
 * if the page is freed meanwhile and becomes part of a huge page.
 */
struct svmdev_vram *svmdev_vram_of(const struct page *page)
{
	if (!is_zone_device_page(page))
		return NULL;
	for (int i = 0; i < DRM_SVMDEV_DEVICES_MAX; i++) {
		struct svmdev_vram *vram = svmdev_vrams[i];

		if (vram && in_range(page_to_pfn(page), svmdev_vram_first_pfn(vram), vram->size))
			return vram;
	}
	return NULL;
}

/* This may drop the last module reference. That is safe, as memunmap_pages() waits for it. */
static void svmdev_vram_folio_free(struct folio *folio)
{
	struct svmdev_frame *frames = svmdev_frame_of(folio_page(folio, 0));
	struct svmdev_vram *vram = svmdev_vram_of(folio_page(folio, 0));
	struct svmdev_pool_batch batch = { &vram->pool, LIST_HEAD_INIT(batch.pages) };
	struct svmdev_chunk *chunk = frames->chunk;
	long pages = folio_nr_pages(folio);

	/* Linux leaves these flags set, so the page's next user would inherit them. */
	folio_clear_active(folio);
	folio_clear_unevictable(folio);
	folio_clear_swapbacked(folio);
	folio_clear_dirty(folio);

	for (long i = 0; i < pages && frames[i].backing; i++)
		svmdev_pool_batch_add(&batch, frames[i].backing);
	svmdev_pool_batch_release(&batch);

	guard(spinlock)(&vram->lock);
	memset(frames, 0, pages * sizeof(*frames));
	bitmap_clear(vram->in_use, frames - vram->frames, pages);
	WRITE_ONCE(vram->used, vram->used - pages);
	svmdev_chunk_count(chunk, -pages);
	if (!vram->used)
		module_put(THIS_MODULE);
}

static const struct dev_pagemap_ops svmdev_vram_ops = {
	.folio_free = svmdev_vram_folio_free,
	.migrate_to_ram = svmdev_migrate_cpu_fault,
};

/* Linux only compares owners, so any address of the driver's will do. */
void *svmdev_vram_owner(void)
{
	return (void *)&svmdev_vram_ops;
}

/* Returns NULL for a size of 0. */
struct svmdev_vram *svmdev_vram_create(unsigned int device, u64 bytes)
{
	unsigned long size = PHYS_PFN(bytes);
	struct svmdev_vram *vram;
	struct resource *region;
	void *err;

	if (!size)
		return NULL;
	vram = kvzalloc(struct_size(vram, in_use, BITS_TO_LONGS(size)), GFP_KERNEL | __GFP_NOWARN);
	if (!vram)
		return ERR_PTR(-ENOMEM);
	vram->frames = kvcalloc(size, sizeof(*vram->frames), GFP_KERNEL | __GFP_NOWARN);
	if (!vram->frames || svmdev_pool_init(&vram->pool, device)) {
		err = ERR_PTR(-ENOMEM);
		goto err_free;
	}

	region = request_free_mem_region(&iomem_resource, bytes, KBUILD_MODNAME);
	if (IS_ERR(region)) {
		err = region;
		goto err_backing;
	}
	vram->device = device;
	vram->size = size;
	INIT_DELAYED_WORK(&vram->orphan_work, svmdev_orphan_work);
	spin_lock_init(&vram->lock);
	INIT_LIST_HEAD(&vram->lrus);
	INIT_LIST_HEAD(&vram->orphans);
	vram->pagemap.type = MEMORY_DEVICE_PRIVATE;
	vram->pagemap.range = (struct range){ region->start, region->end };
	vram->pagemap.nr_range = 1;
	vram->pagemap.ops = &svmdev_vram_ops;
	vram->pagemap.owner = svmdev_vram_owner();
	err = memremap_pages(&vram->pagemap, NUMA_NO_NODE);
	if (IS_ERR(err))
		goto err_release;
	svmdev_vrams[device] = vram;
	return vram;

err_release:
	release_mem_region(region->start, resource_size(region));
err_backing:
	svmdev_pool_fini(&vram->pool);
err_free:
	kvfree(vram->frames);
	kvfree(vram);
	return ERR_CAST(err);
}

void svmdev_vram_destroy(struct svmdev_vram *vram)
{
	if (!vram)
		return;
	cancel_delayed_work_sync(&vram->orphan_work);
	memunmap_pages(&vram->pagemap);
	svmdev_vrams[vram->device] = NULL;
	release_mem_region(vram->pagemap.range.start, range_len(&vram->pagemap.range));
	svmdev_pool_fini(&vram->pool);
	kvfree(vram->frames);
	kvfree(vram);
}

/* Returns the first of @pages free frames in an aligned row, or at least &svmdev_vram.size. */
static unsigned long svmdev_vram_search(struct svmdev_vram *vram, unsigned long from,
					unsigned long pages)
{
	return bitmap_find_next_zero_area_off(vram->in_use, vram->size, from, pages, pages - 1,
					      svmdev_vram_first_pfn(vram));
}

/* Allocates a locked folio for @chunk, or returns NULL. The caller adds the backing pages. */
struct folio *svmdev_vram_alloc_folio(struct svmdev_vram *vram, struct svmdev_chunk *chunk,
				      unsigned int order)
{
	unsigned long pages = 1UL << order, first;
	struct folio *folio;

	scoped_guard(spinlock, &vram->lock) {
		first = svmdev_vram_search(vram, vram->cursor, pages);
		if (first >= vram->size)
			first = svmdev_vram_search(vram, 0, pages);
		if (first >= vram->size)
			return NULL;
		if (!vram->used)
			__module_get(THIS_MODULE);
		vram->cursor = first;
		bitmap_set(vram->in_use, first, pages);
		for (unsigned long i = 0; i < pages; i++)
			vram->frames[first + i].chunk = chunk;
		WRITE_ONCE(vram->used, vram->used + pages);
		svmdev_chunk_count(chunk, pages);
	}
	/* A free page may still look like the tail of a huge one, so page_folio() would not do. */
	folio = (struct folio *)pfn_to_page(svmdev_vram_first_pfn(vram) + first);
	zone_device_folio_init(folio, &vram->pagemap, order);
	return folio;
}
