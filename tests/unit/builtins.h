/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the tests of builtins share. A failure to set up ends the test with its reason. */
#ifndef SVMDEV_TESTS_BUILTINS_H
#define SVMDEV_TESTS_BUILTINS_H

#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <kselftest_harness.h>
#include <svmdev.h>

#include "support/device.h"

/* A test builds many kernels, which takes long on a busy machine. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/* SplitMix64, from a fixed seed. */
static inline uint64_t random_bits(void)
{
	static uint64_t state;
	uint64_t bits = state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline int random_between(int lowest, int highest)
{
	return lowest + random_bits() % (highest - lowest + 1);
}

static inline void *checked(void *handle)
{
	if (!handle)
		errx(1, "%s", svmdev_reason());
	return handle;
}

static inline struct svmdev_context *device(void)
{
	static struct svmdev_context *context;

	if (!context)
		context = checked(svmdev_open(NULL));
	return context;
}

static inline void *shared(size_t size)
{
	cl_bitfield flags =
		CL_MEM_SVM_FINE_GRAIN_BUFFER | (device_has(SVM_ATOMICS) ? CL_MEM_SVM_ATOMICS : 0);

	return checked(svmdev_alloc(device(), flags, size, 0));
}

/* A program's source, written a piece at a time. LOAD() and STORE() move WIDTH elements. */
struct source {
	FILE *stream;
	char *text;
	size_t size;
};

static inline void source_start(struct source *source, int width)
{
	source->stream = open_memstream(&source->text, &source->size);
	if (width == 1)
		fprintf(source->stream, "#define WIDE(name) name\n"
					"#define LOAD(p) (p)[get_global_id(0)]\n"
					"#define STORE(v, p) (p)[get_global_id(0)] = (v)\n");
	else
		fprintf(source->stream,
			"#define WIDE(name) name##%d\n"
			"#define LOAD(p) WIDE(vload)(get_global_id(0), p)\n"
			"#define STORE(v, p) WIDE(vstore)(v, get_global_id(0), p)\n",
			width);
}

static inline struct svmdev_program *source_build(struct source *source)
{
	struct svmdev_program *program;

	fclose(source->stream);
	program = checked(svmdev_build(device(), source->text, "-cl-std=CL3.0"));
	free(source->text);
	return program;
}

/* Runs the kernel "k" followed by @number, which takes an output and an input pointer. */
static inline void run(struct svmdev_program *program, int number, struct svmdev_range range,
		       void *out, const void *in)
{
	const struct svmdev_arg args[] = { SVMDEV_ARG(out), SVMDEV_ARG(in) };
	struct svmdev_kernel *kernel;
	char name[16];

	snprintf(name, sizeof(name), "k%d", number);
	kernel = checked(svmdev_find_kernel(program, name));
	if (svmdev_launch(device(), kernel, &range, args, ARRAY_SIZE(args), NULL) ||
	    svmdev_finish(device()))
		errx(1, "%s", svmdev_reason());
	svmdev_release(kernel);
}

static inline struct svmdev_range items(size_t count)
{
	return (struct svmdev_range){ .global = { count } };
}

#endif
