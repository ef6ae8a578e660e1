// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Puts marks, which are calls that monitor.c later lowers, on the program's own atomics, fences,
 * group functions, divisions and array indices.
 */
#include <stdlib.h>
#include <string.h>

#include "monitor.h"

#define HASH_FACTOR 0x9e3779b97f4a7c15UL

/* The operands of a mark. */
enum {
	MARK_OP,
	MARK_FLAGS,
	MARK_NAME,
	MARK_FIRST_OPERAND,
};

LLVMValueRef mark_as_word(LLVMValueRef value)
{
	if (!value)
		return ir_i64(0);
	if (ir_is_pointer(value))
		return LLVMBuildPtrToInt(ir.builder, value, ir.i64, "");
	return LLVMBuildIntCast2(ir.builder, value, ir.i64, false, "");
}

static void mark(struct action action)
{
	struct value_list args = {};

	list_add(&args, ir_i64(action.op));
	list_add(&args, ir_i64(action.flags));
	list_add(&args, mark_as_word(action.name));
	for (int i = 0; i < MONITOR_OPERANDS; i++)
		list_add(&args, mark_as_word(action.operands[i]));
	ir_add_function_attribute(ir_callee(call_declared(MONITOR_MARK_NAME, ir.none, &args)),
				  "convergent");
}

static void mark_op(enum monitor_op op, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
	mark((struct action){ op, { a, b, c } });
}

struct action mark_read(LLVMValueRef mark)
{
	struct action action = {
		.op = LLVMConstIntGetZExtValue(LLVMGetOperand(mark, MARK_OP)),
		.flags = LLVMConstIntGetZExtValue(LLVMGetOperand(mark, MARK_FLAGS)),
		.name = LLVMGetOperand(mark, MARK_NAME),
	};

	for (int i = 0; i < MONITOR_OPERANDS; i++)
		action.operands[i] = LLVMGetOperand(mark, MARK_FIRST_OPERAND + i);
	if (action.op == MONITOR_OP_AFTER_ATOMIC)
		action.size = LLVMConstIntGetZExtValue(action.operands[2]);
	if (action.op == MONITOR_OP_INDEX || action.op == MONITOR_OP_COORDINATE)
		action.need = LLVMBuildICmp(ir.builder, LLVMIntUGE, action.operands[0],
					    action.operands[1], "");
	if (action.op == MONITOR_OP_DIVIDE)
		action.need = LLVMBuildIsNull(ir.builder, action.operands[0], "");
	return action;
}

struct atomic {
	LLVMValueRef address;
	LLVMTypeRef type;
	LLVMValueRef order;
	LLVMValueRef scope;
	LLVMValueRef wrote;
	bool reads;
};

#define BYTE_OF(field, value)                         \
	LLVMBuildShl(ir.builder, mark_as_word(value), \
		     ir_i64(8 * offsetof(union monitor_atomic, field)), "")

static void mark_atomic(struct atomic atomic)
{
	LLVMValueRef bits = BYTE_OF(order, atomic.order);

	bits = LLVMBuildOr(ir.builder, bits, BYTE_OF(scope, atomic.scope), "");
	bits = LLVMBuildOr(ir.builder, bits, BYTE_OF(reads, ir_i64(atomic.reads)), "");
	bits = LLVMBuildOr(ir.builder, bits, BYTE_OF(wrote, atomic.wrote), "");
	mark_op(MONITOR_OP_AFTER_ATOMIC, atomic.address, bits, ir_i64(ir_size_of(atomic.type)));
}

static bool is_legacy_atomic(const char *operation)
{
	static const char *const newer[] = {
		"load", "store", "exchange", "fetch", "compare", "flag"
	};

	for (size_t i = 0; i < ARRAY_SIZE(newer); i++)
		if (starts_with(operation, newer[i]))
			return false;
	return true;
}

/* @operation is the builtin's name, less "atomic_" or "atom_". */
static void mark_atomic_call(LLVMValueRef call, const char *operation)
{
	bool has_scope = strstr(ir_name(ir_callee(call)), "12memory_scope");
	bool compares = starts_with(operation, "compare");
	unsigned int count = LLVMGetNumArgOperands(call);
	struct atomic atomic = {
		.address = LLVMGetOperand(call, 0),
		.type = LLVMTypeOf(call),
		.order = ir_i64(is_legacy_atomic(operation) ? MONITOR_RELAXED : MONITOR_SEQ_CST),
		.scope = has_scope ? LLVMGetOperand(call, count - 1) : ir_i64(MONITOR_SCOPE_DEVICE),
		.wrote = compares ? call : ir_i64(!starts_with(operation, "load")),
		.reads = LLVMTypeOf(call) != ir.none,
	};

	ir_after(call);
	if (strstr(operation, "_explicit"))
		atomic.order = LLVMGetOperand(call, count - has_scope - 1 - compares);
	if (starts_with(operation, "flag"))
		atomic.type = ir.i32;
	else if (compares || !atomic.reads)
		atomic.type = LLVMTypeOf(LLVMGetOperand(call, 1 + compares));
	else if (!strcmp(operation, "cmpxchg"))
		atomic.wrote =
			LLVMBuildICmp(ir.builder, LLVMIntEQ, call, LLVMGetOperand(call, 1), "");
	mark_atomic(atomic);
}

static enum monitor_order order_of(LLVMAtomicOrdering ordering)
{
	switch (ordering) {
	case LLVMAtomicOrderingUnordered:
	case LLVMAtomicOrderingMonotonic:
		return MONITOR_RELAXED;
	case LLVMAtomicOrderingAcquire:
		return MONITOR_ACQUIRE;
	case LLVMAtomicOrderingRelease:
		return MONITOR_RELEASE;
	default:
		return MONITOR_ACQ_REL;
	}
}

LLVMValueRef mark_integer_metadata(LLVMValueRef instruction, const char *name)
{
	LLVMValueRef node = ir_metadata(instruction, name), value = NULL;

	if (node && LLVMGetMDNodeNumOperands(node) == 1)
		LLVMGetMDNodeOperands(node, &value);
	return value ? LLVMIsAConstantInt(value) : NULL;
}

static void mark_atomic_instruction(LLVMValueRef instruction)
{
	bool compares = LLVMIsAAtomicCmpXchgInst(instruction);
	bool is_load = LLVMIsALoadInst(instruction), is_store = LLVMIsAStoreInst(instruction);
	LLVMValueRef scope = mark_integer_metadata(instruction, CHECK_SCOPE_METADATA);
	struct atomic atomic = {
		.address = ir_address(instruction),
		.type = LLVMTypeOf(is_load ? instruction : LLVMGetOperand(instruction, !is_store)),
		.order = ir_i64(order_of(compares ? LLVMGetCmpXchgSuccessOrdering(instruction) :
						    LLVMGetOrdering(instruction))),
		.scope = scope ?: ir_i64(MONITOR_SCOPE_DEVICE),
		.wrote = ir_i64(!is_load),
		.reads = !is_store,
	};

	ir_after(instruction);
	if (ir_metadata(instruction, CHECK_ALL_DEVICES_METADATA))
		atomic.scope = ir_i64(MONITOR_SCOPE_ALL_DEVICES);
	if (ir_metadata(instruction, CHECK_ANY_ORDER_METADATA))
		atomic.order = ir_i64(MONITOR_ACQ_REL);
	if (compares)
		atomic.wrote = LLVMBuildExtractValue(ir.builder, instruction, 1, "");
	mark_atomic(atomic);
}

/* Programs for OpenCL 1.2 have no other fence to order accesses between groups with. */
static void mark_legacy_fence(LLVMValueRef flags)
{
	mark_op(MONITOR_OP_FENCE, flags, ir_i64(MONITOR_ACQ_REL), ir_i64(MONITOR_SCOPE_DEVICE));
}

/* Of the call's integers and pointers, from the argument @first on. */
static LLVMValueRef hash_of_arguments(LLVMValueRef call, unsigned int first)
{
	LLVMValueRef hash = ir_i64(0);

	for (unsigned int i = first; i < LLVMGetNumArgOperands(call); i++) {
		LLVMValueRef argument = LLVMGetOperand(call, i);

		if (!ir_is_kind(LLVMTypeOf(argument), LLVMIntegerTypeKind) &&
		    !ir_is_pointer(argument))
			continue;
		hash = LLVMBuildMul(ir.builder, hash, ir_i64(HASH_FACTOR), "");
		hash = LLVMBuildAdd(ir.builder, hash, mark_as_word(argument), "");
	}
	return hash;
}

static void mark_around(LLVMValueRef call, const char *name, struct action before,
			enum monitor_op after)
{
	before.name = constant_text(name);
	mark(before);
	ir_after(call);
	mark((struct action){ after, .flags = before.flags });
}

/* clang marks each call of a builtin as convergent, and our SPIR-V reader does not. */
static bool is_from_spirv(LLVMValueRef call)
{
	return !LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex,
					     ir_attribute_kind("convergent"));
}

/* Whether all of the group or sub-group must call it. @function follows "group_" in its name. */
static bool is_collective(const char *function)
{
	return !strcmp(function, "barrier") || !strcmp(function, "broadcast") ||
	       !strcmp(function, "all") || !strcmp(function, "any") ||
	       starts_with(function, "reduce_") || starts_with(function, "scan_");
}

/*
 * Few drivers can exchange values between work-items without ordering memory too, so each
 * collective counts as a barrier for both local and global memory.
 */
static void mark_group_function(LLVMValueRef call, const char *name, const char *function)
{
	bool of_sub_group = starts_with(name, "sub_");
	struct action arrival = {
		MONITOR_OP_ARRIVE,
		{ ir_i64(MONITOR_FENCE_BOTH),
		  ir_i64(of_sub_group ? MONITOR_SCOPE_SUB_GROUP : MONITOR_SCOPE_GROUP) },
		of_sub_group ? MONITOR_SITE_SUB_GROUP : 0,
	};

	if (!is_collective(function))
		return;
	if (!strcmp(function, "broadcast")) {
		arrival.operands[2] = hash_of_arguments(call, 1);
	} else if (!strcmp(function, "barrier")) {
		/*
		 * From SPIR-V, a barrier without flags is one whose flags are unknown, or a wait.
		 */
		if (is_from_spirv(call) && LLVMIsNull(LLVMGetOperand(call, 0)))
			arrival.flags |= of_sub_group ? 0 : MONITOR_SITE_WAITS;
		else
			arrival.operands[0] = LLVMGetOperand(call, 0);
		if (LLVMGetNumArgOperands(call) > 1)
			arrival.operands[1] = LLVMGetOperand(call, 1);
	}
	mark_around(call, name, arrival, MONITOR_OP_LEAVE);
}

/* Returns NULL unless @call is of a builtin. */
static const char *builtin_name(LLVMValueRef call)
{
	unsigned long length;
	char *name;

	if (!ir_calls(call, "_Z") || !LLVMIsDeclaration(ir_callee(call)) ||
	    !LLVMGetNumArgOperands(call))
		return NULL;
	length = strtoul(ir_name(ir_callee(call)) + strlen("_Z"), &name, 10);
	return text_of("%.*s", (int)length, name);
}

static void mark_builtin(LLVMValueRef call, const char *name)
{
	LLVMValueRef first = LLVMGetOperand(call, 0);

	if (!strcmp(name, "atomic_work_item_fence") && LLVMGetNumArgOperands(call) == 3)
		mark_op(MONITOR_OP_FENCE, first, LLVMGetOperand(call, 1), LLVMGetOperand(call, 2));
	else if (strstr(name, "mem_fence"))
		mark_legacy_fence(first);
	else if ((starts_with(name, "atomic_") || starts_with(name, "atom_")) &&
		 strcmp(name, "atomic_init") != 0)
		mark_atomic_call(call, strchr(name, '_') + 1);
	else if (!strcmp(name, "barrier"))
		mark_group_function(call, name, name);
	else if (starts_with(name, "work_group_") || starts_with(name, "sub_group_"))
		mark_group_function(call, name, strstr(name, "group_") + strlen("group_"));
	else if (starts_with(name, "async_work_group_"))
		mark_around(call, name,
			    (struct action){ MONITOR_OP_BEGIN_ASYNC,
					     { [2] = hash_of_arguments(call, 0) } },
			    MONITOR_OP_END_ASYNC);
	else if (!strcmp(name, "wait_group_events"))
		mark_around(call, name,
			    (struct action){ MONITOR_OP_ARRIVE,
					     { ir_i64(MONITOR_FENCE_BOTH),
					       ir_i64(MONITOR_SCOPE_GROUP), first },
					     MONITOR_SITE_WAITS },
			    MONITOR_OP_LEAVE);
}

/*
 * Only scalar divisions are marked. With vectors, ?: evaluates both sides, so a division by zero
 * there may well go unused.
 */
static void mark_division(LLVMValueRef division)
{
	LLVMValueRef divisor = LLVMGetOperand(division, 1);

	if (ir_is_kind(LLVMTypeOf(divisor), LLVMIntegerTypeKind) &&
	    LLVMGetIntTypeWidth(LLVMTypeOf(divisor)) <= 64 &&
	    (!LLVMIsAConstant(divisor) || LLVMIsNull(divisor)))
		mark((struct action){ MONITOR_OP_DIVIDE, { divisor } });
}

/*
 * Whether the member is an array with a known end. A last member of length 0 or 1 is taken for a
 * flexible array.
 */
static bool is_bounded_member(LLVMTypeRef structure, unsigned int index)
{
	LLVMTypeRef member = LLVMStructGetTypeAtIndex(structure, index);

	return ir_is_kind(member, LLVMArrayTypeKind) &&
	       (LLVMGetArrayLength2(member) > 1 ||
		index + 1 < LLVMCountStructElementTypes(structure));
}

/* What a chain of offsets has selected so far. */
struct selection {
	LLVMTypeRef type;
	bool is_member; /* it is an array in a structure */
};

/* Marks each index into an array member on the way to @pointer, which is about to be used. */
static struct selection mark_indices(LLVMValueRef pointer)
{
	struct selection base, at;

	if (!LLVMIsAGetElementPtrInst(pointer) || LLVMGetNumOperands(pointer) < 2)
		return (struct selection){};
	base = mark_indices(LLVMGetOperand(pointer, 0));
	at.type = LLVMGetGEPSourceElementType(pointer);
	at.is_member =
		base.is_member && base.type == at.type && LLVMIsNull(LLVMGetOperand(pointer, 1));
	for (int i = 2; i < LLVMGetNumOperands(pointer); i++) {
		LLVMValueRef index = LLVMGetOperand(pointer, i);

		if (ir_is_kind(at.type, LLVMStructTypeKind)) {
			unsigned int member = LLVMConstIntGetZExtValue(index);

			at = (struct selection){ LLVMStructGetTypeAtIndex(at.type, member),
						 is_bounded_member(at.type, member) };
			continue;
		}
		if (at.is_member &&
		    (!LLVMIsAConstantInt(index) ||
		     LLVMConstIntGetZExtValue(index) >= LLVMGetArrayLength2(at.type)))
			mark((struct action){
				MONITOR_OP_INDEX,
				{ LLVMBuildIntCast2(ir.builder, index, ir.i64, true, ""),
				  ir_i64(LLVMGetArrayLength2(at.type)) } });
		at = (struct selection){ LLVMGetElementType(at.type) };
	}
	return at;
}

void mark_coordinate(LLVMValueRef call)
{
	ir_before(call);
	mark_op(MONITOR_OP_COORDINATE,
		LLVMBuildSExt(ir.builder, LLVMGetOperand(call, 0), ir.i64, ""),
		LLVMGetOperand(call, 1), NULL);
}

void mark_instruction(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	if (opcode == LLVMPHI)
		return;
	ir_before(instruction);
	if (ir_address(instruction))
		mark_indices(ir_address(instruction));
	if (ir_address(instruction) && LLVMIsAtomic(instruction))
		mark_atomic_instruction(instruction);
	else if (opcode == LLVMFence)
		mark_legacy_fence(ir_i64(MONITOR_FENCE_BOTH));
	else if (ir_is_integer_division(instruction))
		mark_division(instruction);
	else if (builtin_name(instruction))
		mark_builtin(instruction, builtin_name(instruction));
}
