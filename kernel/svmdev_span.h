/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_SPAN_H
#define SVMDEV_SPAN_H

#include <linux/mm.h>

/* A block is the 2 MiB that one page table covers. Faults and migrations stay within one block. */
#define SVMDEV_BLOCK_SIZE  PMD_SIZE
#define SVMDEV_BLOCK_PAGES PTRS_PER_PTE

/**
 * struct svmdev_span - A page-aligned range of addresses.
 */
struct svmdev_span {
	/** @start: The address of the first page. */
	unsigned long start;
	/** @end: The address after the last page. */
	unsigned long end;
};

static inline struct svmdev_span svmdev_span_of_bytes(unsigned long start, unsigned long end)
{
	return (struct svmdev_span){ PAGE_ALIGN_DOWN(start), PAGE_ALIGN(end) };
}

static inline struct svmdev_span svmdev_span_of_block(unsigned long address)
{
	unsigned long start = ALIGN_DOWN(address, SVMDEV_BLOCK_SIZE);

	return (struct svmdev_span){ start, start + SVMDEV_BLOCK_SIZE };
}

/* The result may be empty. */
static inline struct svmdev_span svmdev_span_clip(struct svmdev_span span, unsigned long start,
						  unsigned long end)
{
	return (struct svmdev_span){ max(span.start, start), min(span.end, end) };
}

static inline struct svmdev_span svmdev_span_clip_to_vma(struct svmdev_span span,
							 const struct vm_area_struct *vma)
{
	return svmdev_span_clip(span, vma->vm_start, vma->vm_end);
}

static inline bool svmdev_span_is_empty(struct svmdev_span span)
{
	return span.start >= span.end;
}

/* Takes @cut out of @span, and keeps the side that holds @address. That may leave nothing. */
static inline void svmdev_span_trim(struct svmdev_span *span, unsigned long address,
				    struct svmdev_span cut)
{
	if (cut.end <= address)
		span->start = max(span->start, cut.end);
	else if (cut.start > address)
		span->end = min(span->end, cut.start);
	else
		span->end = 0;
}

static inline unsigned long svmdev_span_pages(struct svmdev_span span)
{
	return (span.end - span.start) >> PAGE_SHIFT;
}

#endif
