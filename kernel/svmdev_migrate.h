/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_MIGRATE_H
#define SVMDEV_MIGRATE_H

#include "svmdev_chunk.h"

struct svmdev_context;

/**
 * struct svmdev_migrate_pfns - The arrays for migrating up to a block.
 */
struct svmdev_migrate_pfns {
	/** @src: For &migrate_vma.src. */
	unsigned long src[SVMDEV_BLOCK_PAGES];
	/** @dst: For &migrate_vma.dst. */
	unsigned long dst[SVMDEV_BLOCK_PAGES];
};

long svmdev_migrate_to_vram(struct svmdev_context *ctx, struct svmdev_migrate_pfns *pfns,
			    struct vm_area_struct *vma, struct svmdev_span span,
			    unsigned long select, enum svmdev_cause cause);
int svmdev_migrate_to_ram(struct svmdev_migrate_pfns *pfns, struct vm_area_struct *vma,
			  struct svmdev_span span, enum svmdev_cause cause);
long svmdev_migrate_extent(struct svmdev_migrate_pfns *pfns, const struct svmdev_extent *extent,
			   enum svmdev_cause cause);
vm_fault_t svmdev_migrate_cpu_fault(struct vm_fault *vmf);

#endif
