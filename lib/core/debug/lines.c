// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "binary/symbols.h"
#include "core/debug/lines.h"

/* DIEs that nest more deeply are not searched. */
#define DEPTH_MAX 256

/* The functions of libdw that are used. */
static struct {
	__typeof__(dwarf_attr_integrate) *dwarf_attr_integrate;
	__typeof__(dwarf_child) *dwarf_child;
	__typeof__(dwarf_filesrc) *dwarf_filesrc;
	__typeof__(dwarf_formstring) *dwarf_formstring;
	__typeof__(dwarf_formudata) *dwarf_formudata;
	__typeof__(dwarf_getsrc_die) *dwarf_getsrc_die;
	__typeof__(dwarf_getsrcfiles) *dwarf_getsrcfiles;
	__typeof__(dwarf_haspc) *dwarf_haspc;
	__typeof__(dwarf_lineno) *dwarf_lineno;
	__typeof__(dwarf_linesrc) *dwarf_linesrc;
	__typeof__(dwarf_siblingof) *dwarf_siblingof;
	__typeof__(dwarf_tag) *dwarf_tag;
	__typeof__(dwfl_addrmodule) *dwfl_addrmodule;
	__typeof__(dwfl_begin) *dwfl_begin;
	__typeof__(dwfl_end) *dwfl_end;
	__typeof__(dwfl_linux_proc_find_elf) *dwfl_linux_proc_find_elf;
	__typeof__(dwfl_linux_proc_report) *dwfl_linux_proc_report;
	__typeof__(dwfl_module_addrname) *dwfl_module_addrname;
	__typeof__(dwfl_module_getelf) *dwfl_module_getelf;
	__typeof__(dwfl_module_info) *dwfl_module_info;
	__typeof__(dwfl_module_nextcu) *dwfl_module_nextcu;
	__typeof__(dwfl_report_begin) *dwfl_report_begin;
	__typeof__(dwfl_report_elf) *dwfl_report_elf;
	__typeof__(dwfl_report_end) *dwfl_report_end;
	__typeof__(dwfl_standard_find_debuginfo) *dwfl_standard_find_debuginfo;
} dw;

/* Only a C++ program has this function, and only such a program needs it. */
static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);

/* libdw is not thread-safe. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Dwfl_Callbacks callbacks;
static Dwfl *session;

struct lookup {
	struct symbol symbol;
	Dwarf_Die *unit;
	Dwarf_Addr address; /* relative to the compilation unit's module */

	void (*visit)(const struct symbol *symbol, void *data);
	void *data;
};

static void lock_for_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_after_fork(void)
{
	pthread_mutex_unlock(&lock);
}

#define FIND(name) (dw.name = dlsym(library, #name))

static void load(void)
{
	void *library;

	library = dlopen("libdw.so.1", RTLD_NOW);
	if (!library)
		return;
	FIND(dwarf_attr_integrate);
	FIND(dwarf_child);
	FIND(dwarf_filesrc);
	FIND(dwarf_formstring);
	FIND(dwarf_formudata);
	FIND(dwarf_getsrc_die);
	FIND(dwarf_getsrcfiles);
	FIND(dwarf_haspc);
	FIND(dwarf_lineno);
	FIND(dwarf_linesrc);
	FIND(dwarf_siblingof);
	FIND(dwarf_tag);
	FIND(dwfl_addrmodule);
	FIND(dwfl_begin);
	FIND(dwfl_end);
	FIND(dwfl_linux_proc_find_elf);
	FIND(dwfl_linux_proc_report);
	FIND(dwfl_module_addrname);
	FIND(dwfl_module_getelf);
	FIND(dwfl_module_info);
	FIND(dwfl_module_nextcu);
	FIND(dwfl_report_begin);
	FIND(dwfl_report_elf);
	FIND(dwfl_report_end);
	FIND(dwfl_standard_find_debuginfo);
	demangle = dlsym(RTLD_DEFAULT, "__cxa_demangle");
	callbacks.find_elf = dw.dwfl_linux_proc_find_elf;
	callbacks.find_debuginfo = dw.dwfl_standard_find_debuginfo;
	session = dw.dwfl_begin(&callbacks);
	pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}

void lines_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
}

bool lines_are_loaded(void)
{
	return session;
}

static void visit_function(struct lookup *lookup, const char *linkage_name, const char *name)
{
	char *readable = demangle && linkage_name && linkage_name[0] == '_' ?
				 demangle(linkage_name, NULL, NULL, NULL) :
				 NULL;

	lookup->symbol.function = readable ?: name;
	lookup->visit(&lookup->symbol, lookup->data);
	free(readable);
}

static const char *text_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dw.dwarf_formstring(dw.dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dw.dwarf_formudata(dw.dwarf_attr_integrate(die, name, &attribute), &number);
	return number;
}

/* The function around an inlined one is at the line of that call. */
static void move_to_call(struct lookup *lookup, Dwarf_Die *inlined)
{
	Dwarf_Word file = number_attribute(inlined, DW_AT_call_file);
	Dwarf_Files *files;

	lookup->symbol.line = (int)number_attribute(inlined, DW_AT_call_line);
	lookup->symbol.source = dw.dwarf_getsrcfiles(lookup->unit, &files, NULL) ?
					NULL :
					dw.dwarf_filesrc(files, file, NULL, NULL);
}

/*
 * Visits the functions below @parent that have the address, and returns whether there are any.
 * dwarf_getscopes() would not look into namespaces and classes.
 */
static bool visit_below(struct lookup *lookup, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	int end = depth == DEPTH_MAX || dw.dwarf_child(parent, &die);

	for (; !end; end = dw.dwarf_siblingof(&die, &die)) {
		int tag = dw.dwarf_tag(&die);
		bool found = visit_below(lookup, &die, depth + 1);

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    dw.dwarf_haspc(&die, lookup->address) > 0) {
			visit_function(lookup, text_attribute(&die, DW_AT_linkage_name),
				       text_attribute(&die, DW_AT_name));
			move_to_call(lookup, &die);
			return true;
		}
		if (found)
			return true;
	}
	return false;
}

/* Each unit is asked, because clang leaves out the index that dwfl_module_addrdie() needs. */
static bool visit_units(struct lookup *lookup, Dwfl_Module *module, uintptr_t address)
{
	Dwarf_Addr bias;

	while ((lookup->unit = dw.dwfl_module_nextcu(module, lookup->unit, &bias))) {
		Dwarf_Line *line;

		lookup->address = address - bias;
		if (dw.dwarf_haspc(lookup->unit, lookup->address) <= 0)
			continue;
		line = dw.dwarf_getsrc_die(lookup->unit, lookup->address);
		if (line && !dw.dwarf_lineno(line, &lookup->symbol.line))
			lookup->symbol.source = dw.dwarf_linesrc(line, NULL, NULL);
		return visit_below(lookup, lookup->unit, 0);
	}
	return false;
}

/* A frame in one of these libraries says nothing about the program, so reports leave it out. */
static bool is_runtime_library(const char *path)
{
	static const char *const names[] = { "libOpenCL.", "libc.",    "libsycl.",
					     "libur_",	   "libasan.", "libtsan." };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strncmp(basename(path), names[i], strlen(names[i])))
			return true;
	}
	return false;
}

/* The program may have loaded and unloaded libraries since the last time. */
static Dwfl_Module *module_at(uintptr_t address)
{
	dw.dwfl_report_begin(session);
	dw.dwfl_linux_proc_report(session, getpid());
	dw.dwfl_report_end(session, NULL, NULL);
	return dw.dwfl_addrmodule(session, address);
}

void lines_visit(uintptr_t address, void (*visit)(const struct symbol *symbol, void *data),
		 void *data)
{
	struct lookup lookup = { .visit = visit, .data = data };
	Dwfl_Module *module;
	Dwarf_Addr bias = 0;

	pthread_mutex_lock(&lock);
	module = session ? module_at(address) : NULL;
	if (module) {
		lookup.symbol.module =
			dw.dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
		dw.dwfl_module_getelf(module, &bias);
		lookup.symbol.offset = address - bias;
	}
	if (module && !is_runtime_library(lookup.symbol.module) &&
	    !visit_units(&lookup, module, address)) {
		const char *name = dw.dwfl_module_addrname(module, address);

		visit_function(&lookup, name, name);
	}
	pthread_mutex_unlock(&lock);
}

/* Returns a descriptor, or -1. The file has zeros for its code, which libdw does not read. */
static int open_symbol_file(const struct binary *binary)
{
	size_t size = symbols_layout(binary->symbols, binary->code).size;
	int fd = memfd_create("svmdev-symbols", MFD_CLOEXEC);
	void *file = fd < 0 || ftruncate(fd, (off_t)size) ?
			     MAP_FAILED :
			     mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (file == MAP_FAILED) {
		if (fd >= 0)
			close(fd);
		return -1;
	}
	symbols_write_head(binary->symbols, file, SYMBOLS_BASE);
	munmap(file, size);
	return fd;
}

void lines_visit_kernel(const struct binary *binary, uint64_t offset,
			void (*visit)(const struct symbol *symbol, void *data), void *data)
{
	struct lookup lookup = { .visit = visit, .data = data };
	int fd = session ? open_symbol_file(binary) : -1;
	Dwfl_Module *module = NULL;
	Dwfl *own;

	if (fd < 0)
		return;
	pthread_mutex_lock(&lock);
	own = dw.dwfl_begin(&callbacks);
	if (own)
		module = dw.dwfl_report_elf(own, "kernels", "kernels", fd, 0, true);
	/* A module takes over its descriptor. */
	if (module && !dw.dwfl_report_end(own, NULL, NULL))
		visit_units(&lookup, module, SYMBOLS_BASE + offset);
	else if (!module)
		close(fd);
	dw.dwfl_end(own);
	pthread_mutex_unlock(&lock);
}
