// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Loads a program into the engine's address space, at its first launch. */
#include <sys/mman.h>

#include "engine/internal.h"

/* How often a queue polls a program that another queue is loading. */
#define LOAD_POLL_NS 50000

static bool map_variables(const struct engine *engine, const struct ring_program *program,
			  const struct code_layout *layout)
{
	int fd = engine->config.variables_fd;

	/* Without a file, variables that an earlier engine has initialised are still mapped. */
	if (!layout->data_size || (fd < 0 && program->initialised))
		return true;
	return mmap(program->base + layout->text_size, layout->data_size, PROT_READ | PROT_WRITE,
		    MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd,
		    fd < 0 ? 0 : (off_t)(program->file_offset + layout->text_size)) != MAP_FAILED;
}

static bool map_text(const struct ring_program *program, const struct code_layout *layout)
{
	/*
	 * The text ends on a page boundary. If pages are larger than 4 KiB, it may not start on
	 * one.
	 */
	size_t lead = (uintptr_t)program->base % getpagesize();
	size_t size = lead + layout->text_size;

	if (program->text_is_mapped)
		return true;
	if (mmap(program->base - lead, size, PROT_READ | PROT_WRITE,
		 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		return false;
	code_load_text(program->code, program->base);
	/* On arm64, new code must be flushed from the data cache before a core can fetch it. */
	__builtin___clear_cache(program->base, program->base + layout->text_size);
	return !mprotect(program->base - lead, size, PROT_READ | PROT_EXEC);
}

/* Sets the queue's error if it fails. */
static void load(struct engine_queue *queue, struct ring_program *program)
{
	struct engine *engine = queue->dispatcher.engine;
	struct code_layout layout = code_layout(program->code);

	if (!map_text(program, &layout) || !map_variables(engine, program, &layout)) {
		queue->error = PACKET_NOT_LOADED;
		return;
	}
	program->load_number = __atomic_add_fetch(&engine->loads, 1, __ATOMIC_RELAXED);
	debugger_announce(program, engine->config.debugger);
	if (queue->check)
		check_note_program(queue, program->base, layout.text_size + layout.data_size);
	if (program->initialised)
		return;
	code_load_data(program->code, program->base);
	if (layout.has_constructor)
		launch_constructor(queue, (abi_entry *)(program->base + layout.constructor));
	program->initialised = !queue->error;
}

/* Of the queues that launch a program for the first time, one loads it and the others wait. */
void load_program(struct engine_queue *queue, struct ring_program *program)
{
	uint64_t generation = queue->dispatcher.engine->config.generation;

	while (!queue->error && shared_load(program->loaded_by) != generation) {
		if (__atomic_exchange_n(&program->loading_by, generation, __ATOMIC_SEQ_CST) ==
		    generation) {
			sleep_briefly(LOAD_POLL_NS);
			if (shared_load(queue->ring->stop) == queue->seqno)
				queue->error = PACKET_STOPPED;
			continue;
		}
		load(queue, program);
		happens_before(&program->loaded_by);
		if (queue->error)
			shared_store(program->loading_by, 0);
		else
			shared_store(program->loaded_by, generation);
	}
}
