// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writes the report of a kernel's bad access. */
#include <stdlib.h>
#include <string.h>

#include "checker/checker.h"
#include "core/debug/position.h"
#include "core/program/kernel.h"

#define QUOTED_MAX 120

/*
 * A headline is "kernel NAME reads", or another verb, and then @before. If @after is not NULL, the
 * kind of memory and @after follow.
 */
static const struct wording {
	const char *kind;
	const char *before;
	const char *after;
} wordings[] = {
	[CHECK_OUT_OF_BOUNDS] = { "out-of-bounds", "outside ", "" },
	[CHECK_NULL] = { "null-pointer", "through a null pointer" },
	[CHECK_WILD] = { "wild-pointer", "an address at which there is no memory" },
	[CHECK_FREED] = { "use-after-free", "", " that was freed" },
	[CHECK_FOREIGN] = { "foreign-pointer", "", " of another context" },
	[CHECK_OTHER_DEVICE] = { "other-device", "", " of another device" },
	[CHECK_UNDECLARED] = { "undeclared-pointer", "", " that it was not given" },
	[CHECK_HOST_POINTER] = { "host-pointer", "plain host memory without system SVM" },
	[CHECK_STILL_MAPPED] = { "still-mapped", "", " that the host still has mapped" },
	[CHECK_READ_ONLY] = { "read-only", "", " that is read-only" },
	[CHECK_READ_ONLY_HOST] = { "read-only", "host memory that is read-only" },
	[CHECK_NO_ATOMICS] = { "no-atomics", "", " that was made without CL_MEM_SVM_ATOMICS" },
};

static const char *const fixes[] = {
	[CHECK_OUT_OF_BOUNDS] = "keep the index within the size, or make the memory larger",
	[CHECK_NULL] = "set the pointer before the launch, or test it in the kernel",
	[CHECK_WILD] = "check that the pointer is set, and that its memory still exists",
	[CHECK_FREED] = "free it after its last use, or replace the pointers that lead to it",
	[CHECK_FOREIGN] = "allocate it in the kernel's own context",
	[CHECK_OTHER_DEVICE] = "copy it to memory of the kernel's own device, or use shared USM",
	[CHECK_UNDECLARED] = "list it with clSetKernelExecInfo() and CL_KERNEL_EXEC_INFO_SVM_PTRS",
	[CHECK_HOST_POINTER] = "allocate all that the kernel reaches with clSVMAlloc()",
	[CHECK_STILL_MAPPED] = "enqueue the unmap before the launch",
	[CHECK_READ_ONLY] = "make it with CL_MEM_READ_WRITE, or do not write it",
	[CHECK_READ_ONLY_HOST] = "give the kernel a copy that can be written, or do not write it",
	[CHECK_NO_ATOMICS] = "allocate it with CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS",
};

static const struct {
	const char *headline;
	const char *noun;
} verbs[] = {
	[CHECK_READ] = { "reads", "read" },
	[CHECK_WRITE] = { "writes", "write" },
	[CHECK_HOST_ATOMIC] = { "shares an atomic with the host in", "shared atomic" },
};

struct subject {
	const struct failed_launch *failed;
	const struct check_fault *fault;
	const struct region *region; /* a copy, or NULL */
	bool is_buffer; /* the pointer came from an argument that is one */
};

static const char *noun_of(const struct subject *subject)
{
	switch (subject->fault->object.kind) {
	case CHECK_OBJECT_LOCAL:
		return "a local array";
	case CHECK_OBJECT_ALL_LOCAL:
		return "local memory";
	case CHECK_OBJECT_PRIVATE:
		return "a private variable";
	case CHECK_OBJECT_VARIABLE:
		return "a variable of the program";
	default:
		if (subject->is_buffer)
			return "a buffer";
		return subject->region ? region_noun(subject->region) : "a registered range";
	}
}

static const char *fix_of(const struct subject *subject)
{
	const struct check_fault *fault = subject->fault;
	uint32_t class = subject->region ? subject->region->shared.class : 0;

	if (fault->verdict == CHECK_UNDECLARED && class == MEMORY_BUFFER)
		return "pass the buffer as an argument; its address may differ in each launch";
	if (fault->verdict == CHECK_UNDECLARED && class != MEMORY_SVM)
		return "list it with CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, or allow indirect access";
	if (fault->verdict == CHECK_FREED && class == MEMORY_BUFFER)
		return "release the buffer only after its last launch is enqueued";
	if (fault->verdict == CHECK_READ_ONLY && fault->object.kind == CHECK_OBJECT_VARIABLE)
		return "do not cast its const away; write to a copy";
	if (fault->verdict == CHECK_OUT_OF_BOUNDS && fault->object.kind == CHECK_OBJECT_LOCAL)
		return "keep the index within the array, or size the array for the work-group";
	return fixes[fault->verdict];
}

/* @frame starts with "program.cl:LINE" if it is in the text that the program gave. */
static void quote_line(struct report *report, const struct program *program, const char *frame)
{
	static const char own_name[] = "program.cl:";
	const char *line = program->il ? NULL : program->source;
	size_t length;

	if (!line || strstr(line, "#line") || strncmp(frame, own_name, strlen(own_name)) != 0)
		return;
	for (long number = strtol(frame + strlen(own_name), NULL, 10); line && number > 1; number--)
		line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
	if (!line)
		return;
	line += strspn(line, " \t");
	length = strcspn(line, "\r\n");
	report_more(report, REPORT_NEXT_LINE "| %.*s%s", (int)MIN(length, QUOTED_MAX), line,
		    length > QUOTED_MAX ? " ..." : "");
}

void report_source(struct report *report, const struct program *program, const char *where)
{
	report_field(report, "source");
	if (!*where)
		report_more(report, "unknown: the SPIR-V or the binary was made without lines");
	for (const char *frame = where; *frame; frame += *frame == '\n') {
		int length = (int)strcspn(frame, "\n");

		report_more(report, "%s%.*s", frame == where ? "" : REPORT_NEXT_LINE "from ",
			    length, frame);
		quote_line(report, program, frame);
		frame += length;
	}
}

static void report_ids(struct report *report, const char *name, const uint64_t *ids,
		       unsigned int dims)
{
	report_more(report, "%s ", name);
	if (report->out)
		print_id(report->out, ids, dims);
}

void report_work_item(struct report *report, const struct device_launch *launch,
		      const uint64_t *global)
{
	uint64_t local[3], group[3];

	for (int dim = 0; dim < 3; dim++) {
		local[dim] = (global[dim] - launch->offset[dim]) % launch->local[dim];
		group[dim] = (global[dim] - launch->offset[dim]) / launch->local[dim];
	}
	report_field(report, "work-item");
	report_ids(report, "global id", global, launch->dims);
	report_ids(report, " of", launch->global, launch->dims);
	/* The groups of such a kernel may not be those that the program asked for. */
	if (launch->kernel->flags & BINARY_KERNEL_UNGROUPED)
		return;
	report_ids(report, ", local id", local, launch->dims);
	report_ids(report, " in group", group, launch->dims);
}

static void report_memory(struct report *report, const struct subject *subject)
{
	const struct check_fault *fault = subject->fault;
	const struct check_object *whole = subject->region ? &subject->region->shared.object : NULL;

	if (whole && whole->start == fault->object.start && whole->size == fault->object.size &&
	    whole->read_only == fault->object.read_only) {
		report_region(report, subject->region);
	} else {
		report_field(report, "memory");
		report_more(report, "%s", noun_of(subject));
		if (*fault->name)
			report_more(report, " named \"%s\"", fault->name);
		report_extent(report, &fault->object);
	}
	if (subject->region)
		report_history(report, subject->region);
	else if (subject->is_buffer)
		report_stack(report, "allocated", &subject->failed->buffers[fault->argument]->made);
	if (fault->mapping)
		report_stack(report, "mapped", subject->failed->mapped);
}

void report_argument(struct report *report, const struct binary_kernel *kernel, int index)
{
	report_field(report, "pointer");
	report_more(report, "from argument %d", index);
	if (*kernel->args[index].name)
		report_more(report, ", \"%s\"", kernel->args[index].name);
}

char *fault_report(struct context *context, const struct failed_launch *failed)
{
	const struct check_fault *fault = &failed->launch->check->fault;
	const struct wording *wording = &wordings[fault->verdict];
	const struct binary_kernel *kernel = failed->launch->kernel;
	struct subject subject = { failed, fault };
	struct report report;
	struct region region;

	if (fault->region && memory_describe(fault->region->object.start, &region))
		subject.region = &region;
	subject.is_buffer = fault->argument >= 0 && failed->buffers[fault->argument];
	report_error(&report, wording->kind, "kernel \"%s\" %s %s%s%s", kernel->name,
		     verbs[fault->kind].headline, wording->before,
		     wording->after ? noun_of(&subject) : "", wording->after ?: "");
	report_source(&report, failed->program, fault->where);
	report_work_item(&report, failed->launch, fault->global_id);
	report_access(&report, verbs[fault->kind].noun, fault->address,
		      fault->kind == CHECK_HOST_ATOMIC ? 0 : fault->size,
		      wording->after ? &fault->object : NULL);
	if (fault->argument >= 0)
		report_argument(&report, kernel, fault->argument);
	if (wording->after)
		report_memory(&report, &subject);
	report_device(&report, failed->member);
	report_stack(&report, "enqueued", failed->enqueued);
	return report_send(&report, context, kernel->name, fix_of(&subject));
}
