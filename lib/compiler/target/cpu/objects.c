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
#define SHARE_INSTRUCTIONS_MIN 400

/* The rest of a build is serial, so more processes would only take memory. */
#define SHARES_MAX 8

struct work {
	LLVMValueRef function;
	size_t instructions;
	size_t share;
};

struct plan {
	struct work *works;
	size_t work_count;
	size_t share_count;
};

static int compare_works(const void *a, const void *b)
{
	return (int)(((const struct work *)b)->instructions -
		     ((const struct work *)a)->instructions);
}

static size_t share_limit(void)
{
	cpu_set_t cpus;

	/* The symbol file takes its DWARF from one object. */
	if (LLVMGetNamedMetadataNumOperands(ir.module, "llvm.dbg.cu") ||
	    sched_getaffinity(0, sizeof(cpus), &cpus))
		return 1;
	return smaller(CPU_COUNT(&cpus), SHARES_MAX);
}

/* Each function, from the largest down, joins the smallest share. */
static struct plan make_plan(void)
{
	struct value_list functions = ir_defined_functions();
	struct plan plan = { allocate(functions.count, sizeof(*plan.works)), functions.count };
	size_t sizes[SHARES_MAX] = {}, total = 0;

	for (size_t i = 0; i < functions.count; i++) {
		plan.works[i] = (struct work){ functions.items[i],
					       ir_instructions(functions.items[i]).count };
		total += plan.works[i].instructions;
	}
	qsort(plan.works, plan.work_count, sizeof(*plan.works), compare_works);
	plan.share_count =
		smaller(smaller(total / SHARE_INSTRUCTIONS_MIN, functions.count), share_limit());
	for (struct work *work = plan.works; work < plan.works + plan.work_count; work++) {
		for (size_t share = 1; share < plan.share_count; share++)
			if (sizes[share] < sizes[work->share])
				work->share = share;
		sizes[work->share] += work->instructions;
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

/* The first share has all the variables. */
static struct binary_bytes emit_share(const struct plan *plan, size_t share)
{
	struct value_list variables = ir_variables();

	for (size_t i = 0; i < plan->work_count; i++)
		if (plan->works[i].share != share)
			LLVMSetLinkage(plan->works[i].function, LLVMAvailableExternallyLinkage);
	for (size_t i = 0; i < variables.count && share; i++)
		LLVMSetLinkage(variables.items[i], LLVMAvailableExternallyLinkage);
	target_run_passes(NULL, "elim-avail-extern");
	return target_emit();
}

/* The child writes its object to @fd. */
static pid_t start_share(const struct plan *plan, size_t share, int fd)
{
	pid_t child = fd < 0 ? -1 : fork();
	struct binary_bytes object;

	if (child < 0)
		fail(STATUS_BUILD_ERROR, "cannot start a code generator: %s", strerror(errno));
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	object = emit_share(plan, share);
	if (write(fd, object.data, object.size) != object.size)
		fail(STATUS_BUILD_ERROR, "cannot write an object: %s", strerror(errno));
	_exit(STATUS_DONE);
}

static const void *finish_share(pid_t child, int fd)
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
	pid_t children[SHARES_MAX];
	int fds[SHARES_MAX];

	if (plan.share_count <= 1) {
		list_add(&objects, target_emit().data);
		return objects;
	}
	for (size_t i = 0; i < plan.work_count; i++)
		export(plan.works[i].function);
	for (size_t i = 0; i < variables.count; i++)
		export(variables.items[i]);
	/* A program that ignores this signal passes that on, and waitpid() would then fail. */
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 1; i < plan.share_count; i++) {
		fds[i] = memfd_create("object", 0);
		children[i] = start_share(&plan, i, fds[i]);
	}
	list_add(&objects, emit_share(&plan, 0).data);
	for (size_t i = 1; i < plan.share_count; i++)
		list_add(&objects, finish_share(children[i], fds[i]));
	return objects;
}
