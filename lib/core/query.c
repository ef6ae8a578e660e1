// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The capabilities and counters that svmdev_query() reads. */
#include <svmdev.h>

#include "core/context.h"

struct device_counters member_counters(const struct member *member)
{
	struct device_counters counters = {};

	member->context->ops->counters(member->opened, &counters);
	return counters;
}

static struct device_counters context_counters(struct context *context)
{
	struct device_counters totals = {};

	for_each_member(member, context) {
		const struct device_counters counters = member_counters(member);

		totals.page_faults += counters.page_faults;
		totals.doorbells += counters.doorbells;
		totals.bytes_to_vram += counters.bytes_to_vram;
		totals.bytes_to_ram += counters.bytes_to_ram;
		totals.bytes_from_peers += counters.bytes_from_peers;
	}
	return totals;
}

cl_int member_query(struct member *member, unsigned int what, uint64_t *value)
{
	const struct device *device = &member->device->info;
	struct context *context = member->context;

	switch (what) {
	case SVMDEV_QUERY_SVM_CAPABILITIES:
		*value = context->common.svm;
		break;
	case SVMDEV_QUERY_MAX_ALLOC_SIZE:
		*value = alloc_size_max(&context->common);
		break;
	case SVMDEV_QUERY_COMPUTE_UNITS:
		*value = device->compute_units;
		break;
	case SVMDEV_QUERY_PAGE_FAULTS:
		*value = context_counters(context).page_faults;
		break;
	case SVMDEV_QUERY_BYTES_COPIED:
		*value = context->bytes_copied;
		break;
	case SVMDEV_QUERY_STATEMENTS_CUT:
		*value = context->statements_cut;
		break;
	case SVMDEV_QUERY_DOORBELLS:
		*value = context_counters(context).doorbells;
		break;
	case SVMDEV_QUERY_VRAM_SIZE:
		*value = device->vram_size;
		break;
	case SVMDEV_QUERY_BYTES_TO_VRAM:
		*value = context_counters(context).bytes_to_vram;
		break;
	case SVMDEV_QUERY_BYTES_TO_RAM:
		*value = context_counters(context).bytes_to_ram;
		break;
	case SVMDEV_QUERY_BYTES_BETWEEN_DEVICES:
		*value = context_counters(context).bytes_from_peers;
		break;
	default:
		return refuse(context, CL_INVALID_VALUE, "%u is not a query", what);
	}
	return CL_SUCCESS;
}
