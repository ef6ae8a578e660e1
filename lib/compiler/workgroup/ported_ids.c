// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lower/primitives.h"
#include "ported_ids.h"
#include "support/context.h"

/* What a value has in it that depends on the groups. Operands are sorted in this order. */
enum part {
	PART_NONE,
	PART_GROUP_ID,
	PART_GROUP_COUNT,
	PART_LOCAL_SIZE,
	PART_LOCAL_ID,
	PART_SUM_WITH_LOCAL_ID,
	PART_SUM_WITH_START, /* the start is the group id times the local size */
	PART_UNKNOWN,
};

struct dependence {
	enum part part;
	unsigned int dimension;
};

static const struct dependence none = { PART_NONE }, unknown = { PART_UNKNOWN };

static const struct {
	size_t field;
	enum part part;
} arrays[] = {
	{ GROUP_FIELD(group_id), PART_GROUP_ID },
	{ GROUP_FIELD(num_groups), PART_GROUP_COUNT },
	{ GROUP_FIELD(local_size), PART_LOCAL_SIZE },
	{ GROUP_FIELD(enqueued_local_size), PART_LOCAL_SIZE },
	{ GROUP_FIELD(global_size), PART_NONE },
	{ GROUP_FIELD(global_offset), PART_NONE },
};

static struct dependence of_field(LLVMValueRef load)
{
	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		for (unsigned int d = 0; d < 3; d++)
			if (context_loads_field(load, arrays[i].field, d))
				return (struct dependence){ arrays[i].part, d };
	return context_loads_field(load, GROUP_FIELD(work_dim), 0) ? none : unknown;
}

static bool has_local_id(struct dependence value)
{
	return value.part == PART_LOCAL_ID || value.part == PART_SUM_WITH_LOCAL_ID;
}

/* This and of_sum() take their operands in the order of enum part. */
static struct dependence of_product(struct dependence a, struct dependence b)
{
	if (b.part != PART_LOCAL_SIZE || a.dimension != b.dimension)
		return unknown;
	if (a.part == PART_GROUP_ID)
		return (struct dependence){ PART_SUM_WITH_START, a.dimension };
	return a.part == PART_GROUP_COUNT ? none : unknown;
}

static struct dependence of_sum(struct dependence a, struct dependence b)
{
	if (a.part == PART_NONE && has_local_id(b))
		return (struct dependence){ PART_SUM_WITH_LOCAL_ID, b.dimension };
	if (b.part != PART_SUM_WITH_START)
		return unknown;
	if (a.part == PART_NONE)
		return b;
	return has_local_id(a) && a.dimension == b.dimension ? none : unknown;
}

static struct dependence dependence_of(const struct map *found, LLVMValueRef value)
{
	const struct dependence *dependence = map_get(found, value);

	return dependence ? *dependence : none;
}

/* The dependence of @user, of which some operand has one. */
static struct dependence of_user(const struct map *found, LLVMValueRef user)
{
	struct dependence a = dependence_of(found, LLVMGetOperand(user, 0)), b;

	switch (LLVMGetInstructionOpcode(user)) {
	case LLVMLoad:
		return of_field(user);
	case LLVMTrunc:
		/* Sums and products of cut numbers are the cut sums and products. */
		return LLVMTypeOf(user) == ir.i32 ? a : unknown;
	case LLVMSExt:
	case LLVMZExt:
		/* Only these are sure to have lost nothing when they were cut. */
		return a.part == PART_LOCAL_ID || a.part == PART_LOCAL_SIZE ? a : unknown;
	case LLVMAdd:
		b = dependence_of(found, LLVMGetOperand(user, 1));
		return a.part < b.part ? of_sum(a, b) : of_sum(b, a);
	case LLVMMul:
		b = dependence_of(found, LLVMGetOperand(user, 1));
		return a.part < b.part ? of_product(a, b) : of_product(b, a);
	default:
		return unknown;
	}
}

static void note(struct map *found, LLVMValueRef value, struct dependence dependence)
{
	*(struct dependence *)map_get_or_allocate(found, value, sizeof(dependence)) = dependence;
}

static bool uses_dependent_value(const struct map *found, LLVMValueRef user)
{
	for (int i = 0; i < LLVMGetNumOperands(user); i++)
		if (dependence_of(found, LLVMGetOperand(user, i)).part != PART_NONE)
			return true;
	return false;
}

/* Whether @value has a user among those that were @passed before its dependence was known. */
static bool is_used_earlier(const struct map *passed, LLVMValueRef value)
{
	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
		if (map_get(passed, LLVMGetUser(use)))
			return true;
	return false;
}

static bool observes_equal_groups(LLVMValueRef item)
{
	LLVMValueRef group = context_param(item, CONTEXT_GROUP);
	struct value_list all = ir_instructions(item);
	struct map found = {}, passed = {};

	note(&found, group, unknown);
	note(&found, context_param(item, CONTEXT_LINEAR), unknown);
	for (unsigned int d = 0; d < 3; d++)
		note(&found, context_param(item, CONTEXT_X + d),
		     (struct dependence){ PART_LOCAL_ID, d });
	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef value = all.items[i];
		bool is_field =
			LLVMIsAGetElementPtrInst(value) && LLVMGetOperand(value, 0) == group;
		struct dependence dependence =
			uses_dependent_value(&found, value) ? of_user(&found, value) : none;

		if (ir_calls(value, BARRIER_NAME) ||
		    (dependence.part == PART_UNKNOWN && !is_field) ||
		    (dependence.part != PART_NONE && is_used_earlier(&passed, value)))
			return true;
		if (dependence.part != PART_NONE)
			note(&found, value, dependence);
		map_add(&passed, value);
	}
	return false;
}

void ported_ids_mark_ungrouped(struct kernel *kernel)
{
	if (kernel->info.flags & BINARY_KERNEL_UNGROUPED || kernel_asks_for_groups(kernel) ||
	    observes_equal_groups(kernel->item))
		return;
	kernel->info.flags |= BINARY_KERNEL_UNGROUPED | BINARY_KERNEL_ONLY_EQUAL_GROUPS;
	for (unsigned int d = 0; d < 3; d++)
		context_limit_id(kernel->item, CONTEXT_X + d, ABI_UNGROUPED_SIZE_MAX);
}
