// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Code normally lies in anonymous memory. perf and valgrind find symbols only in a file that is
 * mapped, so for them the code is run from its symbol file.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <valgrind/valgrind.h>

#include "binary/format.h"
#include "binary/symbols.h"
#include "device/host/program.h"

#define FILE_SUFFIX ".so"

/* Where symbol files are made, or empty for none. */
static char folder[PATH_MAX];
static bool keeps_files;

bool host_prepare_programs(char *why)
{
	const char *wanted = secure_getenv("SVMDEV_PERF") ?: "";

	pthread_atfork(debugger_lock, debugger_unlock, debugger_unlock);
	keeps_files = *wanted;
	if (getpagesize() != FORMAT_PAGE)
		return !keeps_files ||
		       explain(why, "SVMDEV_PERF needs a kernel with pages of 4 KiB");
	/* valgrind reads a file as the program loads, and needs it no longer. */
	if (!keeps_files && RUNNING_ON_VALGRIND)
		snprintf(folder, sizeof(folder), "%s", secure_getenv("TMPDIR") ?: P_tmpdir);
	if (keeps_files && ((mkdir(wanted, 0777) && errno != EEXIST) || !realpath(wanted, folder)))
		return explain(why, "cannot make the folder SVMDEV_PERF, \"%.128s\": %m", wanted);
	return true;
}

/*
 * The file's symbols keep their link-time addresses, as in a library. Only its text is relocated.
 */
static bool fill_file(int fd, const struct ring_program *program, struct symbols_layout layout)
{
	char *file = calloc(layout.size, 1);
	size_t text_size = code_layout(program->code).text_size;
	bool filled = file && !mprotect(program->base, text_size, PROT_READ | PROT_WRITE);

	if (filled) {
		symbols_write_head(program->symbols, file, SYMBOLS_BASE);
		code_load_text(program->code, program->base);
		memcpy(file + layout.text_offset, program->base, text_size);
		filled = write(fd, file, layout.size) == layout.size;
	}
	free(file);
	return filled;
}

/* valgrind takes a file for a library only once it has seen a writable part of it as well. */
static bool map_file(int fd, const struct ring_program *program, struct symbols_layout layout)
{
	size_t text_size = code_layout(program->code).text_size;

	return mmap(program->base, text_size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd,
		    (off_t)layout.text_offset) != MAP_FAILED &&
	       mmap(program->base + text_size, getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_FIXED, fd,
		    (off_t)(layout.text_offset + text_size)) != MAP_FAILED;
}

static bool run_from_file(struct ring_program *program, char *why)
{
	struct symbols_layout layout = symbols_layout(program->symbols, program->code);
	char path[PATH_MAX + sizeof("/kernels-XXXXXX" FILE_SUFFIX)];
	char place[64];
	int fd;

	snprintf(path, sizeof(path), "%s/kernels-XXXXXX" FILE_SUFFIX, folder);
	fd = mkostemps(path, strlen(FILE_SUFFIX), O_CLOEXEC);
	program->text_is_mapped =
		fd >= 0 && fill_file(fd, program, layout) && map_file(fd, program, layout);
	if (!program->text_is_mapped)
		explain(why, "cannot run the program from a file in \"%.128s\": %m", folder);
	if (fd < 0)
		return false;
	/* Newer versions of valgrind read a file's lines only when first asked for one. */
	if (program->text_is_mapped)
		(void)VALGRIND_MAP_IP_TO_SRCLOC(program->base, place);
	if (!keeps_files || !program->text_is_mapped)
		unlink(path);
	close(fd);
	return program->text_is_mapped;
}

/*
 * The variables must start on a page boundary, and this machine's pages may be larger than the
 * format's. Returns the padding before the text that brings that about.
 */
static size_t room_before(const struct ring_program *program)
{
	return -code_layout(program->code).text_size % getpagesize();
}

struct device_program *host_load(struct device_context *dc, const struct binary *binary,
				 struct binary_bytes symbols, char *why)
{
	struct device_program *program = ring_program_create(binary, symbols, why);
	bool has_file = *folder && symbols.size;
	char *memory;

	if (!program)
		return NULL;
	if (has_file)
		program->size += getpagesize();
	program->size += room_before(&program->shared);
	memory = mmap(NULL, program->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
		      -1, 0);
	if (memory == MAP_FAILED) {
		explain(why, "cannot reserve %zu bytes for the program: %m", program->size);
		free(program);
		return NULL;
	}
	program->shared.base = memory + room_before(&program->shared);
	if (has_file && !run_from_file(&program->shared, why)) {
		host_unload(dc, program);
		return NULL;
	}
	return program;
}

void host_unload(struct device_context *dc, struct device_program *program)
{
	debugger_withdraw(&program->shared);
	munmap(program->shared.base - (uintptr_t)program->shared.base % getpagesize(),
	       program->size);
	free(program);
}

uint64_t host_read_counter(struct device_context *dc, const struct device_program *program,
			   uint32_t offset)
{
	if (!shared_load(program->shared.loaded_by))
		return 0;
	return __atomic_load_n((uint64_t *)(program->shared.base + offset), __ATOMIC_RELAXED);
}
