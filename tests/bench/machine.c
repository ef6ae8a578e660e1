// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What plain C reaches on all cores: the yardsticks for kernels. Built for this machine's CPU. */
#include <omp.h>
#include <string.h>

#include "bench.h"

#define COUNT	  (4 << 20)
#define CHAINS	  12
#define FMA_STEPS 1000000

#define vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__))) float

static const char source[] = "kernel void add(global int *data, int count) {\n"
			     "int i = get_global_id(0); if (i < count) data[i]++; }";

static void increment(int *data)
{
#pragma omp parallel for simd
	for (int i = 0; i < COUNT; i++)
		data[i]++;
}

static void multiply_and_add(void)
{
#pragma omp parallel
	{
		static volatile float factor = 0.5f;
		const vector zero = {};
		vector by = zero + factor;
		vector chains[CHAINS];

		for (int i = 0; i < CHAINS; i++)
			chains[i] = by + (float)i;
		for (int step = 0; step < FMA_STEPS; step++) {
#pragma GCC unroll 16
			for (int i = 0; i < CHAINS; i++)
				chains[i] = chains[i] * by + by;
		}
		for (int i = 0; i < CHAINS; i++)
			__asm__ volatile("" : : "v"(chains[i]));
	}
}

int main(void)
{
	const int rounds = 10, repeats = 20;
	double in_c = 1e9, in_kernel = 1e9;
	struct opencl cl;
	cl_kernel kernel;
	int *data;

	bench_open(&cl);
	data = opencl_svm(&cl, COUNT * sizeof(int));
	kernel = opencl_kernel(&cl, source, NULL, "add");
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, data));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(int), &(int){ COUNT }));
	for (int round = 0; round < rounds; round++) {
		in_kernel = fmin(in_kernel, best_of(repeats, launch_and_wait(&cl, kernel, COUNT)));
		in_c = fmin(in_c, best_of(repeats, increment(data)));
		/* Its threads would go on spinning beside the kernel. */
		omp_pause_resource_all(omp_pause_soft);
	}
	for (int i = 0; i < COUNT; i++) {
		if (data[i] != 2 * rounds * repeats)
			errx(1, "element %d is wrong", i);
	}
	report("increment in a kernel", in_kernel);
	report("increment in C", in_c);
	report("bytes a second", 2.0 * COUNT * sizeof(int) / in_c);
	report("flops a second", 2.0 * sizeof(vector) / sizeof(float) * CHAINS * FMA_STEPS *
					 omp_get_max_threads() / best_of(10, multiply_and_add()));
	return 0;
}
