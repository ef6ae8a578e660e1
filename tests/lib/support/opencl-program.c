// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/opencl-program.h"

static char scratch[] = "/tmp/svmdev-test-XXXXXX";

static void require(int holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	_exit(EXIT_FAILURE);
}

int answer_of(struct opencl *cl, cl_program program)
{
	int *out = opencl_svm(cl, sizeof(*out)), answer;
	cl_kernel kernel;
	cl_int err;

	kernel = clCreateKernel(program, "answer", &err);
	opencl_must(err);
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, out));
	opencl_must(opencl_run(cl, kernel, 1, 0));
	opencl_must(clReleaseKernel(kernel));
	answer = *out;
	clSVMFree(cl->context, out);
	return answer;
}

int answer_from_source(struct opencl *cl, const char *source, const char *options)
{
	cl_program program = opencl_build(cl, source, options);
	int answer = answer_of(cl, program);

	opencl_must(clReleaseProgram(program));
	return answer;
}

struct saved_binary save_binary(cl_program program)
{
	struct saved_binary binary;

	opencl_must(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(binary.size),
				     &binary.size, NULL));
	binary.bytes = malloc(binary.size);
	opencl_must(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary.bytes),
				     &binary.bytes, NULL));
	return binary;
}

cl_program load_binary(struct opencl *cl, struct saved_binary binary, cl_int *errcode_ret)
{
	return clCreateProgramWithBinary(cl->context, 1, &cl->device, &binary.size,
					 (const unsigned char **)&binary.bytes, NULL, errcode_ret);
}

void enter_scratch(void)
{
	require(mkdtemp(scratch) && !chdir(scratch), scratch);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void remove_scratch(void)
{
	require(!nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS), scratch);
}

void write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	require(file && fputs(text, file) >= 0 && !fclose(file), path);
}
