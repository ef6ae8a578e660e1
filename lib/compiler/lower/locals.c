// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "check/check.h"
#include "debug/variables.h"
#include "support/context.h"
#include "support/kernel.h"
#include "locals.h"

struct local {
	LLVMValueRef variable;
	struct value_set users; /* and their callers */
	size_t kernel_count;
	uint64_t offset;
};

static struct value_list local_variables(void)
{
	struct value_list variables = ir_variables(), locals = {};

	for (size_t i = 0; i < variables.count; i++)
		if (ir_address_space(variables.items[i]) == SPACE_LOCAL)
			list_add(&locals, variables.items[i]);
	return locals;
}

void locals_add_users(struct value_set *set)
{
	struct value_list variables = local_variables();

	for (size_t i = 0; i < variables.count; i++)
		value_set_add_users(set, variables.items[i]);
}

static bool is_used_by(const struct local *local, const struct kernel *kernel)
{
	return value_set_has(&local->users, kernel->item);
}

/* Gives @local the first offset that is free in every kernel that uses it. */
static void place(struct local *local, const struct kernel_list *kernels)
{
	uint64_t alignment = larger(LLVMGetAlignment(local->variable), 1);
	uint64_t size = ir_size_of(LLVMGlobalGetValueType(local->variable));

	if (alignment > ABI_ALIGN)
		fail(STATUS_BUILD_ERROR, "local variable '%s' is aligned to more than %d bytes",
		     ir_source_name(local->variable), ABI_ALIGN);
	/* Align arrays to a cache line, so that a vector access does not straddle two. */
	if (size >= 64)
		alignment = larger(alignment, 64);

	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		if (is_used_by(local, kernel))
			local->offset =
				larger(local->offset, align_up(kernel->info.local_size, alignment));
	}
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		if (!is_used_by(local, kernel))
			continue;
		if (local->offset + size > ABI_LOCAL_SIZE_MAX)
			fail(STATUS_BUILD_ERROR,
			     "kernel '%s' needs at least %lu bytes of local memory; the limit is %d",
			     kernel->info.name, local->offset + size, ABI_LOCAL_SIZE_MAX);
		kernel->info.local_size = local->offset + size;
	}
}

static LLVMValueRef build_expression(LLVMValueRef constant, LLVMValueRef *operands, int count)
{
	LLVMOpcode opcode = LLVMGetConstOpcode(constant);

	if (opcode == LLVMGetElementPtr)
		return LLVMBuildGEP2(ir.builder, LLVMGetGEPSourceElementType(constant), operands[0],
				     operands + 1, count - 1, "");
	if (count == 1)
		return LLVMBuildCast(ir.builder, opcode, operands[0], LLVMTypeOf(constant), "");
	return LLVMBuildBinOp(ir.builder, opcode, operands[0], operands[1], "");
}

static LLVMValueRef build_aggregate(LLVMTypeRef type, LLVMValueRef *operands, int count)
{
	LLVMValueRef value = LLVMGetPoison(type);

	for (int i = 0; i < count; i++)
		if (ir_is_kind(type, LLVMVectorTypeKind))
			value = LLVMBuildInsertElement(ir.builder, value, operands[i], ir_i32(i),
						       "");
		else
			value = LLVMBuildInsertValue(ir.builder, value, operands[i], i, "");
	return value;
}

static LLVMValueRef plain_address_of(const struct local *local)
{
	LLVMValueRef memory =
		context_pointer(GROUP_FIELD(local_memory), LLVMTypeOf(local->variable));

	return ir_offset(memory, ir_i64(local->offset));
}

static LLVMValueRef address_of(const struct local *local)
{
	return check_keep_local(local->variable, plain_address_of(local), local->offset);
}

static void declare_for_debugger(const struct local *local)
{
	for (size_t i = 0; i < local->users.list.count; i++) {
		ir_at_start(local->users.list.items[i]);
		variables_add_local(local->variable, plain_address_of(local));
	}
}

/* Returns @value, or instructions in its place if it is a constant with a local variable in it. */
static LLVMValueRef without_locals(const struct map *locals, LLVMValueRef value)
{
	const struct local *local = map_get(locals, value);
	LLVMValueRef *operands;
	bool changed = false;
	int count;

	if (local)
		return address_of(local);
	if (!LLVMIsAConstant(value) || LLVMIsAGlobalValue(value) || !LLVMGetNumOperands(value))
		return value;

	count = LLVMGetNumOperands(value);
	operands = allocate(count, sizeof(LLVMValueRef));
	for (int i = 0; i < count; i++) {
		operands[i] = without_locals(locals, LLVMGetOperand(value, i));
		changed |= operands[i] != LLVMGetOperand(value, i);
	}
	if (!changed)
		return value;
	if (LLVMIsAConstantExpr(value))
		return build_expression(value, operands, count);
	return build_aggregate(LLVMTypeOf(value), operands, count);
}

static void rewrite_function(const struct map *locals, LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);
	struct map rewritten = {};

	ir_at_start(function);
	for (size_t i = 0; i < instructions.count; i++) {
		for (int j = 0; j < LLVMGetNumOperands(instructions.items[i]); j++) {
			LLVMValueRef operand = LLVMGetOperand(instructions.items[i], j);

			if (!LLVMIsAConstant(operand))
				continue;
			if (!map_get(&rewritten, operand))
				map_put(&rewritten, operand, without_locals(locals, operand));
			LLVMSetOperand(instructions.items[i], j, map_get(&rewritten, operand));
		}
	}
}

void locals_lower(const struct kernel_list *kernels)
{
	struct value_list variables = local_variables();
	struct local *all = allocate(variables.count, sizeof(*all));
	struct value_set users = {};
	struct map locals = {};

	for (size_t i = 0; i < variables.count; i++) {
		all[i].variable = variables.items[i];
		value_set_add_users(&all[i].users, all[i].variable);
		value_set_add_callers(&all[i].users);
		for (size_t j = 0; j < kernels->count; j++)
			all[i].kernel_count += is_used_by(&all[i], kernels->items[j]);
		map_put(&locals, all[i].variable, &all[i]);
	}

	/*
	 * A variable has the same offset in every kernel that uses it, so those that several
	 * kernels use are placed first.
	 */
	for (size_t i = 0; i < variables.count; i++)
		if (all[i].kernel_count > 1)
			place(&all[i], kernels);
	for (size_t i = 0; i < variables.count; i++)
		if (all[i].kernel_count == 1)
			place(&all[i], kernels);

	for (size_t i = 0; i < variables.count && debug_is_on(); i++)
		declare_for_debugger(&all[i]);
	locals_add_users(&users);
	for (size_t i = 0; i < users.list.count; i++)
		rewrite_function(&locals, users.list.items[i]);
}
