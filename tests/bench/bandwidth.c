// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The time of an increment over coarse-grained SVM that is far larger than any cache. */
#include "bench.h"

#define COUNT  (256 << 20)
#define SIZE   (COUNT * sizeof(int))
#define ROUNDS 50

static const char source[] = "kernel void add(global int *data, int count) {\n"
			     "int i = get_global_id(0); if (i < count) data[i]++; }";

static void map(struct opencl *cl, int *data, cl_map_flags flags)
{
	opencl_must(clEnqueueSVMMap(cl->queue, CL_TRUE, flags, data, SIZE, 0, NULL, NULL));
}

static void unmap(struct opencl *cl, int *data)
{
	opencl_must(clEnqueueSVMUnmap(cl->queue, data, 0, NULL, NULL));
	opencl_must(clFinish(cl->queue));
}

int main(void)
{
	struct opencl cl;
	cl_kernel kernel;
	double start;
	int *data;

	bench_open(&cl);
	start = seconds();
	data = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, SIZE, 0);
	if (!data)
		errx(1, "cannot allocate");
	map(&cl, data, CL_MAP_WRITE);
	for (int i = 0; i < COUNT; i++)
		data[i] = i;
	unmap(&cl, data);
	report("allocate 1 GiB and fill it from the host", seconds() - start);

	kernel = opencl_kernel(&cl, source, NULL, "add");
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, data));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(int), &(int){ COUNT }));
	report("increment over 1 GiB", best_of(ROUNDS, launch_and_wait(&cl, kernel, COUNT)));
	report("map 1 GiB", best_of(1, map(&cl, data, CL_MAP_READ | CL_MAP_WRITE)));
	for (int i = 0; i < COUNT; i++) {
		if (data[i] != i + ROUNDS)
			errx(1, "element %d is wrong", i);
	}
	report("unmap 1 GiB", best_of(1, unmap(&cl, data)));
	return 0;
}
