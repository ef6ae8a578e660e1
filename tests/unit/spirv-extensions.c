// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The extensions that SYCL needs, here from LLVM's back end, and the linking of units. */
#include "support/opencl-fixture.h"
#include "support/opencl-program.h"
#include "support/spirv.h"

#define EXTENSIONS \
	"-mllvm -spirv-ext=+SPV_INTEL_function_pointers,+SPV_INTEL_subgroups,+SPV_KHR_uniform_group_instructions"

static cl_program compiled(cl_program program, const char *options)
{
	opencl_must(clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL));
	return own(program);
}

static cl_program spirv_unit(const char *source, const char *level)
{
	struct spirv_module module = spirv_compile(source, "-cl-std=CL2.0 " EXTENSIONS, level);
	cl_program program = create(clCreateProgramWithIL, cl.context, module.words, module.size);

	free(module.words);
	return compiled(program, NULL);
}

static cl_program source_unit(const char *source)
{
	return compiled(opencl_source(&cl, source), "-cl-std=CL2.0");
}

static cl_program linked(cl_uint count, const cl_program *units)
{
	return own(create(clLinkProgram, cl.context, 0, NULL, NULL, count, units, NULL, NULL));
}

TEST_F(opencl, function_pointers)
{
	static const char source[] =
		"#include <svmdev/indirect.h>\n"
		"int add(int n) { return n + 1; }\n"
		"int scale(int n) { return n * 10; }\n"
		"kernel void answer(global int *out) {\n"
		"  volatile ulong steps[] = { (ulong)add, (ulong)scale };\n"
		"  int n = 3;\n"
		"  for (int i = 0; i < 3; i++) n = ((int (*)(int))steps[i % 2])(n);\n"
		"  *out = n;\n"
		"}";

	EXPECT_EQ(41, answer_of(&cl, linked(1, (cl_program[]){ spirv_unit(source, "-O0") })));
	EXPECT_EQ(41, answer_of(&cl, linked(1, (cl_program[]){ spirv_unit(source, "-O2") })));
}

TEST_F(opencl, shuffles_and_folds)
{
	static const char source[] =
		"#define B __attribute__((overloadable))\n"
		"B int intel_sub_group_shuffle(int, uint), intel_sub_group_shuffle_xor(int, uint);\n"
		"B int intel_sub_group_shuffle_down(int, int, uint);\n"
		"B int intel_sub_group_shuffle_up(int, int, uint);\n"
		"B int work_group_reduce_mul(int), work_group_scan_exclusive_xor(int);\n"
		"kernel void k(global int *out) {\n"
		"  int n = get_max_sub_group_size(), l = get_sub_group_local_id();\n"
		"  int i = get_local_id(0);\n"
		"  out[i] = (intel_sub_group_shuffle(l, n - 1 - l) == n - 1 - l) +\n"
		"    (intel_sub_group_shuffle_xor(l, n - 1) == n - 1 - l) * 2 +\n"
		"    (intel_sub_group_shuffle_down(l, l + n, 1) == l + 1) * 4 +\n"
		"    (intel_sub_group_shuffle_up(l - n, l, 1) == l - 1) * 8 +\n"
		"    (work_group_reduce_mul(i % 8 ? 1 : -3) == 81) * 16 +\n"
		"    (work_group_scan_exclusive_xor(1) == i % 2) * 32;\n"
		"}";
	cl_program unit = spirv_unit(source, "-O2");
	cl_kernel kernel = own(create(clCreateKernel, linked(1, &unit), "k"));
	int *out = opencl_svm(&cl, 32 * sizeof(*out));

	opencl_must(clSetKernelArgSVMPointer(kernel, 0, out));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 32, 32));
	for (int i = 0; i < 32; i++)
		EXPECT_EQ(63, out[i]);
}

TEST_F(opencl, zero_and_denormal_halves_are_not_normal)
{
	static const char source[] =
		"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
		"int normal(ushort bits) { return isnormal(as_half(bits)); }\n"
		"kernel void answer(global int *out) {\n"
		"  *out = normal(0) + normal(0x3ff) * 2 + normal(0x400) * 4 + normal(0x7c00) * 8;\n"
		"}";

	EXPECT_EQ(4, answer_of(&cl, linked(1, (cl_program[]){ spirv_unit(source, "-O0") })));
}

TEST_F(opencl, spirv_links_with_source)
{
	static const char caller[] = "struct s { int v[9]; }; int last(struct s);\n"
				     "kernel void answer(global int *out) {\n"
				     "  *out = last((struct s){ .v[8] = 6 });\n"
				     "}";
	const cl_program units[] = {
		spirv_unit(caller, "-O0"),
		source_unit("struct s { int v[9]; }; int last(struct s a) { return a.v[8] * 7; }"),
	};

	EXPECT_EQ(42, answer_of(&cl, linked(ARRAY_SIZE(units), units)));
}

TEST_F(opencl, a_set_that_no_kernel_declares_may_lack_what_it_needs)
{
	const cl_program units[] = {
		source_unit("#include <svmdev/indirect.h>\n"
			    "int one(void), two(void);\n"
			    "ulong table[] = { (ulong)one, (ulong)two };\n"
			    "SVMDEV_INDIRECT_CALLS_TO(a) " ANSWER("((int (*)(void))table[0])()")),
		source_unit("#include <svmdev/indirect.h>\n"
			    "SVMDEV_INDIRECTLY_CALLABLE_IN(a) int one(void) { return 1; }"),
		source_unit("#include <svmdev/indirect.h>\n"
			    "int missing(void);\n"
			    "SVMDEV_INDIRECTLY_CALLABLE_IN(b) int two(void) { return missing(); }"),
	};

	EXPECT_EQ(1, answer_of(&cl, linked(ARRAY_SIZE(units), units)));
}

TEST_HARNESS_MAIN
