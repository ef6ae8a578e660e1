// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A kernel that computes its ids as CUDA does may be run in other groups than it asked for. That
 * must never show, also not in a kernel that only nearly does so.
 */
#include "support/opencl-fixture.h"

struct range {
	size_t global[2], local[2], offset[2];
};

/* The last two have smaller groups at their edges. */
static const struct range ranges[] = {
	{ { 8 * 4099, 1 }, { 8, 1 } },	      { { 98304, 1 }, { 4, 1 }, { 5 } },
	{ { 328, 124 }, { 8, 4 }, { 3, 9 } }, { { 4, 9000 }, { 2, 6 } },
	{ { 32771, 1 }, { 8, 1 } },	      { { 328, 123 }, { 8, 4 } },
};

/* What a work-item has in one dimension, by OpenCL's definitions. */
struct place {
	long group, groups, size, id;
};

static struct place place_of(const struct range *range, int dim, size_t index)
{
	long size = range->local[dim], group = index / size;
	long left = range->global[dim] - group * size;

	return (struct place){ group, (range->global[dim] + size - 1) / size,
			       left < size ? left : size, index % size };
}

/* This many of the first expressions have the same value in any groups of equal size. */
#define UNGROUPED_EXPRESSIONS 2

static const char *const expressions[] = {
	"x.group * x.size + x.id + 1000 * (7 + y.id + y.size * y.group)",
	"x.size * x.groups + y.groups * y.size * 3000",
	"(x.group * x.size + x.id) * 8 + x.id",
	"x.group * x.size + 1",
	"x.id + x.id + x.group * x.size",
	"x.group * x.size + y.id",
	"x.group * y.size + x.id",
	"x.group * x.size + (unsigned char)x.id",
};

static long value_of(size_t expression, struct place x, struct place y)
{
	const long values[ARRAY_SIZE(expressions)] = {
		x.group * x.size + x.id + 1000 * (7 + y.id + y.size * y.group),
		x.size * x.groups + y.groups * y.size * 3000,
		(x.group * x.size + x.id) * 8 + x.id,
		x.group * x.size + 1,
		x.id + x.id + x.group * x.size,
		x.group * x.size + y.id,
		x.group * y.size + x.id,
		x.group * x.size + (unsigned char)x.id,
	};

	return values[expression];
}

static const char preamble[] =
	"typedef struct { T group, groups, size, id; } place;\n"
	"#define PLACE(d) { get_group_id(d), get_num_groups(d), get_local_size(d), get_local_id(d) }\n"
	"#define ID(d) (get_global_id(d) - get_global_offset(d))\n"
	"kernel void k(global long *out) {\n"
	"  place x = PLACE(0), y = PLACE(1);\n"
	"  out[INDEX] = ";

/* Returns how many work-items did not store the value of @expression. */
static size_t count_wrong(struct opencl *cl, cl_kernel kernel, const struct range *range,
			  size_t expression, bool is_transposed)
{
	size_t width = range->global[0], height = range->global[1], wrong = 0;
	long *out = opencl_svm(cl, width * height * sizeof(*out));

	opencl_must(clSetKernelArgSVMPointer(kernel, 0, out));
	opencl_must(clEnqueueNDRangeKernel(cl->queue, kernel, 2, range->offset, range->global,
					   range->local, 0, NULL, NULL));
	opencl_must(clFinish(cl->queue));
	for (size_t y = 0; y < height; y++)
		for (size_t x = 0; x < width; x++)
			wrong += out[is_transposed ? x * height + y : y * width + x] !=
				 value_of(expression, place_of(range, 0, x), place_of(range, 1, y));
	return wrong;
}

/* The second build has ids of 32 bits, and its lanes run along dimension 1. */
static size_t check(struct opencl *cl, size_t expression)
{
	static const char *const options[] = {
		"-cl-std=CL3.0 -DT=long -DINDEX=ID(1)*get_global_size(0)+ID(0)",
		"-cl-std=CL3.0 -DT=int -DINDEX=ID(0)*get_global_size(1)+ID(1)",
	};
	char source[sizeof(preamble) + 200];
	size_t wrong = 0;

	sprintf(source, "%s%s;\n}", preamble, expressions[expression]);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		cl_kernel kernel = opencl_kernel(cl, source, options[i], "k");

		for (size_t j = 0; j < ARRAY_SIZE(ranges); j++)
			wrong += count_wrong(cl, kernel, &ranges[j], expression, i);
		opencl_must(clReleaseKernel(kernel));
	}
	return wrong;
}

TEST_F(opencl, ids_and_sizes_may_be_computed_from_groups)
{
	for (size_t i = 0; i < UNGROUPED_EXPRESSIONS; i++)
		EXPECT_EQ(0, check(&cl, i));
}

TEST_F(opencl, any_other_use_of_a_group_sees_the_one_that_was_asked_for)
{
	for (size_t i = UNGROUPED_EXPRESSIONS; i < ARRAY_SIZE(expressions); i++)
		EXPECT_EQ(0, check(&cl, i));
}

TEST_HARNESS_MAIN
