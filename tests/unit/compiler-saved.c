// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Machine code from a compiler with a known fault is not run, but made again from the IR. */
#include "base/arch/levels.h"
#include "support/opencl-fixture.h"
#include "support/opencl-program.h"

/*
 * The kernel "sum" for x86-64-v2, at ABI_VERSION 1. It adds 64 ones in a tree, whose idle half
 * returns after each barrier. The saved machine code loses work-items, and stores nothing.
 */
extern unsigned char tree_sum[], tree_sum_end[];
__asm__(".pushsection .rodata\n"
	".globl tree_sum, tree_sum_end\n"
	"tree_sum: .incbin \"tests/lib/saved/tree-sum-abi1.bin\"\n"
	"tree_sum_end:\n"
	".popsection");

TEST(wrong_code_in_a_saved_binary_is_made_again)
{
	cl_program program;
	cl_kernel kernel;
	int *sum;

	setenv("SVMDEV_CPU", CPU_LEVEL_OLDEST, 1);
	opencl_open(&cl);
	program = create(load_binary, &cl,
			 (struct saved_binary){ tree_sum, tree_sum_end - tree_sum });
	opencl_must(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	kernel = create(clCreateKernel, program, "sum");
	sum = opencl_svm(&cl, sizeof(*sum));
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, sum));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 64, 64));
	EXPECT_EQ(64, *sum);
}

TEST_HARNESS_MAIN
