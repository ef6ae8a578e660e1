// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Places each program in the worker's aperture. Its address stays the same if the worker changes.
 */
#include <fcntl.h>
#include <stdlib.h>

#include "device/accel/accel.h"

/*
 * The worker is not told of an unload. Using the lowest gap makes new code replace the stale code.
 */
static struct device_program **find_gap(struct accel *accel, size_t size, size_t *offset)
{
	struct device_program **link = &accel->programs;

	for (*offset = 0; *link && (*link)->shared.file_offset - *offset < size;
	     link = &(*link)->next)
		*offset = (*link)->shared.file_offset + (*link)->size;
	return link;
}

static bool make_room(struct accel *accel, size_t end, char *why)
{
	if (end > APERTURE_ARENA_SIZE)
		return explain(why, "the context's programs would take more than %lu GiB",
			       APERTURE_ARENA_SIZE >> 30);
	if (end > accel->variables_size && ftruncate(accel->variables_fd, (off_t)end))
		return explain(why, "cannot make room for the program's variables: %m");
	accel->variables_size = MAX(accel->variables_size, end);
	return true;
}

struct device_program *accel_load(struct device_context *dc, const struct binary *binary,
				  struct binary_bytes symbols, char *why)
{
	struct device_program *program = ring_program_create(binary, symbols, why), **link;
	struct accel *accel = to_accel(dc);
	size_t offset;

	if (!program)
		return NULL;
	link = find_gap(accel, program->size, &offset);
	if (!make_room(accel, offset + program->size, why)) {
		free(program);
		return NULL;
	}
	program->shared.file_offset = offset;
	program->shared.base = accel->aperture + APERTURE_ARENA + offset;
	program->next = *link;
	*link = program;
	return program;
}

void accel_unload(struct device_context *dc, struct device_program *program)
{
	struct accel *accel = to_accel(dc);
	struct device_program **link = &accel->programs;

	while (*link != program)
		link = &(*link)->next;
	*link = program->next;
	/* This frees its variables, and leaves zeros for the next program. */
	fallocate(accel->variables_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		  (off_t)program->shared.file_offset, (off_t)program->size);
	free(program);
}

uint64_t accel_read_counter(struct device_context *dc, const struct device_program *program,
			    uint32_t offset)
{
	uint64_t count;

	return pread(to_accel(dc)->variables_fd, &count, sizeof(count),
		     (off_t)(program->shared.file_offset + offset)) == sizeof(count) ?
		       count :
		       0;
}
