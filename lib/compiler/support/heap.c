// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A small build touches a few megabytes of heap, and a tenth of its time would go to page faults on
 * them. So the first part of the heap is put in huge pages.
 */
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util.h"

#define HUGE_PAGE_SIZE (2UL << 20)
#define HUGE_HEAP_SIZE (16 * HUGE_PAGE_SIZE)

/*
 * This runs before LLVM's constructors, which would make the first allocations. If a call fails,
 * the heap is an ordinary one.
 */
static __attribute__((constructor(101))) void use_huge_pages(void)
{
	char *start = (char *)align_up((uintptr_t)sbrk(0) + getpagesize(), HUGE_PAGE_SIZE);

	/* The first allocation grows the heap by the pad. It must not yet touch a huge page. */
	if (!brk(start - getpagesize()) && mallopt(M_TOP_PAD, HUGE_HEAP_SIZE) && allocate(1, 1))
		madvise(start, HUGE_HEAP_SIZE - HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}
