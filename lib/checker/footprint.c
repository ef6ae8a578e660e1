// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The memory that a command has used, and where two unordered commands conflict. */
#include <stdlib.h>
#include <string.h>

#include "checker/checker.h"

struct footprint {
	struct command_user user;
	bool spans_devices; /* some of its atomics may have the scope of all devices */
	size_t count;
	struct monitor_use uses[MONITOR_USES_MAX];
	size_t buffer_count;
	struct monitor_use buffers[]; /* the whole of each buffer that a launch has used */
};

static void add_use(struct footprint *footprint, const void *start, size_t size, bool writes)
{
	if (size && footprint->count < MONITOR_USES_MAX)
		footprint->uses[footprint->count++] =
			(struct monitor_use){ (uintptr_t)start, size, writes };
}

static void add_rows(struct footprint *footprint, const struct device_copy *copy)
{
	const size_t *region = copy->region;

	for (size_t i = 0; i < MIN(region[1] * region[2], MONITOR_USES_MAX); i++) {
		size_t row = i % region[1], slice = i / region[1];

		add_use(footprint,
			(char *)copy->dst + row * copy->dst_pitch[0] + slice * copy->dst_pitch[1],
			region[0], true);
		add_use(footprint,
			(const char *)copy->src + row * copy->src_pitch[0] +
				slice * copy->src_pitch[1],
			region[0], false);
	}
}

static bool overlap(const struct monitor_use *a, const struct monitor_use *b)
{
	return a->start < b->start + b->size && b->start < a->start + a->size;
}

static void add_buffer(struct footprint *footprint, const struct buffer *buffer)
{
	struct monitor_use whole = { (uintptr_t)buffer->address, buffer->size };
	bool is_used = false;

	for (size_t i = 0; i < footprint->count; i++) {
		if (overlap(&footprint->uses[i], &whole)) {
			is_used = true;
			whole.writes |= footprint->uses[i].writes;
		}
	}
	if (is_used)
		footprint->buffers[footprint->buffer_count++] = whole;
}

static void add_launch(struct footprint *footprint, const struct ended_command *ended)
{
	const struct device_launch *launch = &ended->command->launch;
	const struct monitor_launch *monitor = launch->check->monitor;

	footprint->spans_devices = launch->kernel->flags & MONITOR_KERNEL_SPANS_DEVICES;
	footprint->count = monitor->use_count;
	memcpy(footprint->uses, monitor->uses, footprint->count * sizeof(*monitor->uses));
	for (size_t i = 0; i < launch->kernel->arg_count; i++) {
		const struct buffer *buffer = ended->buffers[i];
		const struct region *region = buffer ? region_at((uintptr_t)buffer->address) : NULL;

		/*
		 * A buffer on fine-grained SVM has no copy on each device, so only its bytes count.
		 */
		if (buffer && !(region && region->shared.fine_grained))
			add_buffer(footprint, buffer);
	}
}

struct footprint *footprint_of(const struct ended_command *ended)
{
	const struct device_command *command = ended->command;
	size_t arg_count = command->op == DEVICE_LAUNCH ? command->launch.kernel->arg_count : 0;
	struct footprint *footprint =
		calloc(1, sizeof(*footprint) + arg_count * sizeof(*footprint->buffers));

	if (!footprint)
		return NULL;
	command_describe(footprint->user.name, sizeof(footprint->user.name), command);
	footprint->user.member = ended->member;
	footprint->user.enqueued = *ended->enqueued;
	if (command->op == DEVICE_LAUNCH)
		add_launch(footprint, ended);
	else if (command->op == DEVICE_COPY)
		add_rows(footprint, &command->copy);
	else if (command->op == DEVICE_FILL)
		add_use(footprint, command->fill.dst, command->fill.size, true);
	return footprint;
}

static bool find_pair(struct command_race *race, const struct monitor_use *later,
		      size_t later_count, const struct monitor_use *earlier, size_t earlier_count,
		      bool atomics_conflict)
{
	for (const struct monitor_use *a = later; a < later + later_count; a++) {
		for (const struct monitor_use *b = earlier; b < earlier + earlier_count; b++) {
			bool are_atomic = a->is_atomic && b->is_atomic;

			if (!overlap(a, b) || !(a->writes || b->writes) ||
			    (are_atomic && !atomics_conflict))
				continue;
			race->conflict = are_atomic ? CONFLICT_ATOMICS : CONFLICT_BYTES;
			race->uses[0] = *a;
			race->uses[1] = *b;
			return true;
		}
	}
	return false;
}

struct command_race *footprints_conflict(const struct footprint *later,
					 const struct footprint *earlier)
{
	bool is_across = !members_share_device(later->user.member, earlier->user.member);
	struct command_race race, *copy;

	if (!find_pair(&race, later->uses, later->count, earlier->uses, earlier->count,
		       is_across && !(later->spans_devices && earlier->spans_devices))) {
		/* A real driver copies the whole buffer to each device, and keeps only one copy. */
		if (!is_across || !find_pair(&race, later->buffers, later->buffer_count,
					     earlier->buffers, earlier->buffer_count, true))
			return NULL;
		race.conflict = CONFLICT_BUFFER;
	}
	race.users[0] = later->user;
	race.users[1] = earlier->user;
	copy = malloc(sizeof(race));
	return copy ? memcpy(copy, &race, sizeof(race)) : NULL;
}

static void report_user(struct report *report, const struct command_race *race, int index)
{
	const struct command_user *user = &race->users[index];

	report_more(report, "%s", user->name);
	if (race->users[0].member != race->users[1].member)
		report_more(report, " on %s", user->member->device->label);
	report_more(report, " %s", race->uses[index].writes ? "writes" : "reads");
}

static const struct {
	const char *what;
	const char *fix;
} wordings[] = {
	[CONFLICT_BYTES] = { " memory that ", "make one wait for the other's event" },
	[CONFLICT_ATOMICS] = { " an atomic, with a scope too narrow for two devices, that ",
			       "give the atomics of both memory_scope_all_svm_devices" },
	[CONFLICT_BUFFER] = {
		" a buffer that ",
		"give each device its own sub-buffer, or make one wait for the other",
	},
};

void command_race_report(struct context *context, const struct command_race *race)
{
	const struct monitor_use *uses = race->uses;
	uint64_t start = MAX(uses[0].start, uses[1].start);
	uint64_t end = MIN(uses[0].start + uses[0].size, uses[1].start + uses[1].size);
	struct report report;
	struct region region;
	bool known = memory_describe(start, &region);

	if (!report_is_new(context->checker_state,
			   report_hash(0, &race->users[0], sizeof(*race->users)) +
				   report_hash(0, &race->users[1], sizeof(*race->users))))
		return;
	report_error(&report, check_kind_name(MONITOR_COMMAND_RACE), "%s", "");
	report.member = race->users[0].member;
	report_user(&report, race, 0);
	report_more(&report, "%s", wordings[race->conflict].what);
	report_user(&report, race, 1);
	report_more(&report, ", and no event orders them");
	report_stack(&report, "enqueued", &race->users[0].enqueued);
	report_stack(&report, "other", &race->users[1].enqueued);
	report_access(&report, NULL, start, end - start, known ? &region.shared.object : NULL);
	if (known) {
		report_region(&report, &region);
		report_stack(&report, "allocated", &region.made);
	}
	free(report_send(&report, context, NULL, wordings[race->conflict].fix));
}
