// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A kernel that requires a size of sub-group runs with that size, or fails alone. */
#include <sys/param.h>

#include "base/arch/levels.h"
#include "support/opencl-fixture.h"
#include "support/spirv.h"

static const char pattern[] =
	"__attribute__((intel_reqd_sub_group_size(%d)))\n"
	"kernel void k(global int *out) { %s; out[1] = sub_group_reduce_add(1); }";

FIXTURE(route)
{
	cl_program program;
};

FIXTURE_VARIANT(route)
{
	bool through_spirv;
};

FIXTURE_VARIANT_ADD(route, source){ false };
FIXTURE_VARIANT_ADD(route, spirv){ true };

/* Every processor has this level, whose vectors hold four work-items. */
FIXTURE_SETUP(route)
{
	setenv("SVMDEV_CPU", CPU_LEVEL_OLDEST, 1);
	opencl_open(&cl);
}

FIXTURE_TEARDOWN(route)
{
	opencl_close(&cl);
}

static cl_program requiring(int size, const char *statement, bool through_spirv)
{
	struct spirv_module module;
	char source[512];

	snprintf(source, sizeof(source), pattern, size, statement);
	if (!through_spirv)
		return opencl_source(&cl, source);
	module = spirv_compile(source, "-cl-std=CL2.0", "-O0");
	return create(clCreateProgramWithIL, cl.context, module.words, module.size);
}

static const char *refusal(cl_program program, const char *options)
{
	if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_BUILD_PROGRAM_FAILURE)
		return "the build did not fail";
	return opencl_log(&cl, program);
}

static int size_run_by(cl_program program, const char *options)
{
	int *out = opencl_svm(&cl, 2 * sizeof(*out));
	cl_kernel kernel;

	opencl_must(clBuildProgram(program, 0, NULL, options, NULL, NULL));
	kernel = create(clCreateKernel, program, "k");
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, out));
	opencl_must(opencl_run(&cl, kernel, 64, 64));
	return out[1];
}

TEST_F(route, the_size_that_it_has_is_accepted)
{
	int *out = opencl_svm(&cl, 2 * sizeof(*out));
	cl_kernel kernel;

	self->program = requiring(4, "", variant->through_spirv);
	ASSERT_EQ(CL_SUCCESS, clBuildProgram(self->program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
	kernel = create(clCreateKernel, self->program, "k");
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, out));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 64, 64));
	EXPECT_EQ(4, out[1]);
	EXPECT_STREQ("intel_reqd_sub_group_size(4)",
		     text_of(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES));
}

/* The last sub-group of the 75 work-items is not full. */
TEST_F(route, scans_have_that_length)
{
	static const char scans[] =
		"int id = get_local_id(0); out[2 + id] = sub_group_scan_exclusive_add(id) +\n"
		"  1e4 * sub_group_scan_inclusive_max((double)id) +\n"
		"  (sub_group_reduce_max(id) << 20)";
	const int items = 75;
	int *out = opencl_svm(&cl, (2 + items) * sizeof(*out));

	for (int size = 4; size <= 64; size *= 2) {
		cl_program program = requiring(size, scans, variant->through_spirv);
		cl_kernel kernel;

		opencl_must(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
		kernel = create(clCreateKernel, program, "k");
		opencl_must(clSetKernelArgSVMPointer(kernel, 0, out));
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, items, items));
		for (int id = 0; id < items; id++) {
			int first = id / size * size, last = MIN(first + size, items) - 1;

			ASSERT_EQ((first + id - 1) * (id - first) / 2 + 10000 * id + (last << 20),
				  out[2 + id]);
		}
	}
}

TEST_F(route, neither_a_lock_nor_an_option_makes_it_scalar)
{
	cl_program locks = requiring(8, "while (atomic_or(out, 0))", variant->through_spirv);
	cl_program plain = requiring(64, "", variant->through_spirv);

	EXPECT_EQ(8, size_run_by(locks, "-cl-std=CL2.0"));
	EXPECT_EQ(64, size_run_by(plain, "-cl-std=CL2.0 -cl-opt-disable"));
}

TEST_F(route, a_size_that_the_device_lacks_is_refused)
{
	const char *log = refusal(requiring(128, "", variant->through_spirv), "-cl-std=CL2.0");

	EXPECT_TEXT(log, "kernel 'k' requires sub-groups of 128 work-items");
	EXPECT_TEXT(log, "powers of two from 4 to 64");
}

TEST_F(route, the_other_kernels_of_its_program_run)
{
	cl_program program =
		requiring(3, "} kernel void other(global int *out) {", variant->through_spirv);
	int *out = opencl_svm(&cl, 2 * sizeof(*out));
	cl_kernel kernel;

	ASSERT_EQ(CL_SUCCESS, clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
	EXPECT_TEXT(opencl_log(&cl, program), "kernel 'k' cannot run");
	EXPECT_NE(CL_SUCCESS, opencl_run(&cl, create(clCreateKernel, program, "k"), 64, 64));
	EXPECT_TEXT(svmdev_reason(), "requires sub-groups of 3 work-items");
	kernel = create(clCreateKernel, program, "other");
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, out));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 64, 64));
	EXPECT_EQ(4, out[1]);
}

TEST_HARNESS_MAIN
