// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Random kernels store what the reference in random/ says that they must. A seed gives the kernel,
 * and also the CPU level and the route through the compiler. The environment may set:
 *
 *   FIRST_SEED, SEEDS   other kernels than the usual ones
 *   ALL_ROUTES=1        each kernel at every level and on every route
 *   SHOW_SOURCE=1       print the source of each program
 */
#include <err.h>
#include <kselftest.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/arch/levels.h"
#include "random/print.h"
#include "support/opencl.h"
#include "support/spirv.h"

#define DEFAULT_SEEDS	    384
#define KERNELS_IN_PROGRAM  8 /* so that they share the compiler's start */
#define LAUNCHES	    5
#define LAUNCH_CPU_SECONDS  3 /* a launch needs about a thousandth of this */
#define PROGRAM_SECONDS_MAX 120

/* LLVM's vector-combine pass makes vectors of lengths that SPIR-V does not have. */
#define SPIRV_OPTIONS "-mllvm -disable-vector-combine -fno-crash-diagnostics"

#define LEVELS COUNT_OF(((const struct cpu_level[])CPU_LEVELS))

enum {
	ROUTE_SOURCE,
	ROUTE_SPIRV_O0,
	ROUTE_SPIRV_O2,
	ROUTE_CHECKED,
	ROUTE_UNOPTIMIZED,
	ROUTE_MONITORED,
	ROUTE_DEBUG,
	ROUTE_STEPWISE,
};

static const struct route {
	const char *name;
	const char *options;
	const char *spirv_level;
	const char *check_words;
	const char *coverage;
} routes[] = {
	[ROUTE_SOURCE] = { "source", "" },
	[ROUTE_SPIRV_O0] = { "SPIR-V -O0", "", "-O0" },
	[ROUTE_SPIRV_O2] = { "SPIR-V -O2", "", "-O2" },
	[ROUTE_CHECKED] = { "checked", "", .check_words = "fatal" },
	[ROUTE_UNOPTIMIZED] = { "unoptimized", "-cl-opt-disable" },
	/* Some kernels return before a barrier, on purpose. */
	[ROUTE_MONITORED] = { "monitored", "", .check_words = "all,fatal,-divergence" },
	[ROUTE_DEBUG] = { "with -g and coverage", "-g", .coverage = "/dev/null" },
	[ROUTE_STEPWISE] = { "unoptimized with -g", "-g -cl-opt-disable" },
};

#define SETTINGS (LEVELS * COUNT_OF(routes))

/* Kernels that are built as one program. */
struct batch {
	unsigned int first, count;
	unsigned int setting; /* which CPU level and which route */
};

struct buffers {
	uint32_t *input, *output, *expected;
};

/* What the process of each batch tells the main one. */
static struct tally {
	unsigned int optimized, vectorized; /* kernels */
	bool clang_is_to_blame; /* if the process ends now */
} *tally;

/* Settings count the levels from the oldest. */
static struct cpu_level level_of(struct batch batch)
{
	const struct cpu_level levels[] = CPU_LEVELS;

	return levels[LEVELS - 1 - batch.setting % LEVELS];
}

/* A level that the processor lacks gives way to the highest that it has. */
static const char *cpu_of(struct batch batch)
{
	while (!level_of(batch).present)
		batch.setting--;
	return level_of(batch).target;
}

static const struct route *route_of(struct batch batch)
{
	return &routes[batch.setting / LEVELS];
}

static unsigned int number_from(const char *variable, unsigned int otherwise)
{
	return getenv(variable) ? strtoul(getenv(variable), NULL, 0) : otherwise;
}

static cl_program build(struct opencl *cl, const struct route *route, const char *source)
{
	const char *options = formatted("-cl-std=CL3.0 -w %s", route->options);
	struct spirv_module module;
	cl_program program;
	cl_int err;

	if (route->spirv_level) {
		tally->clang_is_to_blame = true;
		module = spirv_compile(source, formatted("%s " SPIRV_OPTIONS, options),
				       route->spirv_level);
		tally->clang_is_to_blame = false;
		program = clCreateProgramWithIL(cl->context, module.words, module.size, &err);
		opencl_must(err);
	} else {
		program = opencl_source(cl, source);
	}
	if (!clBuildProgram(program, 0, NULL, options, NULL, NULL))
		return program;
	/* The source has no such vector, and SPIR-V allows none. */
	tally->clang_is_to_blame = strstr(opencl_log(cl, program), "there is no vector of");
	errx(EXIT_FAILURE, "the compiler failed: %s", opencl_log(cl, program));
}

/* SIGPROF ends a process whose kernel hangs. It counts CPU time, so a busy machine is no matter. */
static void run(struct opencl *cl, cl_kernel kernel, const struct launch *launch,
		const struct buffers *buffers)
{
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, buffers->input));
	opencl_must(clSetKernelArgSVMPointer(kernel, 1, buffers->output));
	opencl_must(clSetKernelArg(kernel, 2, sizeof(launch->u), &launch->u));
	opencl_must(clSetKernelArg(kernel, 3, sizeof(launch->n), &launch->n));
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = LAUNCH_CPU_SECONDS }, NULL);
	opencl_must(clEnqueueNDRangeKernel(cl->queue, kernel, 2, launch->offset, launch->global,
					   launch->local, 0, NULL, NULL));
	opencl_must(clFinish(cl->queue));
	setitimer(ITIMER_PROF, &(struct itimerval){}, NULL);
}

static bool launch_is_right(struct opencl *cl, cl_kernel kernel, const struct random_kernel *model,
			    const struct launch *launch, const struct buffers *buffers)
{
	size_t sub_group_size;

	/* Words that are not 0 give atomic minimums and ANDs something to change. */
	memcpy(buffers->output, buffers->input, model->output_size);
	memcpy(buffers->expected, buffers->input, model->output_size);
	opencl_must(clGetKernelSubGroupInfo(kernel, cl->device,
					    CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
					    sizeof(launch->local), launch->local,
					    sizeof(sub_group_size), &sub_group_size, NULL));
	reference_run(model, launch, sub_group_size, buffers->input, buffers->expected);
	run(cl, kernel, launch, buffers);
	for (size_t i = 0; i < model->output_size / sizeof(uint32_t); i++) {
		if (buffers->output[i] == buffers->expected[i])
			continue;
		ksft_print_msg("out[%zu] is %#x, not %#x, with u=%u and n=%d\n", i,
			       buffers->output[i], buffers->expected[i], launch->u, launch->n);
		ksft_print_msg("%zux%zu work-items from %zu ran in groups of %zux%zu\n",
			       launch->global[0], launch->global[1], launch->offset[0],
			       launch->local[0], launch->local[1]);
		return false;
	}
	return true;
}

static size_t lanes_of(struct opencl *cl, cl_kernel kernel)
{
	size_t lanes;

	opencl_must(clGetKernelWorkGroupInfo(kernel, cl->device,
					     CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
					     sizeof(lanes), &lanes, NULL));
	return lanes;
}

static bool batch_is_right(struct batch batch)
{
	const struct random_kernel *models[KERNELS_IN_PROGRAM];
	const char *source = random_preamble;
	struct buffers buffers;
	cl_program program;
	struct opencl cl;

	for (unsigned int i = 0; i < batch.count; i++) {
		models[i] = random_kernel(batch.first + i);
		source = formatted("%s%s", source, models[i]->source);
	}
	if (number_from("SHOW_SOURCE", 0))
		fputs(source, stderr);
	setenv("SVMDEV_CPU", cpu_of(batch), 1);
	setenv("SVMDEV_CHECK", route_of(batch)->check_words ?: "0", 1);
	setenv("SVMDEV_COVERAGE", route_of(batch)->coverage ?: "", 1);
	opencl_open(&cl);
	buffers = (struct buffers){ opencl_svm(&cl, INPUT_BYTES), opencl_svm(&cl, OUTPUT_BYTES),
				    malloc(OUTPUT_BYTES) };
	random_input(buffers.input);
	program = build(&cl, route_of(batch), source);
	for (unsigned int i = 0; i < batch.count; i++) {
		cl_kernel kernel = clCreateKernel(program, formatted("k%u", batch.first + i), NULL);

		tally->optimized += !strstr(route_of(batch)->options, "-cl-opt-disable");
		tally->vectorized += lanes_of(&cl, kernel) > 1;
		for (unsigned int j = 0; j < LAUNCHES; j++) {
			struct launch launch = random_launch(batch.first + i, j);

			if (!launch_is_right(&cl, kernel, models[i], &launch, &buffers))
				return false;
		}
	}
	return true;
}

/* Returns what went wrong, or NULL. A process has one CPU level, and may crash or hang. */
static const char *fault_in(struct batch batch)
{
	pid_t child;
	int status;

	tally->clang_is_to_blame = false;
	fflush(stdout);
	child = fork();
	if (!child) {
		alarm(PROGRAM_SECONDS_MAX);
		status = batch_is_right(batch) ? EXIT_SUCCESS : EXIT_FAILURE;
		fflush(stdout);
		_exit(status);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		ksft_exit_fail_msg("cannot run a process\n");
	if (!WIFSIGNALED(status))
		return status ? "failed" : NULL;
	if (WTERMSIG(status) == SIGPROF || WTERMSIG(status) == SIGALRM)
		return "hung";
	return formatted("died of signal %d", WTERMSIG(status));
}

static bool check(struct batch batch)
{
	const char *fault = fault_in(batch);

	if (!fault)
		return true;
	/* LLVM's back end cannot make valid SPIR-V from some of its own optimizer's output. */
	if (tally->clang_is_to_blame && route_of(batch) == &routes[ROUTE_SPIRV_O2]) {
		ksft_print_msg("seeds from %u go through -O0, as clang fails at -O2\n",
			       batch.first);
		batch.setting -= (ROUTE_SPIRV_O2 - ROUTE_SPIRV_O0) * LEVELS;
		return check(batch);
	}
	ksft_print_msg("FIRST_SEED=%u SEEDS=%u %s (%s, %s)\n", batch.first, batch.count, fault,
		       cpu_of(batch), route_of(batch)->name);
	for (unsigned int i = 0; batch.count > 1 && i < batch.count; i++)
		check((struct batch){ batch.first + i, 1, batch.setting });
	return false;
}

static void test_setting(unsigned int setting, unsigned int first, unsigned int end)
{
	struct batch batch = { .setting = setting };
	unsigned int kernels = 0;
	bool passed = true;

	if (!level_of(batch).present) {
		ksft_test_result_skip("this CPU is not %s, %s\n", level_of(batch).target,
				      route_of(batch)->name);
		return;
	}
	for (batch.first = first; batch.first < end; batch.first += batch.count) {
		unsigned int number = batch.first / KERNELS_IN_PROGRAM;

		batch.count = MIN(end, (number + 1) * KERNELS_IN_PROGRAM) - batch.first;
		if (number % SETTINGS != setting && !number_from("ALL_ROUTES", 0))
			continue;
		passed &= check(batch);
		kernels += batch.count;
	}
	if (kernels)
		ksft_test_result(passed, "%u kernels at %s, %s\n", kernels, cpu_of(batch),
				 route_of(batch)->name);
	else
		ksft_test_result_skip("no seed is for %s, %s\n", cpu_of(batch),
				      route_of(batch)->name);
}

#define REGRESSIONS 2

/* Checks a kernel in which a longer run found a bug. */
static void test_regression(unsigned int seed, unsigned int setting, const char *peculiarity)
{
	struct batch batch = { seed, 1, setting };

	if (level_of(batch).present)
		ksft_test_result(check(batch), "seed %u, which %s\n", seed, peculiarity);
	else
		ksft_test_result_skip("this CPU is not %s\n", level_of(batch).target);
}

int main(void)
{
	unsigned int first = number_from("FIRST_SEED", 0);
	unsigned int count = number_from("SEEDS", DEFAULT_SEEDS);

	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	ksft_print_header();
	ksft_set_plan(SETTINGS + REGRESSIONS + 1);
	for (unsigned int setting = 0; setting < SETTINGS; setting++)
		test_setting(setting, first, first + count);
	test_regression(4115, ROUTE_SPIRV_O0 * LEVELS + LEVELS / 2, "has unreachable blocks");
	test_regression(4196, ROUTE_DEBUG * LEVELS + LEVELS - 1, "doubles a vector of bytes");
	ksft_print_msg("%u of %u optimized kernels have vector code\n", tally->vectorized,
		       tally->optimized);
	if (tally->optimized < 100)
		ksft_test_result_skip("too few kernels to say that most are vectorized\n");
	else
		ksft_test_result(tally->vectorized >= tally->optimized * 3 / 4,
				 "most kernels are vectorized\n");
	ksft_finished();
}
