/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The checker's record of one command, which command.c and launch.c share. */
#ifndef SVMDEV_CHECKER_COMMAND_H
#define SVMDEV_CHECKER_COMMAND_H

#include "checker/checker.h"

struct kernel;

struct check_command {
	struct context *context;
	const struct member *member;
	struct device_command command; /* with the program's own addresses */
	struct device_command translated; /* with those that the device must use */
	struct check_stack enqueued;
	uint64_t ticket; /* 0 until the command starts */
	unsigned int queue_slot;
	struct check_range bad; /* a range that it must not use; the start is 0 if there is none */
	struct mapping *mapping; /* a map's */
	struct command_race *race; /* with an earlier command, or NULL */
	bool mapping_is_added; /* to its region, which then owns it */

	/* For a launch. */
	struct program *program;
	struct check_launch launch;
	struct check_object *arguments;
	struct buffer **buffers; /* a weak reference for each argument, or NULL */
	struct check_stack mapped; /* for a fault on mapped memory */

	size_t region_count;
	struct region *regions[];
};

/* Maps and unmaps do not count: programs free right after an unmap, and drivers allow it. */
static inline bool uses_memory(const struct check_command *check)
{
	return check->command.op != DEVICE_MAP && check->command.op != DEVICE_UNMAP;
}

static inline uint32_t device_bit(const struct check_command *check)
{
	return 1U << check->member->device->info.number;
}

/* Hold check_lock for the rest. */

/* Adds the region around @pointer, if there is one, to @regions. Its record then stays. */
void pin_region(struct check_command *check, const void *pointer);

/* Called as the launch is enqueued. Returns false if there is no memory. */
bool check_prepare_launch(struct check_command *check, const struct kernel *kernel);

/* These take and release one of the LAUNCH_SLOTS. The second does nothing if it has none. */
void check_start_launch(struct check_command *check);
void check_end_launch(struct check_command *check);

#endif
