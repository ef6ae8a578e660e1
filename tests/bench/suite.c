// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Times kernels that describe their own launch. NAME.cl has a kernel NAME, and two such lines:
 *
 *	// range: 2048x2048 in 16x16
 *	// arguments: float[4194304] uint[4096]<256 out:float[4194304] local[1024] int=2048
 *
 * The groups may be left out. An array has random numbers: reals below 1, or integers below the
 * bound after "<", if there is one. With "*K" in its place, element i is i * K. "out:" makes it a
 * result that starts as zeros, and "inout:" one that starts as any other array. A local argument
 * has its size in bytes.
 *
 * It prints each kernel's time, and a weighted sum of its first results for runtimes to agree on.
 * It leaves out a kernel that does not build, as some use features that are optional.
 */
#include <libgen.h>
#include <string.h>
#include <sys/param.h>

#include "bench.h"

#define ARGUMENTS_MAX 16

static const struct type {
	const char *name;
	size_t size;
	bool is_real;
} types[] = {
	{ "uchar", 1 }, { "ushort", 2 },      { "int", 4 },	     { "uint", 4 },
	{ "ulong", 8 }, { "float", 4, true }, { "double", 8, true },
};

struct argument {
	const struct type *type;
	size_t count;
	bool is_result;
	cl_mem buffer;
};

struct problem {
	cl_kernel kernel;
	cl_uint dims;
	size_t global[3], local[3];
	cl_uint argument_count;
	struct argument arguments[ARGUMENTS_MAX];
};

static struct opencl cl;

static void store(const struct type *type, void *to, double real, unsigned long integer)
{
	if (!type->is_real)
		memcpy(to, &integer, type->size);
	else if (type->size == sizeof(float))
		*(float *)to = real;
	else
		*(double *)to = real;
}

static double load(const struct type *type, const void *from)
{
	unsigned long integer = 0;

	if (type->is_real)
		return type->size == sizeof(float) ? *(const float *)from : *(const double *)from;
	memcpy(&integer, from, type->size);
	return strcmp(type->name, "int") ? (double)integer : (int)integer;
}

/* @rest is what follows the array's count. */
static cl_mem make_array(const struct argument *argument, const char *rest, bool is_zeroed)
{
	unsigned long number = *rest ? strtoul(rest + 1, NULL, 0) : 0, random = argument->count;
	size_t size = argument->type->size;
	char *data = calloc(argument->count, size);
	cl_mem buffer;

	for (size_t i = 0; !is_zeroed && i < argument->count; i++) {
		unsigned long bits;

		random = (random ^ lrand48()) * 6364136223846793005UL + 1;
		bits = random ^ random >> 32;
		if (number)
			bits = *rest == '*' ? i * number : bits % number;
		store(argument->type, data + i * size, (random >> 40) / 0x1p24, bits);
	}
	buffer = opencl_buffer(&cl, argument->count * size, data);
	free(data);
	return buffer;
}

static void add_argument(struct problem *problem, const char *word)
{
	cl_uint index = problem->argument_count++;
	struct argument *argument = &problem->arguments[index];
	const char *name = strchr(word, ':') ? strchr(word, ':') + 1 : word;
	size_t length = strcspn(name, "[=");
	const char *number = name + length + 1;
	double value;
	char *end;

	if (!strncmp(name, "local[", length + 1)) {
		opencl_must(clSetKernelArg(problem->kernel, index, atol(number), NULL));
		return;
	}
	for (const struct type *type = types; type < types + ARRAY_SIZE(types); type++) {
		if (strlen(type->name) == length && !strncmp(name, type->name, length))
			argument->type = type;
	}
	if (!argument->type || !name[length])
		errx(2, "\"%s\" describes no argument", word);
	if (name[length] == '=') {
		store(argument->type, &value, atof(number), strtol(number, NULL, 0));
		opencl_must(clSetKernelArg(problem->kernel, index, argument->type->size, &value));
		return;
	}
	argument->count = strtoul(number, &end, 0);
	argument->is_result = name != word;
	argument->buffer = make_array(argument, end + 1, !strncmp(word, "out:", 4));
	opencl_must(clSetKernelArg(problem->kernel, index, sizeof(cl_mem), &argument->buffer));
}

static char *line_after(const char *source, const char *label)
{
	const char *start = strstr(source, label);

	if (!start)
		errx(2, "the kernel has no line \"%s\"", label);
	start += strlen(label);
	return strndup(start, strcspn(start, "\n"));
}

static cl_uint read_sizes(const char *text, size_t *sizes)
{
	int count = sscanf(text, "%zux%zux%zu", &sizes[0], &sizes[1], &sizes[2]);

	if (count < 1)
		errx(2, "\"%s\" gives no sizes", text);
	return count;
}

static void read_problem(struct problem *problem, const char *source)
{
	char *range = line_after(source, "// range: "),
	     *words = line_after(source, "// arguments: ");

	problem->dims = read_sizes(range, problem->global);
	if (strstr(range, " in "))
		read_sizes(strstr(range, " in ") + strlen(" in "), problem->local);
	for (char *word = strtok(words, " "); word && problem->argument_count < ARGUMENTS_MAX;
	     word = strtok(NULL, " "))
		add_argument(problem, word);
	free(range);
	free(words);
}

static void run(const struct problem *problem)
{
	opencl_must(clEnqueueNDRangeKernel(cl.queue, problem->kernel, problem->dims, NULL,
					   problem->global, *problem->local ? problem->local : NULL,
					   0, NULL, NULL));
	opencl_must(clFinish(cl.queue));
}

/* The weights make it notice values that are in the wrong places. */
static double weigh(const struct argument *result)
{
	size_t size = result->type->size;
	char *data = malloc(result->count * size);
	double sum = 0;

	opencl_must(clEnqueueReadBuffer(cl.queue, result->buffer, CL_TRUE, 0, result->count * size,
					data, 0, NULL, NULL));
	for (size_t i = 0; i < result->count; i++)
		sum += fabs(load(result->type, data + i * size)) * (1 + i * 2654435761U % 97);
	free(data);
	return sum;
}

static void measure(const char *name, const char *source)
{
	cl_program program = opencl_source(&cl, source);
	struct problem problem = {};
	double first, sum = 0;

	if (!clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL))
		problem.kernel = clCreateKernel(program, name, NULL);
	clReleaseProgram(program);
	if (!problem.kernel)
		return;
	srand48(1);
	read_problem(&problem, source);
	run(&problem);
	for (cl_uint i = 0; i < problem.argument_count; i++)
		sum += problem.arguments[i].is_result ? weigh(&problem.arguments[i]) : 0;
	printf("%s sum\t%.9g\n", name, sum);

	/* About a twentieth of a second for each. */
	first = best_of(1, run(&problem));
	report(name, fmin(first, best_of(MIN(0.05 / first + (first < 0.2), 30), run(&problem))));
	for (cl_uint i = 0; i < problem.argument_count; i++) {
		if (problem.arguments[i].buffer)
			clReleaseMemObject(problem.arguments[i].buffer);
	}
	clReleaseKernel(problem.kernel);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: suite NAME.cl...");
	bench_open(&cl);
	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "r");
		char *source = NULL;

		if (!file || getdelim(&source, &(size_t){ 0 }, '\0', file) < 0)
			err(2, "%s", argv[i]);
		measure(strtok(basename(argv[i]), "."), source);
		free(source);
		fclose(file);
	}
	return 0;
}
