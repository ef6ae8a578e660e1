// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writes the reason for a command that the device has failed. */
#include <stdio.h>
#include <stdlib.h>

#include <svmdev.h>

#include "core/debug/position.h"
#include "core/queue/queue.h"

static void print_launch_failure(FILE *out, const struct event *event, const char *why)
{
	const struct device_launch *launch = &event->command->device.launch;
	const struct context *context = event->context;
	struct device_positions positions;

	fprintf(out, "kernel \"%s\" failed", launch->kernel->name);
	if (context->member_count > 1)
		fprintf(out, " on %s", event->queue->member->device->label);
	fputs(": ", out);
	if (why)
		fputs(why, out);
	else
		fprintf(out, "it ran past SVMDEV_TIMEOUT_MS, %u ms", context->platform->timeout_ms);
	if (context->ops->positions &&
	    context->ops->positions(event->queue->member->opened, event->device_queue->index,
				    event->seqno, &positions))
		positions_print(out, launch, &positions);
}

void event_set_failure(struct event *event, const char *why)
{
	const struct device_command *command = &event->command->device;
	size_t length;
	FILE *out;

	event->error = !why && event->stop == STOP_CANCEL ? SVMDEV_CANCELLED : STATUS_DEVICE_FAILED;
	if (event->error == SVMDEV_CANCELLED)
		return;
	out = open_memstream(&event->reason, &length);
	if (!out)
		return;
	if (command->op != DEVICE_LAUNCH)
		fprintf(out, "%s failed: %s", command_noun(command), why);
	else
		print_launch_failure(out, event, why);
	if (fclose(out)) {
		free(event->reason);
		event->reason = NULL;
	}
}
