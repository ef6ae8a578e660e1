// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/context.h"
#include "primitives.h"
#include "service.h"
#include "subgroup.h"

struct primitive {
	const char *name;
	LLVMValueRef (*lower)(LLVMValueRef call, const struct primitive *primitive);
	/* For those that take a dimension: */
	LLVMValueRef (*in_dimension)(size_t field, unsigned int dimension);
	size_t field;
	int beyond; /* the value in a dimension that does not exist */
	bool observes_group;
};

static LLVMValueRef field_value(size_t field, unsigned int dimension)
{
	return group_integer(context_get(CONTEXT_GROUP), field, dimension);
}

static LLVMValueRef local_id(size_t unused, unsigned int dimension)
{
	return context_get(CONTEXT_X + dimension);
}

static LLVMValueRef global_id(size_t unused, unsigned int dimension)
{
	return context_global_id(dimension);
}

static LLVMValueRef id_past_offset(unsigned int dimension)
{
	LLVMValueRef id = global_id(0, dimension);

	return LLVMBuildSub(ir.builder, id, field_value(GROUP_FIELD(global_offset), dimension), "");
}

static LLVMValueRef by_dimension(LLVMValueRef call, const struct primitive *primitive)
{
	LLVMValueRef dimension = LLVMGetOperand(call, 0);
	LLVMValueRef value = ir_i64(primitive->beyond);

	for (unsigned int i = 0; i < 3; i++) {
		LLVMValueRef chosen =
			LLVMBuildICmp(ir.builder, LLVMIntEQ, dimension, ir_i32(i), "");
		LLVMValueRef candidate;

		if (LLVMIsNull(chosen))
			continue;
		candidate = primitive->in_dimension(primitive->field, i);
		if (LLVMIsAConstantInt(chosen))
			return candidate;
		value = LLVMBuildSelect(ir.builder, chosen, candidate, value, "");
	}
	return value;
}

static LLVMValueRef work_dim(LLVMValueRef call, const struct primitive *primitive)
{
	return LLVMBuildTrunc(ir.builder, field_value(GROUP_FIELD(work_dim), 0), ir.i32, "");
}

static LLVMValueRef local_linear_id(LLVMValueRef call, const struct primitive *primitive)
{
	return context_get(CONTEXT_LINEAR);
}

static LLVMValueRef global_linear_id(LLVMValueRef call, const struct primitive *primitive)
{
	LLVMValueRef id = id_past_offset(2);

	for (int i = 1; i >= 0; i--) {
		id = LLVMBuildMul(ir.builder, id, field_value(GROUP_FIELD(global_size), i), "");
		id = LLVMBuildAdd(ir.builder, id, id_past_offset(i), "");
	}
	return id;
}

static LLVMValueRef integer_of(LLVMValueRef pointer)
{
	return LLVMBuildPtrToInt(ir.builder, pointer, ir.i64, "");
}

static LLVMValueRef lies_within(LLVMValueRef pointer, LLVMValueRef start, LLVMValueRef size)
{
	LLVMValueRef address = integer_of(pointer);
	LLVMValueRef offset = LLVMBuildSub(ir.builder, address, integer_of(start), "");

	return LLVMBuildICmp(ir.builder, LLVMIntULT, offset, size, "");
}

static LLVMValueRef is_local(LLVMValueRef pointer)
{
	return lies_within(pointer, context_pointer(GROUP_FIELD(local_memory), ir.pointer),
			   ir_i64(ABI_LOCAL_SIZE_MAX));
}

static LLVMValueRef is_private(LLVMValueRef pointer)
{
	LLVMValueRef scratch = context_pointer(GROUP_FIELD(scratch), ir.pointer);
	LLVMValueRef in_scratch = lies_within(pointer, scratch, ir_i64(ABI_SCRATCH_SIZE_MAX));
	LLVMValueRef bottom = ir_call_intrinsic("llvm.stacksave", ir.pointer, NULL, NULL);
	LLVMValueRef top = integer_of(context_get(CONTEXT_STACK_TOP));
	LLVMValueRef depth = LLVMBuildSub(ir.builder, top, integer_of(bottom), "");

	return LLVMBuildOr(ir.builder, in_scratch, lies_within(pointer, bottom, depth), "");
}

static LLVMValueRef is_global(LLVMValueRef pointer)
{
	LLVMValueRef local = is_local(pointer);

	return LLVMBuildNot(ir.builder, LLVMBuildOr(ir.builder, local, is_private(pointer), ""),
			    "");
}

static LLVMValueRef to_space(LLVMValueRef call, const struct primitive *primitive)
{
	LLVMValueRef pointer = LLVMGetOperand(call, 0);
	LLVMTypeRef type = LLVMTypeOf(call);
	unsigned int space = LLVMGetPointerAddressSpace(type);
	LLVMValueRef there = space == SPACE_LOCAL  ? is_local(pointer) :
			     space == SPACE_GLOBAL ? is_global(pointer) :
						     is_private(pointer);

	return LLVMBuildSelect(ir.builder, there,
			       LLVMBuildPointerCast(ir.builder, pointer, type, ""),
			       LLVMConstNull(type), "");
}

static LLVMValueRef service(LLVMValueRef call, const struct primitive *primitive)
{
	return service_call(LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
			    LLVMGetOperand(call, 2), LLVMGetOperand(call, 3));
}

static LLVMValueRef print(LLVMValueRef call, const struct primitive *primitive)
{
	return service_printf(call);
}

/* Whether any function of the program exchanges values within a sub-group. */
static LLVMValueRef has_sub_groups(LLVMValueRef call, const struct primitive *primitive)
{
	LLVMValueRef barrier = LLVMGetNamedFunction(ir.module, SUBGROUP_BARRIER_NAME);

	return ir_int(ir.i1, barrier && LLVMGetFirstUse(barrier));
}

static const struct primitive primitives[] = {
	{ "_Z12get_group_idj", by_dimension, field_value, GROUP_FIELD(group_id), 0, true },
	{ "_Z12get_local_idj", by_dimension, local_id, .observes_group = true },
	{ "_Z12get_work_dimv", .lower = work_dim },
	{ "_Z13get_global_idj", by_dimension, .in_dimension = global_id },
	{ "_Z14get_local_sizej", by_dimension, field_value, GROUP_FIELD(local_size), 1, true },
	{ "_Z14get_num_groupsj", by_dimension, field_value, GROUP_FIELD(num_groups), 1, true },
	{ "_Z15get_global_sizej", by_dimension, field_value, GROUP_FIELD(global_size), 1, false },
	{ "_Z17get_global_offsetj", by_dimension, field_value, GROUP_FIELD(global_offset), 0,
	  false },
	{ "_Z19get_local_linear_idv", local_linear_id, .observes_group = true },
	{ "_Z20get_global_linear_idv", .lower = global_linear_id },
	{ "_Z23get_enqueued_local_sizej", by_dimension, field_value,
	  GROUP_FIELD(enqueued_local_size), 1, true },
	{ "__svmdev_has_sub_groups", .lower = has_sub_groups },
	{ "__svmdev_service", service, .observes_group = true },
	{ "__to_global", .lower = to_space },
	{ "__to_local", .lower = to_space },
	{ "__to_private", .lower = to_space },
	{ "printf", print, .observes_group = true },
};

static LLVMValueRef declaration_of(const struct primitive *primitive)
{
	LLVMValueRef function = LLVMGetNamedFunction(ir.module, primitive->name);

	return function && LLVMIsDeclaration(function) ? function : NULL;
}

void primitives_add_users(struct value_set *set)
{
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
		if (declaration_of(&primitives[i]))
			value_set_add_users(set, declaration_of(&primitives[i]));
}

void primitives_add_group_users(struct value_set *set)
{
	value_set_add_users_of_name(set, BARRIER_NAME);
	for (size_t i = 0; i < ARRAY_SIZE(primitives); i++)
		if (primitives[i].observes_group && declaration_of(&primitives[i]))
			value_set_add_users(set, declaration_of(&primitives[i]));
}

void primitives_lower(void)
{
	for (const struct primitive *p = primitives; p < primitives + ARRAY_SIZE(primitives); p++) {
		LLVMValueRef function = declaration_of(p);
		struct value_list calls = function ? ir_users(function) : (struct value_list){};

		for (size_t i = 0; i < calls.count; i++) {
			if (ir_callee(calls.items[i]) != function)
				continue;
			ir_before(calls.items[i]);
			ir_replace(calls.items[i], p->lower(calls.items[i], p));
		}
	}
}
