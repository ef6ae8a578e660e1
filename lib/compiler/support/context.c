// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "context.h"

void group_describe_param(LLVMValueRef function, unsigned int index)
{
	ir_add_attribute(function, index + 1, "dereferenceable", sizeof(struct abi_group));
	ir_add_attribute(function, index + 1, "align", _Alignof(struct abi_group));
	ir_add_attribute(function, index + 1, "noundef", 0);
}

void context_limit_id(LLVMValueRef function, enum context_field field, uint64_t end)
{
	unsigned int index = LLVMCountParams(function) - CONTEXT_FIELDS + field;
	unsigned int kind = ir_attribute_kind("range");
	const uint64_t first = 0;

	LLVMAddAttributeAtIndex(function, index + 1,
				LLVMCreateConstantRangeAttribute(ir.context, kind, 64, &first,
								 &end));
}

LLVMValueRef context_add_function(const char *name, LLVMTypeRef result, struct type_list types)
{
	const LLVMTypeRef fields[CONTEXT_FIELDS] = {
		ir.pointer, ir.pointer, ir.i64, ir.i64, ir.i64, ir.i64, ir.i64, ir.i32,
	};
	size_t first = types.count;
	LLVMValueRef function;

	for (int i = 0; i < CONTEXT_FIELDS; i++)
		list_add(&types, fields[i]);
	function = ir_add_function(name, result, &types);
	group_describe_param(function, first + CONTEXT_GROUP);
	for (int i = CONTEXT_X; i <= CONTEXT_LINEAR; i++)
		context_limit_id(function, i, ABI_GROUP_SIZE_MAX);
	/*
	 * Only the global ids are noundef. A kernel that never uses its local ids may run in groups
	 * that are wider than the range attribute allows, and the local ids are then poison.
	 */
	for (int i = CONTEXT_GLOBAL_X; i < CONTEXT_FIELDS; i++)
		ir_add_attribute(function, first + i + 1, "noundef", 0);
	return function;
}

LLVMValueRef context_param(LLVMValueRef function, enum context_field field)
{
	return LLVMGetParam(function, LLVMCountParams(function) - CONTEXT_FIELDS + field);
}

bool context_is_used(LLVMValueRef function, enum context_field field)
{
	return LLVMGetFirstUse(context_param(function, field));
}

LLVMValueRef context_get(enum context_field field)
{
	return context_param(ir_current_function(), field);
}

static LLVMValueRef load_field(LLVMValueRef group, size_t offset, LLVMTypeRef type)
{
	LLVMValueRef load = ir_load(type, ir_offset(group, ir_i64(offset)), sizeof(uint64_t));

	ir_set_metadata(load, "invariant.load", NULL, 0);
	return load;
}

LLVMValueRef group_integer(LLVMValueRef group, size_t field, unsigned int index)
{
	LLVMValueRef load = load_field(group, field + index * sizeof(uint64_t), ir.i64);
	LLVMValueRef sizes[] = { ir_i64(1), ir_i64(ABI_UNGROUPED_SIZE_MAX + 1) };

	if (field == GROUP_FIELD(local_size) || field == GROUP_FIELD(enqueued_local_size))
		ir_set_metadata(load, "range", sizes, ARRAY_SIZE(sizes));
	return load;
}

LLVMValueRef group_pointer(LLVMValueRef group, size_t field, LLVMTypeRef type)
{
	return ir_load(type, ir_offset(group, ir_i64(field)), sizeof(uint64_t));
}

LLVMValueRef context_pointer(size_t field, LLVMTypeRef type)
{
	return load_field(context_get(CONTEXT_GROUP), field, type);
}

LLVMValueRef group_first_global_id(LLVMValueRef group, unsigned int dimension)
{
	LLVMValueRef id = group_integer(group, GROUP_FIELD(group_id), dimension);
	LLVMValueRef size = group_integer(group, GROUP_FIELD(enqueued_local_size), dimension);
	LLVMValueRef offset = group_integer(group, GROUP_FIELD(global_offset), dimension);

	return LLVMBuildAdd(ir.builder, LLVMBuildMul(ir.builder, id, size, ""), offset, "");
}

LLVMValueRef context_global_id(unsigned int dimension)
{
	if (!dimension)
		return context_get(CONTEXT_GLOBAL_X);
	return LLVMBuildAdd(ir.builder,
			    group_first_global_id(context_get(CONTEXT_GROUP), dimension),
			    context_get(CONTEXT_X + dimension), "");
}

bool context_loads_field(LLVMValueRef value, size_t field, unsigned int dimension)
{
	size_t offset = field + dimension * sizeof(uint64_t);
	LLVMValueRef address;

	if (!LLVMIsALoadInst(value))
		return false;
	address = LLVMGetOperand(value, 0);
	/* LLVM removes an offset of 0. */
	if (LLVMIsAGetElementPtrInst(address) && LLVMGetOperand(address, 1) == ir_i64(offset))
		address = LLVMGetOperand(address, 0);
	else if (offset)
		return false;
	return address == context_param(ir_function_of(value), CONTEXT_GROUP);
}

bool context_is_group_id(LLVMValueRef value, unsigned int dimension)
{
	return context_loads_field(value, GROUP_FIELD(group_id), dimension);
}

bool context_is_local_memory(LLVMValueRef value)
{
	return context_loads_field(value, GROUP_FIELD(local_memory), 0);
}

static LLVMValueRef left_of(LLVMValueRef value, LLVMOpcode opcode)
{
	return value && LLVMGetInstructionOpcode(value) == opcode ? LLVMGetOperand(value, 0) : NULL;
}

bool context_is_global_id(LLVMValueRef value, unsigned int dimension)
{
	LLVMValueRef first = left_of(value, LLVMAdd), product = left_of(first, LLVMAdd);

	return left_of(product, LLVMMul) &&
	       context_loads_field(LLVMGetOperand(product, 0), GROUP_FIELD(group_id), dimension) &&
	       context_loads_field(LLVMGetOperand(product, 1), GROUP_FIELD(enqueued_local_size),
				   dimension) &&
	       context_loads_field(LLVMGetOperand(first, 1), GROUP_FIELD(global_offset),
				   dimension) &&
	       LLVMGetOperand(value, 1) ==
		       context_param(ir_function_of(value), CONTEXT_X + dimension);
}

static LLVMValueRef rebuild_function(LLVMValueRef old)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(old);
	const char *name = text_of("%s", ir_name(old));
	struct value_list params = ir_params(old);
	LLVMBasicBlockRef block;
	LLVMValueRef function;

	ir_rename(old, "");
	function = context_add_function(name, LLVMGetReturnType(type), ir_types_of(&params));
	LLVMSetLinkage(function, LLVMGetLinkage(old));
	ir_copy_attributes(function, old, LLVMAttributeFunctionIndex);
	ir_copy_attributes(function, old, LLVMAttributeReturnIndex);
	ir_remove_attribute(function, LLVMAttributeFunctionIndex, "memory");
	for (size_t i = 0; i < params.count; i++) {
		ir_copy_attributes(function, old, i + 1);
		LLVMReplaceAllUsesWith(params.items[i], LLVMGetParam(function, i));
	}
	while ((block = LLVMGetFirstBasicBlock(old))) {
		LLVMRemoveBasicBlockFromParent(block);
		LLVMAppendExistingBasicBlock(function, block);
	}
	LLVMReplaceAllUsesWith(old, function);
	LLVMDeleteFunction(old);
	return function;
}

static void rebuild_call(LLVMValueRef old)
{
	struct value_list args = ir_call_args(old);
	size_t count = args.count;
	LLVMValueRef call;

	ir_before(old);
	for (int i = 0; i < CONTEXT_FIELDS; i++)
		list_add(&args, context_get(i));
	call = ir_call_pointer(LLVMTypeOf(old), LLVMGetCalledValue(old), &args);
	for (size_t i = 0; i <= count; i++)
		ir_copy_attributes(call, old, i);
	ir_replace(old, call);
}

void context_add_params(const struct value_list *functions)
{
	struct map rebuilt = {};

	for (size_t i = 0; i < functions->count; i++) {
		functions->items[i] = rebuild_function(functions->items[i]);
		map_add(&rebuilt, functions->items[i]);
	}
	for (size_t i = 0; i < functions->count; i++) {
		struct value_list instructions = ir_instructions(functions->items[i]);

		for (size_t j = 0; j < instructions.count; j++) {
			LLVMValueRef call = instructions.items[j];

			if (ir_callee(call) && map_get(&rebuilt, ir_callee(call)))
				rebuild_call(call);
		}
	}
}
