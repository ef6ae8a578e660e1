// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A binary that an earlier release saved still runs, on any device. */
#include "base/arch/levels.h"
#include "support/opencl-fixture.h"

extern const unsigned char format1[], format1_end[], arm64[], arm64_end[];
__asm__(".pushsection .rodata\n"
	".globl format1, format1_end, arm64, arm64_end\n"
	"format1: .incbin \"tests/lib/saved/squares-format1.bin\"\n"
	"format1_end:\n"
	"arm64: .incbin \"tests/lib/saved/squares-arm64.bin\"\n"
	"arm64_end:\n"
	".popsection");

static void check_squares(struct __test_metadata *_metadata, const unsigned char *saved_bytes,
			  size_t size)
{
	cl_program program = own(create(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size,
					&saved_bytes, NULL));
	cl_mem buffer = own(opencl_buffer(&cl, 16 * sizeof(int), NULL));
	int saved = dup(STDOUT_FILENO), file = memfd_create("stdout", 0), out[16];
	char printed[16] = "";
	cl_kernel kernel;

	opencl_must(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	kernel = own(create(clCreateKernel, program, "squares"));
	opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(int), &(int){ 10 }));
	fflush(stdout);
	dup2(file, STDOUT_FILENO);
	opencl_must(opencl_run(&cl, kernel, 16, 8));
	dup2(saved, STDOUT_FILENO);
	opencl_must(clEnqueueReadBuffer(cl.queue, buffer, 1, 0, sizeof(out), out, 0, NULL, NULL));
	for (int i = 0; i < 16; i++)
		EXPECT_EQ((17 - i % 8) * (17 - i % 8), out[i]);
	EXPECT_LT(0, pread(file, printed, sizeof(printed) - 1, 0));
	EXPECT_STREQ("from 10\n", printed);
}

TEST_F(opencl, format_1)
{
	check_squares(_metadata, format1, format1_end - format1);
}

/* The other binary is from x86-64, so each processor loads one that is not its own. */
TEST_F(opencl, from_arm64)
{
	check_squares(_metadata, arm64, arm64_end - arm64);
}

/* On a CPU device this runs the saved machine code, for as long as its ABI is the current one. */
TEST(format_1_on_its_own_target)
{
	setenv("SVMDEV_CPU", CPU_LEVEL_OLDEST, 1);
	opencl_open(&cl);
	check_squares(_metadata, format1, format1_end - format1);
}

TEST_HARNESS_MAIN
