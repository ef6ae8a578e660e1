/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the benchmarks share. Each prints lines of a name, a tab and a figure. */
#ifndef SVMDEV_BENCH_H
#define SVMDEV_BENCH_H

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "support/opencl.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

static inline double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* The least time that @statement takes in @rounds runs: other load only ever adds to it. */
#define best_of(rounds, statement)                                         \
	({                                                                 \
		double best_ = 1e9;                                        \
		for (int round_ = 0; round_ < (rounds); round_++) {        \
			double start_ = seconds();                         \
			statement;                                         \
			best_ = __builtin_fmin(best_, seconds() - start_); \
		}                                                          \
		best_;                                                     \
	})

static inline void report(const char *name, double figure)
{
	printf("%s\t%.9g\n", name, figure);
	fflush(stdout);
}

/* As opencl_open(), but with no profiling, which costs every runtime time. */
static inline void bench_open(struct opencl *cl)
{
	opencl_open(cl);
	clReleaseCommandQueue(cl->queue);
	cl->queue = clCreateCommandQueueWithProperties(cl->context, cl->device, NULL, NULL);
}

static inline void launch(struct opencl *cl, cl_kernel kernel, size_t items)
{
	cl_command_queue queue = cl->queue;

	opencl_must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static inline void launch_and_wait(struct opencl *cl, cl_kernel kernel, size_t items)
{
	launch(cl, kernel, items);
	opencl_must(clFinish(cl->queue));
}

#endif
