/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_MMU_H
#define SVMDEV_MMU_H

#include <linux/mm_types.h>
#include <linux/rbtree.h>

#define SVMDEV_WINDOWS 2

struct svmdev_fault;

/**
 * struct svmdev_mmu - The device's MMU: the part of a worker's page table under its windows.
 *
 * The mirror's lock guards the entries. It also keeps the windows and their page tables alive,
 * for as long as the mirror points to this MMU. At all other times the MMU is empty.
 */
struct svmdev_mmu {
	/** @windows: The low and the high window. */
	struct vm_area_struct *windows[SVMDEV_WINDOWS];
	/** @blocks: A bitmap for each block with entries, which spares most invalidations a zap. */
	struct rb_root blocks;
	/** @pages: The number of entries that are set. */
	unsigned long pages;
};

int svmdev_mmu_prepare(struct mm_struct *mm, struct svmdev_fault *fault);
unsigned long svmdev_mmu_map(struct svmdev_mmu *mmu, struct svmdev_fault *fault);
unsigned long svmdev_mmu_unmap(struct svmdev_mmu *mmu, unsigned long start, unsigned long end);
bool svmdev_mmu_maps_any(struct svmdev_mmu *mmu, unsigned long start, unsigned long end);
void svmdev_mmu_snapshot(struct svmdev_mmu *mmu, unsigned long start, unsigned long end,
			 u8 *states);

#endif
