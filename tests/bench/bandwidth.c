// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The time of an increment over coarse-grained SVM that is far larger than any cache. */
#include "bench.h"

#define COUNT  (256 << 20)
#define ROUNDS 50

static const char source[] = "kernel void add(global int *data, int count) {\n"
			     "int i = get_global_id(0); if (i < count) data[i]++; }";

int main(void)
{
	const size_t size = COUNT * sizeof(int);
	struct opencl cl;
	cl_kernel kernel;
	double time;
	int *data;

	bench_open(&cl);
	data = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, size, 0);
	if (!data)
		errx(1, "cannot allocate");
	opencl_must(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_WRITE, data, size, 0, NULL, NULL));
	for (int i = 0; i < COUNT; i++)
		data[i] = i;
	opencl_must(clEnqueueSVMUnmap(cl.queue, data, 0, NULL, NULL));
	kernel = opencl_kernel(&cl, source, NULL, "add");
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, data));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(int), &(int){ COUNT }));
	time = best_of(ROUNDS, launch_and_wait(&cl, kernel, COUNT));
	report("increment over 1 GiB", time);
	report("map of 1 GiB",
	       best_of(1, opencl_must(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_READ, data, size, 0,
						      NULL, NULL))));
	for (int i = 0; i < COUNT; i++) {
		if (data[i] != i + ROUNDS)
			errx(1, "element %d is wrong", i);
	}
	return 0;
}
