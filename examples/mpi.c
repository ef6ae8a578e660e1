// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Heat spreads round a ring that is cut into one arc for each MPI rank. Each rank has a device of
 * its own, as far as there are enough. MPI sends and receives the arcs' ends straight from the
 * memory that kernels use.
 *
 *	mpicc mpi.c $(pkg-config --cflags --libs svmdev) -o mpi && mpirun -n 2 ./mpi
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include <svmdev.h>

#define CELLS 65536 /* in each arc, between two copies of its neighbours' ends */
#define STEPS 50

static const char source[] = "kernel void spread(global uint *next, global const uint *now)\n"
			     "{\n"
			     "	size_t i = get_global_id(0);\n"
			     "	next[i] = (now[i - 1] + 2 * now[i] + now[i + 1]) / 4;\n"
			     "}\n";

static int rank, ranks;

static void check(int failed)
{
	if (!failed)
		return;
	fprintf(stderr, "rank %d: %s\n", rank, svmdev_reason());
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static cl_uint first_heat(long cell)
{
	long ring = (long)ranks * CELLS;

	return (cell + ring) % ring * 2654435761U % 1000003;
}

static void exchange_ends(cl_uint *arc)
{
	int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;

	MPI_Sendrecv(&arc[1], 1, MPI_UINT32_T, left, 0, &arc[CELLS + 1], 1, MPI_UINT32_T, right, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(&arc[CELLS], 1, MPI_UINT32_T, right, 0, &arc[0], 1, MPI_UINT32_T, left, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Works the arc out again on the CPU, from all the cells that could have reached it. */
static int count_mistakes(const cl_uint *arc)
{
	static cl_uint heat[CELLS + 2 * STEPS];
	int width = CELLS + 2 * STEPS, mistakes = 0;

	for (int i = 0; i < width; i++)
		heat[i] = first_heat((long)rank * CELLS - STEPS + i);
	for (width -= 2; width >= CELLS; width -= 2) {
		for (int i = 0; i < width; i++)
			heat[i] = (heat[i] + 2 * heat[i + 1] + heat[i + 2]) / 4;
	}
	for (int i = 0; i < CELLS; i++)
		mistakes += arc[1 + i] != heat[i];
	return mistakes;
}

static int simulate(struct svmdev_context *context, struct svmdev_kernel *kernel)
{
	const struct svmdev_range range = { .global = { CELLS }, .offset = { 1 } };
	cl_uint *arcs[2];

	for (int i = 0; i < 2; i++) {
		arcs[i] = svmdev_alloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER,
				       (CELLS + 2) * sizeof(cl_uint), 0);
		check(!arcs[i]);
	}
	for (int i = 0; i < CELLS; i++)
		arcs[0][1 + i] = first_heat((long)rank * CELLS + i);

	for (int step = 0; step < STEPS; step++) {
		cl_uint *now = arcs[step % 2], *next = arcs[1 - step % 2];
		struct svmdev_arg args[] = { SVMDEV_ARG(next), SVMDEV_ARG(now) };

		exchange_ends(now);
		check(svmdev_launch(context, kernel, &range, args, 2, NULL));
		check(svmdev_finish(context));
	}
	return count_mistakes(arcs[STEPS % 2]);
}

int main(int argc, char **argv)
{
	struct svmdev_context *context;
	struct svmdev_program *program;
	struct svmdev_kernel *kernel;
	unsigned int device;
	cl_ulong copied;
	int mistakes;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	check(!svmdev_device_count(NULL));
	device = rank % svmdev_device_count(NULL);
	context = svmdev_open_devices(NULL, &device, 1);
	check(!context);
	program = svmdev_build(context, source, NULL);
	check(!program);
	kernel = svmdev_find_kernel(program, "spread");
	check(!kernel);

	mistakes = simulate(context, kernel);
	check(svmdev_query(context, SVMDEV_QUERY_BYTES_COPIED, &copied));
	printf("rank %d of %d on %s %u: %d cells wrong, %lu bytes copied\n", rank, ranks,
	       svmdev_device_name(context), device, mistakes, copied);

	svmdev_release(kernel);
	svmdev_release(program);
	svmdev_release(context);
	MPI_Finalize();
	return mistakes ? EXIT_FAILURE : EXIT_SUCCESS;
}
