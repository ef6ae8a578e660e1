/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* For tests of building. Their programs have a kernel "answer", which stores one int. */
#ifndef SVMDEV_TESTS_OPENCL_PROGRAM_H
#define SVMDEV_TESTS_OPENCL_PROGRAM_H

#include "support/opencl.h"

/* Its kernel stores @value, an expression. */
#define ANSWER(value) "kernel void answer(global int *out) { *out = " value "; }"

struct saved_binary {
	unsigned char *bytes; /* from malloc() */
	size_t size;
};

int answer_of(struct opencl *cl, cl_program program);
int answer_from_source(struct opencl *cl, const char *source, const char *options);

struct saved_binary save_binary(cl_program program);
cl_program load_binary(struct opencl *cl, struct saved_binary binary, cl_int *errcode_ret);

/* Makes a new, empty folder the current one. remove_scratch() deletes it with all that it holds. */
void enter_scratch(void);
void remove_scratch(void);
void write_text(const char *path, const char *text);

#endif
