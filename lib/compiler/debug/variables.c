// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "support/context.h"
#include "variables.h"

/*
 * Unoptimized code can describe only addresses at a fixed place in the frame, so a computed address
 * is stored in a stack slot, and described through that.
 */
void variable_declare(struct variable_record record)
{
	LLVMValueRef pointer = ir_variable(LLVMTypeOf(record.value));

	LLVMBuildStore(ir.builder, record.value, pointer);
	record.value = pointer;
	record.expression = expression_through_pointer(record.expression);
	record_add(ir.builder, record);
}

void variables_add_ids(LLVMValueRef function)
{
	static const char *const names[] = { "__global_id", "__local_id", "__group_id" };
	LLVMMetadataRef subprogram = debug_root_of(function);
	LLVMValueRef group, arrays[ARRAY_SIZE(names)];

	if (!subprogram)
		return;
	/* Without one, gdb steps into a function before its variables have their values. */
	LLVMAddTargetDependentFunctionAttr(function, "frame-pointer", "all");
	ir_at_start(function);
	group = context_get(CONTEXT_GROUP);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct variable_record record = { ir_variable(LLVMArrayType2(ir.i64, 3)) };

		record_for_ids(&record, subprogram, names[i]);
		record_add(ir.builder, record);
		arrays[i] = record.value;
	}
	for (unsigned int dim = 0; dim < 3; dim++) {
		LLVMValueRef local = context_get(CONTEXT_X + dim);
		LLVMValueRef ids[] = { context_global_id(dim), local,
				       group_integer(group, GROUP_FIELD(group_id), dim) };

		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			ir_store(ids[i], ir_offset(arrays[i], ir_i64(dim * sizeof(uint64_t))),
				 sizeof(uint64_t));
	}
}

void variables_add_local(LLVMValueRef variable, LLVMValueRef address)
{
	struct variable_record record = { address };

	if (record_from_global(&record, variable, debug_root_of(ir_current_function())))
		variable_declare(record);
}

void variables_keep_arguments(LLVMValueRef function, size_t count)
{
	struct value_list instructions =
		debug_is_on() && function ? ir_instructions(function) : (struct value_list){};

	for (size_t i = 0; i < instructions.count; i++) {
		if (!LLVMIsAReturnInst(instructions.items[i]))
			continue;
		ir_before(instructions.items[i]);
		for (size_t j = 0; j < count; j++)
			ir_call(ir_intrinsic("llvm.fake.use", NULL, 0),
				VALUES(LLVMGetParam(function, j)));
	}
}

static bool list_record(struct variable_record record, void *data)
{
	struct record_list *records = data;

	list_add(records, record);
	return true;
}

/* A function that is inlined twice has two of each variable, and a structure may be in pieces. */
static LLVMMetadataRef identity_of(const struct variable_record *record)
{
	LLVMMetadataRef parts[] = { record->variable, LLVMDILocationGetInlinedAt(record->location),
				    record->expression };

	return LLVMMDNodeInContext2(ir.context, parts, ARRAY_SIZE(parts));
}

struct record_list variables_invariant(LLVMValueRef function)
{
	struct value_list instructions =
		debug_is_on() ? ir_instructions(function) : (struct value_list){};
	struct record_list records = {}, invariant = {};
	struct map seen = {}, changing = {};

	for (size_t i = 0; i < instructions.count; i++)
		records_visit(instructions.items[i], list_record, &records);
	for (size_t i = 0; i < records.count; i++) {
		const struct variable_record *record = &records.items[i];

		if (!record->is_address &&
		    (!record->is_direct || !map_add(&seen, identity_of(record))))
			map_add(&changing, record->variable);
	}
	for (size_t i = 0; i < records.count; i++)
		if (!map_get(&changing, records.items[i].variable))
			list_add(&invariant, records.items[i]);
	return invariant;
}

/* @homes maps each variable's identity to its place in memory. */
static bool store_variable(struct variable_record record, void *homes)
{
	LLVMValueRef home = map_get(homes, identity_of(&record)), value = record.value;

	if (record.is_address)
		return true;
	if (!value || !record.is_direct || !LLVMTypeIsSized(LLVMTypeOf(value)) ||
	    ir_is_kind(LLVMTypeOf(value), LLVMTargetExtTypeKind))
		return false;
	if (!home) {
		home = ir_variable(LLVMTypeOf(value));
		map_put(homes, identity_of(&record), home);
		record.value = home;
		record.is_address = true;
		record_add(ir.builder, record);
	}
	if (ir_size_of(LLVMTypeOf(value)) <= ir_size_of(LLVMGetAllocatedType(home)))
		ir_store(value, home, 1);
	return false;
}

void variables_return_to_memory(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);
	struct map homes = {};

	for (size_t i = 0; i < instructions.count; i++) {
		ir_before(instructions.items[i]);
		ir_clear_location();
		records_visit(instructions.items[i], store_variable, &homes);
	}
}

static bool is_from_entry(LLVMValueRef value, LLVMValueRef function)
{
	return LLVMIsAArgument(value) ||
	       (LLVMIsAInstruction(value) &&
		LLVMGetInstructionParent(value) == LLVMGetEntryBasicBlock(function));
}

static bool is_unpinned(struct variable_record record, void *pinned)
{
	return record.is_address || !map_get(pinned, identity_of(&record));
}

void variables_pin_invariants(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);
	struct record_list records = {};
	struct map firsts = {}, changing = {}, pinned = {};

	for (size_t i = 0; i < instructions.count; i++)
		records_visit(instructions.items[i], list_record, &records);
	for (size_t i = 0; i < records.count; i++) {
		const struct variable_record *record = &records.items[i];
		const struct variable_record *first = map_get(&firsts, record->variable) ?: record;

		map_put(&firsts, record->variable, first);
		if (record->is_address || !record->value || record->value != first->value ||
		    identity_of(record) != identity_of(first) || !record->is_direct ||
		    !is_from_entry(record->value, function))
			map_add(&changing, record->variable);
	}
	ir_before(LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(function)));
	ir_clear_location();
	for (size_t i = 0; i < records.count; i++) {
		struct variable_record *record = &records.items[i];

		if (map_get(&firsts, record->variable) == record &&
		    !map_get(&changing, record->variable))
			store_variable(*record, &pinned);
	}
	for (size_t i = 0; i < instructions.count; i++)
		records_visit(instructions.items[i], is_unpinned, &pinned);
}

static bool is_elsewhere(struct variable_record record, void *address)
{
	return address && record.value != address;
}

void variables_drop(LLVMValueRef function, LLVMValueRef address)
{
	struct value_list instructions =
		debug_is_on() ? ir_instructions(function) : (struct value_list){};

	for (size_t i = 0; i < instructions.count; i++)
		records_visit(instructions.items[i], is_elsewhere, address);
}
