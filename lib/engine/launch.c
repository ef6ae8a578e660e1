// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Loads a program and runs a launch's work-groups. */
#include <errno.h>
#include <sys/mman.h>

#include "engine/internal.h"

struct range {
	const struct packet_launch *launch;
	abi_entry *entry;
	const void *args;
	uint64_t groups[3];
};

static void place_group(struct abi_group *group, int dim, uint64_t id)
{
	uint64_t size = group->enqueued_local_size[dim];

	group->group_id[dim] = id;
	group->local_size[dim] = MIN(size, group->global_size[dim] - id * size);
}

static void call_groups(struct engine_thread *thread, const void *data, uint64_t begin,
			uint64_t end)
{
	const struct range *range = data;
	struct abi_group *group = &thread->group;
	uint64_t rest = begin;

	group->work_dim = range->launch->dims;
	for (int dim = 0; dim < 3; dim++) {
		group->enqueued_local_size[dim] = range->launch->local[dim];
		group->num_groups[dim] = range->groups[dim];
		group->global_size[dim] = range->launch->global[dim];
		group->global_offset[dim] = range->launch->offset[dim];
		place_group(group, dim, rest ? rest % range->groups[dim] : 0);
		rest = rest ? rest / range->groups[dim] : 0;
	}
	for (;;) {
		int dim = 0;

		range->entry(range->args, group);
		if (thread->stream_count)
			stream_end_group(thread);
		if (++begin == end)
			return;
		while (dim < 2 && group->group_id[dim] + 1 == range->groups[dim])
			place_group(group, dim++, 0);
		place_group(group, dim, group->group_id[dim] + 1);
	}
}

static void run_groups(struct engine_thread *thread, const void *data, uint64_t begin, uint64_t end)
{
	if (thread->engine->check)
		check_begin_groups(thread, thread->engine->check, __builtin_frame_address(0));
	if (!_setjmp(thread->escape)) {
		call_groups(thread, data, begin, end);
		return;
	}
	/* The kernel may have been flushing denormals. */
	__builtin_ia32_ldmxcsr(ABI_MXCSR);
	if (thread->stream_count)
		stream_end_group(thread);
}

static bool map_variables(const struct engine *engine, const struct ring_program *program,
			  const struct code_layout *layout)
{
	int fd = engine->config.variables_fd;

	/* Private variables are still there from an earlier engine in this process. */
	if (!layout->data_size || (fd < 0 && program->initialised))
		return true;
	return mmap(program->base + layout->text_size, layout->data_size, PROT_READ | PROT_WRITE,
		    MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd,
		    fd < 0 ? 0 : (off_t)(program->file_offset + layout->text_size)) != MAP_FAILED;
}

static void construct(struct engine *engine, abi_entry *constructor)
{
	static const struct packet_launch one = { .dims = 1,
						  .local = { 1, 1, 1 },
						  .global = { 1, 1, 1 } };
	struct range range = { .launch = &one, .entry = constructor, .groups = { 1, 1, 1 } };

	run_groups(engine->threads, &range, 0, 1);
}

static int load(struct engine *engine, struct ring_program *program)
{
	struct code_layout layout = code_layout(program->code);

	if (mmap(program->base, layout.text_size, PROT_READ | PROT_WRITE,
		 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		return errno;
	code_load_text(program->code, program->base);
	if (mprotect(program->base, layout.text_size, PROT_READ | PROT_EXEC) ||
	    !map_variables(engine, program, &layout))
		return errno;
	if (engine->check)
		check_note_program(engine, program->base, layout.text_size + layout.data_size);
	if (!program->initialised) {
		code_load_data(program->code, program->base);
		if (layout.has_constructor)
			construct(engine, (abi_entry *)(program->base + layout.constructor));
		program->initialised = true;
	}
	program->loaded_by = engine->config.generation;
	return 0;
}

static void share_groups(struct engine *engine, const struct range *range)
{
	const struct packet_launch *launch = range->launch;
	struct job job = { run_groups, range,
			   range->groups[0] * range->groups[1] * range->groups[2],
			   !launch->small_stack };
	struct cost *cost = &engine->costs[(uintptr_t)range->entry / 16 % COST_SLOTS];
	float group_size = (float)(launch->local[0] * launch->local[1] * launch->local[2]);
	/* A program that asks for a group a core may well expect them to run at once. */
	bool concurrent = launch->explicit_groups && job.count <= engine->config.threads;
	bool brief = cost->entry == range->entry &&
		     cost->ticks_per_item * group_size * (float)job.count < SOLO_TICKS;
	float ticks_per_group = pool_run(engine, &job, brief && !concurrent);

	if (job.count > 1)
		*cost = (struct cost){ range->entry, ticks_per_group / group_size };
}

int launch_run(struct engine *engine, const struct packet_launch *launch)
{
	struct ring_program *program = launch->program;
	bool loaded = program->loaded_by == engine->config.generation;
	struct range range = {
		.launch = launch,
		.entry = (abi_entry *)(program->base + launch->entry),
		.args = launch->args ?: launch->inline_args,
	};

	/* Names are compared by address, and a new program's may lie where an old one's did. */
	if (!loaded) {
		engine->running = NULL;
		engine->output.name = NULL;
	}
	dispatch_set_running(engine, launch->name);
	if (launch->check)
		engine->check = launch->check;
	if (!loaded) {
		int error = load(engine, program);

		if (error)
			return error;
	}
	for (int dim = 0; dim < 3; dim++)
		range.groups[dim] = (launch->global[dim] - 1) / launch->local[dim] + 1;
	share_groups(engine, &range);
	return shared_take(&engine->bad_call) ? ENOEXEC : 0;
}
