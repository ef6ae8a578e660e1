// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linker.h"
#include "objects.h"
#include "target/target.h"

/* It takes about as long to start a code generator as to compile half this many instructions. */
#define PARTITION_INSTRUCTIONS_MIN 400

/* The rest of a build is serial, so more processes would only take memory. */
#define PARTITIONS_MAX 8

struct job {
	LLVMValueRef function;
	size_t instructions;
	size_t partition;
};

struct plan {
	struct job *jobs;
	size_t job_count;
	size_t partition_count;
};

static int compare_jobs(const void *a, const void *b)
{
	return (int)(((const struct job *)b)->instructions - ((const struct job *)a)->instructions);
}

static size_t partition_limit(void)
{
	cpu_set_t cpus;

	/* The symbol file takes its DWARF from one object. */
	if (LLVMGetNamedMetadataNumOperands(ir.module, "llvm.dbg.cu") ||
	    sched_getaffinity(0, sizeof(cpus), &cpus))
		return 1;
	return smaller(CPU_COUNT(&cpus), PARTITIONS_MAX);
}

/* Each function, from the largest down, joins the smallest partition. */
static struct plan make_plan(void)
{
	struct value_list functions = ir_defined_functions();
	struct plan plan = { allocate(functions.count, sizeof(*plan.jobs)), functions.count };
	size_t sizes[PARTITIONS_MAX] = {}, total = 0;

	for (size_t i = 0; i < functions.count; i++) {
		plan.jobs[i] = (struct job){ functions.items[i],
					     ir_instructions(functions.items[i]).count };
		total += plan.jobs[i].instructions;
	}
	qsort(plan.jobs, plan.job_count, sizeof(*plan.jobs), compare_jobs);
	plan.partition_count = smaller(smaller(total / PARTITION_INSTRUCTIONS_MIN, functions.count),
				       partition_limit());
	for (struct job *job = plan.jobs; job < plan.jobs + plan.job_count; job++) {
		for (size_t partition = 1; partition < plan.partition_count; partition++)
			if (sizes[partition] < sizes[job->partition])
				job->partition = partition;
		sizes[job->partition] += job->instructions;
	}
	return plan;
}

static void export(LLVMValueRef global)
{
	if (LLVMGetLinkage(global) == LLVMPrivateLinkage)
		ir_rename(global, linker_hidden_name(ir_name(global)));
	LLVMSetLinkage(global, LLVMExternalLinkage);
	LLVMSetVisibility(global, LLVMHiddenVisibility);
}

/* The first partition has all the variables. */
static struct binary_bytes emit_partition(const struct plan *plan, size_t partition)
{
	struct value_list variables = ir_variables();

	for (size_t i = 0; i < plan->job_count; i++)
		if (plan->jobs[i].partition != partition)
			LLVMSetLinkage(plan->jobs[i].function, LLVMAvailableExternallyLinkage);
	for (size_t i = 0; i < variables.count && partition; i++)
		LLVMSetLinkage(variables.items[i], LLVMAvailableExternallyLinkage);
	target_run_passes(NULL, "elim-avail-extern");
	return target_emit();
}

/* The child writes its object to @fd. */
static pid_t start_partition(const struct plan *plan, size_t partition, int fd)
{
	pid_t child = fd < 0 ? -1 : fork();
	struct binary_bytes object;

	if (child < 0)
		fail(STATUS_BUILD_ERROR, "cannot start a code generator: %s", strerror(errno));
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	object = emit_partition(plan, partition);
	if (write(fd, object.data, object.size) != object.size)
		fail(STATUS_BUILD_ERROR, "cannot write an object: %s", strerror(errno));
	_exit(STATUS_DONE);
}

static const void *finish_partition(pid_t child, int fd)
{
	const void *object;
	int status;

	if (waitpid(child, &status, 0) < 0)
		fail(STATUS_BUILD_ERROR, "cannot wait for a code generator: %s", strerror(errno));
	if (WIFSIGNALED(status))
		fail(STATUS_INTERNAL_ERROR, "a code generator ended: %s",
		     strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		_exit(WEXITSTATUS(status));
	object = read_file(text_of("/proc/self/fd/%d", fd)).data;
	if (!object)
		fail(STATUS_BUILD_ERROR, "cannot read an object: %s", strerror(errno));
	return object;
}

struct object_list objects_emit(void)
{
	struct object_list objects = {};
	struct value_list variables = ir_variables();
	struct plan plan = make_plan();
	pid_t children[PARTITIONS_MAX];
	int fds[PARTITIONS_MAX];

	if (plan.partition_count <= 1) {
		list_add(&objects, target_emit().data);
		return objects;
	}
	for (size_t i = 0; i < plan.job_count; i++)
		export(plan.jobs[i].function);
	for (size_t i = 0; i < variables.count; i++)
		export(variables.items[i]);
	/* A program that ignores this signal passes that on, and waitpid() would then fail. */
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 1; i < plan.partition_count; i++) {
		fds[i] = memfd_create("object", 0);
		children[i] = start_partition(&plan, i, fds[i]);
	}
	list_add(&objects, emit_partition(&plan, 0).data);
	for (size_t i = 1; i < plan.partition_count; i++)
		list_add(&objects, finish_partition(children[i], fds[i]));
	return objects;
}
