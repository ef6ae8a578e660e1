// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <CL/cl_ext.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/trace/trace.h"

/* The format has tracks only for threads, so a queue's gets a thread id that Linux never gives. */
#define QUEUE_TRACKS (1 << 22)

static const struct {
	cl_command_type type;
	const char *name;
} command_names[] = {
	{ CL_COMMAND_READ_BUFFER, "read buffer" },
	{ CL_COMMAND_READ_BUFFER_RECT, "read buffer" },
	{ CL_COMMAND_WRITE_BUFFER, "write buffer" },
	{ CL_COMMAND_WRITE_BUFFER_RECT, "write buffer" },
	{ CL_COMMAND_BARRIER, "barrier" },
	{ CL_COMMAND_SVM_FREE, "free" },
	{ CL_COMMAND_SVM_MIGRATE_MEM, "migrate" },
	{ CL_COMMAND_MIGRATE_MEM_OBJECTS, "migrate" },
	{ CL_COMMAND_MIGRATEMEM_INTEL, "migrate" },
	{ CL_COMMAND_MEMADVISE_INTEL, "advise" },
};

static const char *const categories[] = {
	[DEVICE_NOP] = "marker", [DEVICE_LAUNCH] = "kernel", [DEVICE_COPY] = TRACE_COPY,
	[DEVICE_FILL] = "fill",	 [DEVICE_MAP] = "map",	     [DEVICE_UNMAP] = "unmap",
};

/* Records that reach the file together. */
struct batch {
	FILE *out;
	char *text;
	size_t length;
};

static bool batch_begin(struct batch *batch)
{
	batch->out = tracing ? open_memstream(&batch->text, &batch->length) : NULL;
	return batch->out;
}

static void batch_end(struct batch *batch)
{
	if (!fclose(batch->out))
		trace_file_append(batch->text, batch->length);
	free(batch->text);
}

/* In microseconds. %f would follow the program's locale. */
static void put_time(FILE *out, const char *key, uint64_t ns)
{
	fprintf(out, ",\"%s\":%lu.%03lu", key, ns / 1000, ns % 1000);
}

static void begin_record(FILE *out, char phase, int track)
{
	fprintf(out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d", phase, getpid(), track);
}

/* The caller adds the slice's "args", and closes the two open braces. */
static void begin_slice(FILE *out, int track, const char *category, const char *name,
			uint64_t start_ns, uint64_t end_ns)
{
	begin_record(out, 'X', track);
	fprintf(out, ",\"cat\":\"%s\",\"name\":", category);
	trace_put_string(out, name);
	put_time(out, "ts", start_ns);
	put_time(out, "dur", end_ns - start_ns);
	fputs(",\"args\":{", out);
}

/* The bytes that the whole context has copied are shown with its first device. */
static void put_member_counters(FILE *out, const struct member *member)
{
	struct device_counters counters = member_counters(member);
	const struct context *context = member->context;

	begin_record(out, 'C', 0);
	put_time(out, "ts", monotonic_ns());
	fprintf(out, ",\"name\":\"%s context %u\",\"args\":{", member->device->label,
		context->trace_id);
	if (!member->index)
		fprintf(out, "\"bytes copied\":%lu,", context->bytes_copied);
	fprintf(out, "\"page faults\":%lu", counters.page_faults);
	if (member->device->info.vram_size)
		fprintf(out, ",\"bytes migrated to the device\":%lu,\"bytes migrated to RAM\":%lu",
			counters.bytes_to_vram, counters.bytes_to_ram);
	if (member->device->info.vram_size && context->platform->device_count > 1)
		fprintf(out, ",\"bytes taken from other devices\":%lu", counters.bytes_from_peers);
	fputs("}}", out);
}

static void put_counters(FILE *out, struct context *context)
{
	for_each_member(member, context)
		put_member_counters(out, member);
}

/* A viewer would otherwise show only the number of a process or a thread. */
static void put_name(FILE *out, const char *kind, int track, const char *name)
{
	begin_record(out, 'M', track);
	fprintf(out, ",\"name\":\"%s\",\"args\":{\"name\":", kind);
	trace_put_string(out, name);
	fputs("}}", out);
}

static void put_thread_name(FILE *out)
{
	/* This is a thread id and not a flag, so that a child of fork() names its thread again. */
	static __thread pid_t named;
	char name[16] = "";

	if (named == gettid())
		return;
	named = gettid();
	prctl(PR_GET_NAME, name, 0, 0, 0);
	put_name(out, "thread_name", named, name);
}

void trace_context(struct context *context)
{
	static atomic_uint count;
	struct batch batch;

	if (!batch_begin(&batch))
		return;
	context->trace_id = ++count;
	put_name(batch.out, "process_name", getpid(), program_invocation_short_name);
	put_counters(batch.out, context);
	batch_end(&batch);
}

/* Returns NULL if there is no memory. */
static struct trace_track *add_track(FILE *out, struct queue *queue)
{
	static atomic_uint count;
	struct trace_tracks *tracks = &queue->tracks;
	struct trace_track *list = reallocarray(tracks->list, tracks->count + 1, sizeof(*list));

	if (!list)
		return NULL;
	tracks->list = list;
	list[tracks->count] = (struct trace_track){ .id = QUEUE_TRACKS + ++count };
	begin_record(out, 'M', (int)list[tracks->count].id);
	fprintf(out, ",\"name\":\"thread_name\",\"args\":{\"name\":\"%s context %u, queue %u",
		queue->member->device->label, queue->context->trace_id, queue->trace_id);
	if (tracks->count)
		fprintf(out, " (%u)", tracks->count + 1);
	fputs("\"}}", out);
	return &list[tracks->count++];
}

/* The first of the queue's tracks that is free when the command starts. */
static struct trace_track *track_for(FILE *out, const struct event *event)
{
	struct trace_tracks *tracks = &event->queue->tracks;

	for (unsigned int i = 0; i < tracks->count; i++) {
		if (tracks->list[i].end_ns <= event->times[EVENT_STARTED])
			return &tracks->list[i];
	}
	return add_track(out, event->queue);
}

void trace_queue(struct queue *queue)
{
	static atomic_uint count;
	struct batch batch;

	if (!batch_begin(&batch))
		return;
	queue->trace_id = ++count;
	add_track(batch.out, queue);
	batch_end(&batch);
}

void trace_span(struct context *context, const char *category, const char *name, uint64_t start_ns,
		size_t bytes)
{
	struct batch batch;

	if (!batch_begin(&batch))
		return;
	put_thread_name(batch.out);
	begin_slice(batch.out, gettid(), category, name, start_ns, monotonic_ns());
	fprintf(batch.out, "\"bytes\":%zu}}", bytes);
	put_counters(batch.out, context);
	batch_end(&batch);
}

static const char *command_name(const struct event *event)
{
	if (event->command->device.op == DEVICE_LAUNCH)
		return event->command->device.launch.kernel->name;
	for (size_t i = 0; i < ARRAY_SIZE(command_names); i++) {
		if (command_names[i].type == event->type)
			return command_names[i].name;
	}
	return categories[event->command->device.op];
}

static void put_details(FILE *out, const struct event *event)
{
	const struct device_command *command = &event->command->device;
	const struct device_launch *launch = &command->launch;

	fprintf(out, "\"status\":%d", event->error);
	put_time(out, "queued for us", event->times[EVENT_STARTED] - event->times[EVENT_QUEUED]);
	if (event->reason) {
		fputs(",\"reason\":", out);
		trace_put_string(out, event->reason);
	}
	if (event->bytes_copied)
		fprintf(out, ",\"bytes\":%lu", event->bytes_copied);
	else if (command->op == DEVICE_FILL)
		fprintf(out, ",\"bytes\":%zu", command->fill.size);
	else if (command->op == DEVICE_LAUNCH)
		fprintf(out, ",\"global\":\"%lu x %lu x %lu\",\"local\":\"%u x %u x %u\"",
			launch->global[0], launch->global[1], launch->global[2], launch->local[0],
			launch->local[1], launch->local[2]);
}

/* A viewer colours a slice by its name, so one that failed would look like any other. */
static void put_failure_mark(FILE *out, int track, const struct event *event)
{
	begin_record(out, 'i', track);
	put_time(out, "ts", event->times[EVENT_ENDED]);
	fputs(",\"name\":\"failed\",\"s\":\"t\"}", out);
}

void trace_command(const struct event *event)
{
	const char *category =
		event->bytes_copied ? TRACE_COPY : categories[event->command->device.op];
	struct trace_track *track;
	struct batch batch;

	if (!batch_begin(&batch))
		return;
	track = track_for(batch.out, event);
	if (track) {
		/* A command that failed before it started takes no room. */
		if (event->times[EVENT_ENDED] > event->times[EVENT_STARTED])
			track->end_ns = event->times[EVENT_ENDED];
		begin_slice(batch.out, (int)track->id, event->error ? "failure" : category,
			    command_name(event), event->times[EVENT_STARTED],
			    event->times[EVENT_ENDED]);
		put_details(batch.out, event);
		fputs("}}", batch.out);
		if (event->error)
			put_failure_mark(batch.out, (int)track->id, event);
	}
	put_counters(batch.out, event->context);
	batch_end(&batch);
}
