// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory/migrate.h"
#include "core/memory/svm.h"
#include "core/trace/trace.h"

struct job {
	struct host_call call;
	struct member *member;
	cl_int (*act)(struct member *member, struct migration_range range, unsigned int how);
	unsigned int how;
	unsigned int count;
	struct migration_range ranges[];
};

/* Until advice has been given, a free has none to clear, and skips the system call. */
static atomic_bool ever_advised;

static bool has_vram(const struct member *member)
{
	return member->device->info.vram_size;
}

cl_int migrate_validate_range(struct context *context, struct migration_range range)
{
	cl_int status = context_validate_owner(context);

	return status ?: svm_validate_range(context, range.start, range.size);
}

static cl_int refuse_range(struct context *context, const char *verb, struct migration_range range,
			   int error)
{
	return refuse(context, error == EFAULT ? CL_INVALID_VALUE : CL_OUT_OF_RESOURCES,
		      "cannot %s the %zu bytes at %p: %s", verb, range.size, range.start,
		      error == EFAULT ? "not all of them are mapped" : strerror(error));
}

/* Host and device use SVM with atomics at the same time, so it would move back and forth. */
static bool belongs_in_ram(struct context *context, struct migration_range range)
{
	return svm_describe(context, range.start).flags & CL_MEM_SVM_ATOMICS;
}

static void trace_move(struct member *member, bool to_vram, uint64_t start_ns, size_t size)
{
	const char *device =
		member->context->member_count > 1 ? member->device->label : "the device";
	char name[64];

	snprintf(name, sizeof(name), "migrate to %s", to_vram ? device : "RAM");
	trace_span(member->context, TRACE_MIGRATION, name, start_ns, size);
}

static cl_int move(struct member *member, struct migration_range range, unsigned int to_vram)
{
	struct context *context = member->context;
	uint64_t start_ns = trace_clock();
	int error;

	if (!range.size || (to_vram && belongs_in_ram(context, range)))
		return CL_SUCCESS;
	error = context->ops->migrate(member->opened, range.start, range.size, to_vram);
	trace_move(member, to_vram, start_ns, range.size);
	return error ? refuse_range(context, "migrate", range, error) : CL_SUCCESS;
}

/*
 * The driver keeps advice for each device, but the library's advice applies to the whole context.
 * So the other devices are advised too. If the pages prefer one device, the others get no advice,
 * and use the pages where they are. A device that is gone is skipped.
 */
static int advise_others(const struct member *member, struct migration_range range,
			 enum device_advice advice)
{
	for_each_member(other, member->context) {
		int error;

		if (other == member || !has_vram(other))
			continue;
		error = member->context->ops->advise(other->opened, range.start, range.size,
						     advice == DEVICE_ADVICE_PREFER_DEVICE ?
							     DEVICE_ADVICE_NONE :
							     advice);
		if (error && error != ENODEV)
			return error;
	}
	return 0;
}

static cl_int give_advice(struct member *member, struct migration_range range, unsigned int advice)
{
	struct context *context = member->context;
	int error;

	if (!range.size || !has_vram(member) ||
	    (advice > DEVICE_ADVICE_STAY_IN_RAM && belongs_in_ram(context, range)))
		return CL_SUCCESS;
	ever_advised = true;
	error = advise_others(member, range, advice) ?:
			context->ops->advise(member->opened, range.start, range.size, advice);
	return error ? refuse_range(context, "advise on", range, error) : CL_SUCCESS;
}

static char *run_job(struct host_call *call, const struct event *event)
{
	const struct job *job = container_of(call, struct job, call);
	cl_int error = CL_SUCCESS;

	for (unsigned int i = 0; !error && i < job->count; i++)
		error = job->act(job->member, job->ranges[i], job->how);
	return error ? strdup(error_reason()) : NULL;
}

static cl_int add_job(struct request *request, const struct job *head,
		      const struct migration_range *ranges)
{
	struct job *job;

	if (!has_vram(head->member))
		return CL_SUCCESS;
	job = malloc(sizeof(*job) + head->count * sizeof(*ranges));
	if (!job)
		return refuse_no_memory(head->member->context);
	*job = *head;
	memcpy(job->ranges, ranges, head->count * sizeof(*ranges));
	job->call = (struct host_call){ run_job, .uses_svm = !request->buffer_count };
	request->call = &job->call;
	return CL_SUCCESS;
}

cl_int request_migration(struct member *member, struct request *request,
			 const struct migration_range *ranges, unsigned int count,
			 cl_mem_migration_flags flags)
{
	const struct job head = {
		.member = member, move, !(flags & CL_MIGRATE_MEM_OBJECT_HOST), count
	};

	if (flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
		return refuse(member->context, CL_INVALID_VALUE, "unknown migration flags in %#lx",
			      flags);
	return add_job(request, &head, ranges);
}

static cl_int validate_advice(struct context *context, unsigned int advice)
{
	if (advice > DEVICE_ADVICE_MIGRATE_ON_FAULT)
		return refuse(context, CL_INVALID_VALUE, "%u is not an advice", advice);
	return CL_SUCCESS;
}

cl_int request_advice(struct member *member, struct request *request, struct migration_range range,
		      unsigned int advice)
{
	const struct job head = { .member = member, give_advice, advice, 1 };

	return validate_advice(member->context, advice) ?: add_job(request, &head, &range);
}

cl_int migrate_advise(struct member *member, struct migration_range range, unsigned int advice)
{
	return validate_advice(member->context, advice) ?: give_advice(member, range, advice);
}

void migrate_forget(struct context *context, const void *start, size_t size)
{
	uintptr_t page, first, end;

	if (!ever_advised)
		return;
	page = getpagesize();
	first = roundup((uintptr_t)start, page);
	end = ((uintptr_t)start + size) / page * page;
	for_each_member(member, context) {
		if (first < end && has_vram(member))
			context->ops->advise(member->opened, (void *)first, end - first,
					     DEVICE_ADVICE_NONE);
	}
}

cl_int migrate_locate(struct member *member, struct migration_range range, size_t *pages_in_vram)
{
	struct context *context = member->context;
	int error = 0;

	*pages_in_vram = 0;
	if (range.size && has_vram(member))
		error = context->ops->locate(member->opened, range.start, range.size,
					     pages_in_vram);
	return error ? refuse_range(context, "locate", range, error) : CL_SUCCESS;
}
