/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Migration and placement advice. On a device without memory of its own, these do nothing. */
#ifndef SVMDEV_CORE_MEMORY_MIGRATE_H
#define SVMDEV_CORE_MEMORY_MIGRATE_H

#include "core/queue/queue.h"

struct migration_range {
	const void *start;
	size_t size;
};

/* Refuses a range that is NULL, or that runs out of its allocation or of the address space. */
cl_int migrate_validate_range(struct context *context, struct migration_range range);

/*
 * These give @request a host call that acts on the ranges. If the request is then refused, the
 * caller must free that call.
 */
cl_int request_migration(struct member *member, struct request *request,
			 const struct migration_range *ranges, unsigned int count,
			 cl_mem_migration_flags flags);
cl_int request_advice(struct member *member, struct request *request, struct migration_range range,
		      unsigned int advice);

cl_int migrate_advise(struct member *member, struct migration_range range, unsigned int advice);
cl_int migrate_locate(struct member *member, struct migration_range range, size_t *pages_in_vram);

/* Ends the advice on the pages that lie wholly in memory which is about to be freed. */
void migrate_forget(struct context *context, const void *start, size_t size);

#endif
