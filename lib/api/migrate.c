// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Moving pages to and from the device's memory. */
#include <stdlib.h>

#include "api/api.h"
#include "core/memory/migrate.h"

cl_int svmdev_migrate(struct svmdev_context *context, const void *memory, size_t size,
		      cl_mem_migration_flags flags, struct svmdev_event **event)
{
	struct request request = { CL_COMMAND_SVM_MIGRATE_MEM };
	const struct migration_range range = { memory, size };
	struct queue *queue = api_queue(context);
	cl_int error;

	if (!queue || migrate_validate_range(queue->context, range) ||
	    request_migration(queue->member, &request, &range, 1, flags))
		return error_code();
	error = api_enqueue(queue, &request, event);
	if (error)
		free(request.call);
	return error;
}

cl_int svmdev_advise(struct svmdev_context *context, const void *memory, size_t size,
		     enum svmdev_advice advice)
{
	const struct migration_range range = { memory, size };
	struct queue *queue = api_queue(context);

	if (!queue || migrate_validate_range(queue->context, range))
		return error_code();
	return migrate_advise(queue->member, range, advice);
}

cl_int svmdev_locate(struct svmdev_context *context, const void *memory, size_t size,
		     size_t *pages_in_vram)
{
	const struct migration_range range = { memory, size };
	struct queue *queue = api_queue(context);

	if (!queue || migrate_validate_range(queue->context, range))
		return error_code();
	if (!pages_in_vram)
		return refuse(queue->context, CL_INVALID_VALUE, "the place for the answer is NULL");
	return migrate_locate(queue->member, range, pages_in_vram);
}
