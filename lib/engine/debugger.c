// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The names and the layouts here are gdb's: see "JIT Compilation Interface" in its manual. */
#include <pthread.h>
#include <sys/mman.h>

#include "base/arch/breakpoint.h"
#include "binary/symbols.h"
#include "engine/debugger.h"

#define ATTACH_POLL_NS 20000000

enum jit_action {
	JIT_REGISTER = 1,
	JIT_UNREGISTER,
};

/* Each entry has a mapping of its own, in which the symbol file follows it. */
struct debugger_entry {
	struct debugger_entry *next;
	struct debugger_entry *previous;
	char *file;
	uint64_t file_size;

	/* gdb does not read these. */
	const char *code;
	size_t code_size;
};

struct jit_descriptor {
	uint32_t version;
	uint32_t action;
	struct debugger_entry *changed;
	struct debugger_entry *first;
};

struct jit_descriptor jit_descriptor __asm__("__jit_debug_descriptor") = { .version = 1 };

/* gdb keeps a breakpoint here, and reads the descriptor each time that it stops. */
void jit_notify(void) __asm__("__jit_debug_register_code");

__attribute__((noinline)) void jit_notify(void)
{
	__asm__ volatile("" : : : "memory");
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void debugger_lock(void)
{
	pthread_mutex_lock(&lock);
}

void debugger_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/*
 * Looks for gdb's breakpoint. Asking whether the process is traced would not do: strace traces too,
 * and under it a trap would end the program.
 */
static bool is_attached(void)
{
	return has_breakpoint(jit_notify);
}

static void notify(enum jit_action action, struct debugger_entry *entry)
{
	jit_descriptor.action = action;
	jit_descriptor.changed = entry;
	jit_notify();
}

static void add_entry(struct debugger_entry *entry)
{
	entry->next = jit_descriptor.first;
	if (entry->next)
		entry->next->previous = entry;
	jit_descriptor.first = entry;
	notify(JIT_REGISTER, entry);
}

static void remove_entry(struct debugger_entry *entry)
{
	*(entry->previous ? &entry->previous->next : &jit_descriptor.first) = entry->next;
	if (entry->next)
		entry->next->previous = entry->previous;
	notify(JIT_UNREGISTER, entry);
	munmap(entry, sizeof(*entry) + entry->file_size);
}

/* A worker is not told when a program is unloaded. It sees only that another takes its place. */
static void remove_entries_within(const char *code, size_t size)
{
	for (struct debugger_entry *entry = jit_descriptor.first, *next; entry; entry = next) {
		next = entry->next;
		if (entry->code < code + size && code < entry->code + entry->code_size)
			remove_entry(entry);
	}
}

static void await_once(void)
{
	static bool has_attached;

	while (!has_attached && !is_attached())
		sleep_briefly(ATTACH_POLL_NS);
	has_attached = true;
}

void debugger_announce(struct ring_program *program, enum debugger_use use)
{
	struct code_layout layout = code_layout(program->code);
	struct debugger_entry *entry;
	struct symbols_layout file;

	if (use == DEBUGGER_NEVER || !program->symbols.size)
		return;
	file = symbols_layout(program->symbols, program->code);
	entry = mmap(NULL, sizeof(*entry) + file.size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (entry == MAP_FAILED)
		return;
	*entry = (struct debugger_entry){ .file = (char *)(entry + 1),
					  .file_size = file.size,
					  .code = program->base,
					  .code_size = layout.text_size + layout.data_size };
	symbols_write_head(program->symbols, entry->file, (uintptr_t)program->base);
	memcpy(entry->file + file.text_offset, program->base, layout.text_size);
	debugger_lock();
	if (use == DEBUGGER_AWAITED) {
		await_once();
		remove_entries_within(entry->code, entry->code_size);
	} else if (program->announced) {
		/* Its constructor has failed, and it is being loaded again. */
		remove_entry(program->announced);
	}
	add_entry(entry);
	program->announced = entry;
	debugger_unlock();
}

void debugger_withdraw(struct ring_program *program)
{
	debugger_lock();
	if (program->announced)
		remove_entry(program->announced);
	debugger_unlock();
}

__attribute__((noinline)) void debugger_stop_at_checker_report(void)
{
	if (is_attached())
		trap_to_debugger();
}
