// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writes the reports of the engine's monitor. Each mistake is reported once in a context. */
#include <stdlib.h>
#include <string.h>

#include "checker/checker.h"
#include "core/program/kernel.h"

struct subject {
	const struct failed_launch *failed;
	const struct device_launch *launch;
	const struct monitor_finding *finding;
	struct report report;
};

static const char *verb_of(const struct monitor_party *party)
{
	return party->writes ? "writes" : "reads";
}

static void report_item(struct subject *subject, const struct monitor_party *party)
{
	const struct device_launch *launch = subject->launch;
	uint64_t global[3], group = party->group, item = party->item;

	if (item == MONITOR_ASYNC_ITEM) {
		report_field(&subject->report, "work-item");
		report_more(&subject->report, "none: it is an asynchronous copy of group %lu",
			    group);
		return;
	}
	for (int dim = 0; dim < 3; dim++) {
		uint64_t groups = howmany(launch->global[dim], launch->local[dim]);
		uint64_t first = group % groups * launch->local[dim];
		uint64_t size = MIN(launch->local[dim], launch->global[dim] - first);

		global[dim] = launch->offset[dim] + first + item % size;
		group /= groups;
		item /= size;
	}
	report_work_item(&subject->report, launch, global);
}

static void report_party(struct subject *subject, const struct monitor_party *party)
{
	report_source(&subject->report, subject->failed->program, party->where);
	report_item(subject, party);
}

/* Returns the argument whose memory has the finding's address, or -1. */
static int argument_of(const struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;
	const struct check_launch *check = subject->launch->check;

	for (size_t i = 0; i < check->argument_count; i++) {
		const struct check_object *object = &check->arguments[i];

		if (object->kind ==
			    (finding->is_local ? CHECK_OBJECT_LOCAL : CHECK_OBJECT_MEMORY) &&
		    finding->address - object->start < object->size)
			return (int)i;
	}
	return -1;
}

static void report_place(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;
	const char *name =
		*finding->parties[0].name ? finding->parties[0].name : finding->parties[1].name;
	struct report *report = &subject->report;
	int argument = argument_of(subject);
	const struct check_object *object =
		argument < 0 ? NULL : &subject->launch->check->arguments[argument];
	struct region region;
	bool known = !finding->is_local && memory_describe(finding->address, &region);

	if (finding->is_local) {
		report_field(report, "address");
		report_more(report, "offset %lu of %s",
			    finding->address - (object ? object->start : 0),
			    object ? "the argument" : "the group's local memory");
	} else {
		report_access(report, NULL, finding->address, 0,
			      known ? &region.shared.object : object);
	}
	if (object)
		report_argument(report, subject->launch->kernel, argument);
	if (known) {
		report_region(report, &region);
		report_stack(report, "allocated", &region.made);
		return;
	}
	report_field(report, "memory");
	if (*name)
		report_more(report, "a %s named \"%s\"",
			    finding->is_local ? "local variable" : "variable of the program", name);
	else if (finding->is_local)
		report_more(report, "local memory");
	else if (object && subject->failed->buffers[argument])
		report_more(report, "a buffer on the host's own memory");
	else
		report_more(report, "plain host memory, or a variable of the program");
}

static void report_racer(struct subject *subject, const char *label,
			 const struct monitor_party *party)
{
	static const char *const scopes[] = {
		[MONITOR_PLAIN] = "",
		[MONITOR_IN_SUB_GROUP] = ", for its sub-group",
		[MONITOR_IN_GROUP] = ", for its work-group",
		[MONITOR_IN_DEVICE] = ", for the device",
	};

	report_field(&subject->report, label);
	report_more(&subject->report, "%s %s", party->atomicity ? "an atomic" : "a",
		    party->writes ? "write" : "read");
	if (party->size)
		report_bytes(&subject->report, " of ", party->size, scopes[party->atomicity]);
	report_party(subject, party);
}

static const char *fix_of_race(const struct monitor_finding *finding)
{
	const struct monitor_party *a = &finding->parties[0], *b = &finding->parties[1];

	if (finding->kind == MONITOR_SAME_VALUE)
		return "let one work-item write it, or write it with an atomic";
	if (a->atomicity && b->atomicity)
		return "give both atomics a scope that includes both work-items";
	if (a->item == MONITOR_ASYNC_ITEM || b->item == MONITOR_ASYNC_ITEM)
		return "put a barrier before the copy, and wait_group_events() after it";
	if (a->atomicity || b->atomicity)
		return "make both accesses atomic, or order them";
	if (a->group != b->group)
		return "use atomics, a release and an acquire for the device, or two launches";
	return finding->is_local ? "put barrier(CLK_LOCAL_MEM_FENCE) between them, or use atomics" :
				   "put barrier(CLK_GLOBAL_MEM_FENCE) between them, or use atomics";
}

/* Each of these ends the headline, adds its fields and returns the fix. */
static const char *describe_race(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;
	const struct monitor_party *now = &finding->parties[0], *before = &finding->parties[1];

	report_more(&subject->report, "%s %s%s memory that another work-item %s, in no order",
		    verb_of(now), finding->kind == MONITOR_SAME_VALUE ? "the same value to " : "",
		    finding->is_local ? "local" : "global", verb_of(before));
	report_racer(subject, "access", now);
	report_racer(subject, "other", before);
	report_place(subject);
	return fix_of_race(finding);
}

static const char *describe_divergence(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;
	const char *group = finding->in_sub_group ? "sub-group" : "group";
	const struct monitor_party *other = &finding->parties[1];
	struct report *report = &subject->report;

	report_more(report, "calls %s() ", finding->parties[0].name);
	if (finding->divergence == MONITOR_ABSENT)
		report_more(report, "in only %lu of a %s's %lu work-items", finding->values[0],
			    group, finding->values[1]);
	else if (finding->divergence == MONITOR_ELSEWHERE)
		report_more(report, "while others of the %s are at another call", group);
	else
		report_more(report, "with arguments that differ within a %s", group);
	report_party(subject, &finding->parties[0]);
	report_field(report, "other");
	if (finding->divergence == MONITOR_ABSENT) {
		report_more(report, "never gets there");
		report_item(subject, other);
	} else {
		report_more(report, "calls %s()", other->name);
		report_party(subject, other);
	}
	return finding->divergence == MONITOR_DISAGREES ?
		       "pass values that do not depend on the work-item" :
		       "move the call out of the branch or loop, and do not return before it";
}

static const char *describe_unwaited_copy(struct subject *subject)
{
	report_more(&subject->report, "ends without waiting for an asynchronous copy");
	report_party(subject, &subject->finding->parties[0]);
	return "pass its event to wait_group_events()";
}

static const char *describe_uninitialized(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;
	const enum monitor_op use = finding->values[0], origin = finding->values[1];
	struct report *report = &subject->report;

	report_more(report,
		    use == MONITOR_OP_BRANCH  ? "branches on an uninitialized value" :
		    use == MONITOR_OP_ADDRESS ? "makes an address from an uninitialized value" :
						"stores an uninitialized value to global memory");
	report_party(subject, &finding->parties[0]);
	report_field(report, "origin");
	report_more(report, origin == MONITOR_OP_DECLARE ? "a private variable" :
			    finding->is_private ? "a read of private memory" :
						  "a read of memory that holds no value yet");
	report_source(report, subject->failed->program, finding->parties[1].where);
	if (origin == MONITOR_OP_DECLARE || finding->is_private)
		return "give the variable a value on every path to this use";
	if (finding->is_local || finding->address)
		report_place(subject);
	return finding->is_local ?
		       "write it first: local memory starts with no value in each group" :
		       "write or fill it first: new buffers and SVM are not zeroed";
}

static const char *describe_misaligned(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;

	report_more(&subject->report, "%s at an address that is not a multiple of %lu",
		    verb_of(&finding->parties[0]), finding->values[0]);
	report_party(subject, &finding->parties[0]);
	report_place(subject);
	return "align the memory for the type, or use vloadn() and vstoren()";
}

static const char *describe_array_index(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;

	report_more(&subject->report, "uses element %ld of an array of %lu in a structure",
		    (long)finding->values[0], finding->values[1]);
	report_party(subject, &finding->parties[0]);
	return "keep the index within the array";
}

static const char *describe_coordinate(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;

	report_more(&subject->report, "uses the coordinate %ld where an image has a size of %lu",
		    (long)finding->values[0], finding->values[1]);
	report_party(subject, &finding->parties[0]);
	return "keep it within the image, or read with a sampler that clamps or repeats";
}

static const char *describe_division(struct subject *subject)
{
	report_more(&subject->report, "divides an integer by zero");
	report_party(subject, &subject->finding->parties[0]);
	return "test the divisor first";
}

static const char *describe_write_only(struct subject *subject)
{
	report_more(&subject->report, "reads memory that was made with CL_MEM_WRITE_ONLY");
	report_party(subject, &subject->finding->parties[0]);
	report_place(subject);
	return "make it with CL_MEM_READ_WRITE, or do not read it";
}

static const char *describe_host_memory(struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;
	const struct sanitizer_verdict verdict = sanitizer_verdict(finding->values[1]);

	report_more(&subject->report, "%s %s", verb_of(&finding->parties[0]), verdict.what);
	report_party(subject, &finding->parties[0]);
	sanitizer_describe(&subject->report, finding->address, finding->parties[0].size,
			   finding->values[0]);
	return verdict.fix;
}

static const char *describe_limit(struct subject *subject)
{
	uint64_t limit = check_settings.shadow_limit;

	if (subject->finding->values[0] <= limit) {
		report_more(&subject->report,
			    "was stopped, as the checker has run out of memory or of clock ticks");
		return "check a smaller launch";
	}
	report_more(&subject->report, "was stopped, as it needs more than %lu MiB of shadow memory",
		    limit >> 20);
	return "check a smaller launch, or raise the limit with shadow=MIB in SVMDEV_CHECK";
}

static const char *(*const describers[])(struct subject *subject) = {
	[MONITOR_DATA_RACE] = describe_race,
	[MONITOR_SAME_VALUE] = describe_race,
	[MONITOR_DIVERGENCE] = describe_divergence,
	[MONITOR_UNWAITED_COPY] = describe_unwaited_copy,
	[MONITOR_UNINITIALIZED] = describe_uninitialized,
	[MONITOR_MISALIGNED] = describe_misaligned,
	[MONITOR_ARRAY_INDEX] = describe_array_index,
	[MONITOR_COORDINATE] = describe_coordinate,
	[MONITOR_DIVISION] = describe_division,
	[MONITOR_WRITE_ONLY] = describe_write_only,
	[MONITOR_HOST_MEMORY] = describe_host_memory,
	[MONITOR_LIMIT] = describe_limit,
};

/* A program that is built again from the same text has the same mistakes. */
static uint64_t identity_of(const struct subject *subject)
{
	const struct monitor_finding *finding = subject->finding;
	const struct monitor_party *parties = finding->parties;
	const struct program *program = subject->failed->program;
	const char *kernel = subject->launch->kernel->name;
	const uint32_t numbers[] = { finding->kind, MIN(parties[0].line, parties[1].line),
				     MAX(parties[0].line, parties[1].line) };
	uint64_t hash =
		report_hash(report_hash(0, numbers, sizeof(numbers)), kernel, strlen(kernel));

	return program->source ? report_hash(hash, program->source, program->source_size) :
				 hash ^ (uintptr_t)program;
}

/*
 * A read that races with the first write of its memory may also find it uninitialized. The race is
 * the real mistake, so only that is reported.
 */
static bool follows_from_race(const struct monitor_launch *monitor,
			      const struct monitor_finding *finding)
{
	for (uint32_t i = 0; finding->kind == MONITOR_UNINITIALIZED && i < monitor->finding_count;
	     i++) {
		const struct monitor_finding *race = &monitor->findings[i];

		if (race->kind == MONITOR_DATA_RACE && race->is_local == finding->is_local &&
		    (race->parties[0].line == finding->parties[1].line ||
		     race->parties[1].line == finding->parties[1].line))
			return true;
	}
	return false;
}

char *findings_report(struct context *context, const struct failed_launch *failed)
{
	const struct monitor_launch *monitor = failed->launch->check->monitor;
	const char *kernel = failed->launch->kernel->name;

	for (uint32_t i = 0; i < monitor->finding_count; i++) {
		struct subject subject = { failed, failed->launch, &monitor->findings[i] };
		enum monitor_kind kind = subject.finding->kind;
		const char *fix;
		char *text;

		if (follows_from_race(monitor, subject.finding))
			continue;
		if (!monitor_kind_stops(kind) &&
		    !report_is_new(context->checker_state, identity_of(&subject)))
			continue;
		report_error(&subject.report, check_kind_name(kind), "kernel \"%s\" ", kernel);
		fix = describers[kind](&subject);
		report_device(&subject.report, failed->member);
		report_stack(&subject.report, "enqueued", failed->enqueued);
		text = report_send(&subject.report, context, kernel, fix);
		if (monitor_kind_stops(kind))
			return text;
		free(text);
	}
	return NULL;
}
