/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the benchmarks of the driver share. They run in a guest, whose speed drifts. */
#ifndef SVMDEV_BENCH_GUEST_H
#define SVMDEV_BENCH_GUEST_H

#include <sys/mman.h>

#include "bench.h"
#include "support/native.h"

#define MIB  (1UL << 20)
#define PAGE 4096UL

static inline int compare_figures(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static inline double median(double *figures, size_t count)
{
	qsort(figures, count, sizeof(*figures), compare_figures);
	return figures[count / 2];
}

/* The median of @time over @base, each pair taken back to back and in turn the other way round. */
#define paired_ratio(pairs, time, base)                                            \
	({                                                                         \
		double ratios_[pairs];                                             \
		for (size_t pair_ = 0; pair_ < ARRAY_SIZE(ratios_); pair_++) {     \
			ratios_[pair_] = 1;                                        \
			for (size_t turn_ = pair_; turn_ < pair_ + 2; turn_++)     \
				ratios_[pair_] *= turn_ % 2 ? (time) : 1 / (base); \
		}                                                                  \
		median(ratios_, ARRAY_SIZE(ratios_));                              \
	})

static inline char *map(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static inline void run(struct native *device, const char *kernel, void *data, size_t items)
{
	if (native_run(device, kernel, ITEMS(items), ARGS(POINTER(data))))
		errx(1, "%s", svmdev_reason());
}

#endif
