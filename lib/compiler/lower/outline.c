// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each block at which a part can be entered has a number. A part's function takes one, runs until
 * it reaches another part, and returns the number of that entry, or 0 at the end. What is left of
 * the long function is a loop that calls the parts. It keeps two areas on its stack for them: one
 * with the private variables, and one with a slot for each value that passes between parts.
 */
#include "base/arch/cpu.h"
#include "debug/variables.h"
#include "support/llvm_extras.h"
#include "support/private.h"
#include "target/target.h"
#include "outline.h"
#include "partition.h"

#define FUNCTION_SIZE_MAX    2000
#define RECOMPUTED_STEPS_MAX 5

/* The parameters of a part's function. The long function's own follow them. */
enum {
	PARAM_ENTRY,
	PARAM_SLOTS,
	PARAM_VARIABLES,
	PARAMS
};

struct area {
	uint64_t size;
	unsigned int alignment;
	struct map offsets; /* from a value to a constant */
};

struct outlined {
	const struct part *part;
	LLVMValueRef function;
	LLVMValueRef start; /* the switch on PARAM_ENTRY */
	LLVMBasicBlockRef call; /* in the long function */
	const struct dominators *dominators; /* once the parts are connected */
};

DECLARE_LIST(outlined_list, struct outlined *);

struct outliner {
	LLVMValueRef function;
	LLVMValueRef dispatch; /* the switch from an entry's number to the call of its part */
	struct map owners; /* from a block to its struct outlined */
	size_t entry_count;
	struct map params; /* from any function's parameter to its index in a part's */
	struct area slots, variables;
};

static struct outlined *owner_of(const struct outliner *outliner, LLVMBasicBlockRef block)
{
	return map_get(&outliner->owners, block);
}

static LLVMBasicBlockRef add_block(struct outliner *outliner, struct outlined *owner)
{
	LLVMBasicBlockRef block = ir_add_block(owner->function);

	map_put(&outliner->owners, block, owner);
	ir_at_end(block);
	return block;
}

static LLVMValueRef offset_in(struct area *area, const void *key, LLVMTypeRef type,
			      unsigned int alignment)
{
	if (!map_get(&area->offsets, key)) {
		area->alignment = larger(area->alignment, alignment);
		area->size = align_up(area->size, alignment);
		map_put(&area->offsets, key, ir_i64(area->size));
		area->size += ir_size_of(type);
	}
	return map_get(&area->offsets, key);
}

/* Builds the address of the slot for @key, in a part's function. */
static LLVMValueRef slot_for(struct outliner *outliner, const void *key, LLVMTypeRef type)
{
	unsigned int alignment = smaller(ir_alignment_of(type), CACHE_LINE);
	LLVMValueRef offset = offset_in(&outliner->slots, key, type, alignment);

	return ir_offset(LLVMGetParam(ir_current_function(), PARAM_SLOTS), offset);
}

static void save(struct outliner *outliner, const void *key, LLVMValueRef value)
{
	LLVMTypeRef stored = ir_stored_type(LLVMTypeOf(value));

	if (stored != LLVMTypeOf(value))
		value = LLVMBuildSExt(ir.builder, value, stored, "");
	ir_store(value, slot_for(outliner, key, stored), 1);
}

static LLVMValueRef load_saved(LLVMValueRef address, LLVMTypeRef type)
{
	LLVMValueRef value = ir_load(ir_stored_type(type), address, 1);

	return LLVMTypeOf(value) == type ? value : LLVMBuildTrunc(ir.builder, value, type, "");
}

static LLVMValueRef restore(struct outliner *outliner, const void *key, LLVMTypeRef type)
{
	return load_saved(slot_for(outliner, key, ir_stored_type(type)), type);
}

static struct outlined *add_function(struct outliner *outliner, const struct part *part)
{
	struct outlined *outlined = allocate(1, sizeof(*outlined));
	struct type_list types = {};

	list_add(&types, ir.i32);
	list_add(&types, ir.pointer);
	list_add(&types, ir.pointer);
	for (unsigned int i = 0; i < LLVMCountParams(outliner->function); i++)
		list_add(&types, LLVMTypeOf(LLVMGetParam(outliner->function, i)));
	outlined->part = part;
	outlined->function =
		ir_add_function(debug_derived_name(ir_name(outliner->function), "part"), ir.i32,
				&types);
	LLVMSetLinkage(outlined->function, LLVMInternalLinkage);
	target_add_attributes(outlined->function);
	ir_add_function_attribute(outlined->function, "noinline");
	ir_add_attribute(outlined->function, PARAM_SLOTS + 1, "noalias", 0);
	for (uintptr_t i = PARAM_SLOTS; i < types.count; i++)
		map_put(&outliner->params, LLVMGetParam(outlined->function, i), (void *)i);
	add_block(outliner, outlined);
	outlined->start = LLVMBuildSwitch(ir.builder, LLVMGetParam(outlined->function, PARAM_ENTRY),
					  ir_add_block(outlined->function), 1);
	ir_at_end(LLVMGetSwitchDefaultDest(outlined->start));
	LLVMBuildUnreachable(ir.builder);
	for (size_t i = 0; i < part->blocks.count; i++) {
		LLVMRemoveBasicBlockFromParent(part->blocks.items[i]);
		LLVMAppendExistingBasicBlock(outlined->function, part->blocks.items[i]);
		map_put(&outliner->owners, part->blocks.items[i], outlined);
	}
	return outlined;
}

/* Makes edges from other parts to @block return its number. Maps their sources to new blocks. */
static struct map cut_edges(struct outliner *outliner, LLVMBasicBlockRef block, LLVMValueRef number)
{
	struct value_list branches = ir_users(LLVMBasicBlockAsValue(block));
	struct map exits = {};

	for (size_t i = 0; i < branches.count; i++) {
		LLVMBasicBlockRef from = LLVMGetInstructionParent(branches.items[i]);

		if (owner_of(outliner, from) == owner_of(outliner, block))
			continue;
		map_put(&exits, from, add_block(outliner, owner_of(outliner, from)));
		LLVMBuildRet(ir.builder, number);
		ir_redirect(branches.items[i], block, map_get(&exits, from));
	}
	return exits;
}

/*
 * Replaces the values that @phi got from other parts by one load, in @entry, from a slot in which
 * those parts save them.
 */
static void cut_phi(struct outliner *outliner, LLVMValueRef phi, const struct map *exits,
		    LLVMBasicBlockRef entry)
{
	const void *key = allocate(1, 1);
	LLVMValueRef new;

	ir_before(phi);
	new = LLVMBuildPhi(ir.builder, LLVMTypeOf(phi), "");
	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i), exit = map_get(exits, from);

		if (!exit) {
			ir_add_incoming(new, LLVMGetIncomingValue(phi, i), from);
			continue;
		}
		ir_before(LLVMGetBasicBlockTerminator(exit));
		save(outliner, key, LLVMGetIncomingValue(phi, i));
	}
	ir_before(LLVMGetBasicBlockTerminator(entry));
	ir_add_incoming(new, restore(outliner, key, LLVMTypeOf(phi)), entry);
	ir_replace(phi, new);
}

static void connect_block(struct outliner *outliner, LLVMBasicBlockRef block)
{
	struct outlined *owner = owner_of(outliner, block);
	LLVMValueRef number = ir_i32(outliner->entry_count + 1);
	struct map exits = cut_edges(outliner, block, number);
	LLVMValueRef phi = LLVMGetFirstInstruction(block), next;
	LLVMBasicBlockRef entry;

	/* The function's first block is the first that comes here, and so has number 1. */
	if (!exits.count && outliner->entry_count)
		return;
	outliner->entry_count++;
	entry = add_block(outliner, owner);
	LLVMBuildBr(ir.builder, block);
	LLVMAddCase(owner->start, number, entry);
	LLVMAddCase(outliner->dispatch, number, owner->call);
	for (; LLVMIsAPHINode(phi); phi = next) {
		next = LLVMGetNextInstruction(phi);
		cut_phi(outliner, phi, &exits, entry);
	}
}

static void replace_return(struct outliner *outliner, LLVMBasicBlockRef block)
{
	LLVMValueRef last = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block));

	if (!last)
		return;
	ir_before(last);
	if (LLVMGetNumOperands(last))
		save(outliner, outliner->function, LLVMGetOperand(last, 0));
	ir_replace(last, LLVMBuildRet(ir.builder, ir_i32(0)));
}

/*
 * A loop may leave a part and enter it again at another block. So a definition may no longer
 * dominate its uses even within one part.
 */
static bool is_available(const struct outliner *outliner, LLVMValueRef value,
			 LLVMBasicBlockRef block)
{
	LLVMBasicBlockRef defined_in = LLVMGetInstructionParent(value);
	const struct outlined *owner = owner_of(outliner, defined_in);

	return owner == owner_of(outliner, block) &&
	       dominators_include(owner->dominators, defined_in, block);
}

/*
 * Whether @value follows from the parameters in at most @steps. Computing it again keeps what LLVM
 * knows about it, such as the bits of an index or the object of an address.
 */
static bool is_cheap(LLVMValueRef value, unsigned int steps)
{
	unsigned int computed = 0;

	if (!LLVMIsAInstruction(value))
		return true;
	if (!steps || LLVMIsAFreezeInst(value) || LLVMIsACallInst(value) ||
	    !(ir_is_pure(value) || ir_metadata(value, "invariant.load")))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		computed += !!LLVMIsAInstruction(LLVMGetOperand(value, i));
		if (computed > 1 || !is_cheap(LLVMGetOperand(value, i), steps - 1))
			return false;
	}
	return true;
}

/*
 * Returns @value in a form that the instruction @place can use: a parameter of its part, a
 * recomputed copy, or a load from the value's slot.
 */
static LLVMValueRef reach(struct outliner *outliner, LLVMValueRef value, LLVMValueRef place)
{
	LLVMBasicBlockRef block = LLVMGetInstructionParent(place);
	LLVMValueRef function = LLVMGetBasicBlockParent(block), next;
	uintptr_t param = (uintptr_t)map_get(&outliner->params, value);

	if (param)
		return LLVMGetParam(function, param);
	if (LLVMIsAAllocaInst(value)) {
		ir_before(place);
		return ir_offset(LLVMGetParam(function, PARAM_VARIABLES),
				 offset_in(&outliner->variables, value, LLVMGetAllocatedType(value),
					   LLVMGetAlignment(value)));
	}
	if (!LLVMIsAInstruction(value) || is_available(outliner, value, block))
		return value;
	if (is_cheap(value, RECOMPUTED_STEPS_MAX)) {
		LLVMValueRef copy = LLVMInstructionClone(value);

		for (int i = 0; i < LLVMGetNumOperands(copy); i++)
			LLVMSetOperand(copy, i, reach(outliner, LLVMGetOperand(copy, i), place));
		ir_before(place);
		LLVMInsertIntoBuilder(ir.builder, copy);
		return copy;
	}
	if (!map_get(&outliner->slots.offsets, value)) {
		next = LLVMIsAPHINode(value) ?
			       ir_first_after_phis(LLVMGetInstructionParent(value)) :
			       LLVMGetNextInstruction(value);
		ir_before(next);
		save(outliner, value, value);
	}
	ir_before(place);
	return restore(outliner, value, LLVMTypeOf(value));
}

static void connect_phi(struct outliner *outliner, LLVMValueRef phi)
{
	struct map by_block = {};

	/* Two edges from one block must bring the very same value. */
	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);

		if (!map_get(&by_block, from))
			map_put(&by_block, from,
				reach(outliner, LLVMGetIncomingValue(phi, i),
				      LLVMGetBasicBlockTerminator(from)));
		LLVMSetOperand(phi, i, map_get(&by_block, from));
	}
}

/* A block loads each value once, before its first use. */
static void connect_operands(struct outliner *outliner, LLVMBasicBlockRef block)
{
	struct map reached = {};

	for (LLVMValueRef user = LLVMGetFirstInstruction(block); user;
	     user = LLVMGetNextInstruction(user)) {
		if (LLVMIsAPHINode(user)) {
			connect_phi(outliner, user);
			continue;
		}
		for (int i = 0; i < LLVMGetNumOperands(user); i++) {
			LLVMValueRef value = LLVMGetOperand(user, i);

			if (!map_get(&reached, value))
				map_put(&reached, value, reach(outliner, value, user));
			LLVMSetOperand(user, i, map_get(&reached, value));
		}
	}
}

static LLVMValueRef add_area(const struct area *area)
{
	LLVMValueRef variable = ir_variable(LLVMArrayType2(ir.i8, larger(area->size, 1)));

	LLVMSetAlignment(variable, larger(area->alignment, 1));
	return variable;
}

/* Starts the long function anew, as a loop whose switch has no cases yet. */
static void begin_dispatch(struct outliner *outliner, const struct outlined_list *parts)
{
	LLVMBasicBlockRef first = ir_add_block(outliner->function);
	LLVMBasicBlockRef loop = ir_add_block(outliner->function);
	LLVMValueRef number;

	ir_at_end(first);
	LLVMBuildBr(ir.builder, loop);
	ir_at_end(loop);
	number = LLVMBuildPhi(ir.builder, ir.i32, "");
	ir_add_incoming(number, ir_i32(1), first);
	outliner->dispatch =
		LLVMBuildSwitch(ir.builder, number, ir_add_block(outliner->function), parts->count);
	for (size_t i = 0; i < parts->count; i++)
		parts->items[i]->call = ir_add_block(outliner->function);
}

static void end_dispatch(const struct outliner *outliner, const struct outlined_list *parts)
{
	LLVMTypeRef result = ir_return_type(outliner->function);
	LLVMValueRef number = LLVMGetOperand(outliner->dispatch, 0), slots, offset;
	struct value_list args = {};

	ir_at_end(LLVMGetSwitchDefaultDest(outliner->dispatch));
	slots = add_area(&outliner->slots);
	offset = map_get(&outliner->slots.offsets, outliner->function);
	if (result == ir.none)
		LLVMBuildRetVoid(ir.builder);
	else if (offset)
		LLVMBuildRet(ir.builder, load_saved(ir_offset(slots, offset), result));
	else
		LLVMBuildUnreachable(ir.builder);
	list_add(&args, number);
	list_add(&args, slots);
	list_add(&args, add_area(&outliner->variables));
	for (unsigned int i = 0; i < LLVMCountParams(outliner->function); i++)
		list_add(&args, LLVMGetParam(outliner->function, i));
	for (size_t i = 0; i < parts->count; i++) {
		const struct outlined *outlined = parts->items[i];

		ir_at_end(outlined->call);
		ir_add_incoming(number, ir_call(outlined->function, &args), outlined->call);
		LLVMBuildBr(ir.builder, LLVMGetInstructionParent(outliner->dispatch));
	}
}

static void connect_parts(struct outliner *outliner, const struct outlined_list *parts)
{
	for (size_t i = 0; i < parts->count; i++) {
		const struct block_list *blocks = &parts->items[i]->part->blocks;

		for (size_t j = 0; j < blocks->count; j++) {
			replace_return(outliner, blocks->items[j]);
			connect_block(outliner, blocks->items[j]);
		}
	}
	for (size_t i = 0; i < parts->count; i++) {
		struct block_list all = ir_blocks(parts->items[i]->function);

		parts->items[i]->dominators = dominators_find(parts->items[i]->function);
		for (size_t j = 0; j < all.count; j++)
			connect_operands(outliner, all.items[j]);
	}
}

/* The address of a label would point into the wrong function. */
static bool has_label_address(LLVMValueRef function)
{
	struct value_list users = ir_users(function);

	for (size_t i = 0; i < users.count; i++)
		if (LLVMIsABlockAddress(users.items[i]))
			return true;
	return false;
}

void outline_if_long(LLVMValueRef function)
{
	struct outliner outliner = { function };
	struct outlined_list parts = {};
	struct part_list plan;
	struct value_list variables;

	if (!ir_is_longer(function, FUNCTION_SIZE_MAX) || has_label_address(function))
		return;
	/* Variables that are left now will stay in memory. */
	target_run_passes(function, "sroa,adce,unreachableblockelim");
	if (!ir_is_longer(function, FUNCTION_SIZE_MAX))
		return;
	private_remove_hints(function);
	variables_drop(function, NULL);
	variables = private_variables(function);
	for (uintptr_t i = 0; i < LLVMCountParams(function); i++)
		map_put(&outliner.params, LLVMGetParam(function, i), (void *)(PARAMS + i));
	plan = partition(function);
	for (size_t i = 0; i < plan.count; i++)
		list_add(&parts, add_function(&outliner, &plan.items[i]));
	begin_dispatch(&outliner, &parts);
	connect_parts(&outliner, &parts);
	end_dispatch(&outliner, &parts);
	for (size_t i = 0; i < variables.count; i++)
		LLVMInstructionEraseFromParent(variables.items[i]);
}
