// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "shadow.h"
#include "support/calls.h"

LLVMTypeRef shadow_type(LLVMTypeRef type)
{
	LLVMTypeRef element = ir_element(type);

	switch (LLVMGetTypeKind(element)) {
	case LLVMIntegerTypeKind:
		return type;
	case LLVMPointerTypeKind:
	case LLVMHalfTypeKind:
	case LLVMFloatTypeKind:
	case LLVMDoubleTypeKind:
		return ir_with_element(type, ir_integer_type(8 * ir_size_of(element)));
	default:
		return NULL;
	}
}

void shadow_set(struct shadows *shadows, LLVMValueRef value, struct shadow shadow)
{
	struct shadow *kept = allocate(1, sizeof(*kept));

	*kept = shadow;
	map_put(&shadows->by_value, value, kept);
}

struct shadow shadow_of(const struct shadows *shadows, LLVMValueRef value)
{
	const struct shadow *shadow = map_get(&shadows->by_value, value);

	if (shadow)
		return *shadow;
	return (struct shadow){ LLVMConstNull(shadow_type(LLVMTypeOf(value)) ?: ir.i1), ir_i64(0) };
}

static LLVMValueRef is_set(LLVMValueRef bits)
{
	return LLVMBuildIsNotNull(ir.builder, bits, "");
}

static LLVMValueRef either(LLVMValueRef a, LLVMValueRef b)
{
	if (LLVMIsNull(a) || LLVMIsNull(b))
		return LLVMIsNull(a) ? b : a;
	return LLVMBuildOr(ir.builder, a, b, "");
}

static LLVMValueRef both(LLVMValueRef a, LLVMValueRef b)
{
	if (LLVMIsNull(a) || LLVMIsNull(b))
		return LLVMIsNull(a) ? a : b;
	return LLVMBuildAnd(ir.builder, a, b, "");
}

static LLVMValueRef inverse(LLVMValueRef bits)
{
	return LLVMBuildNot(ir.builder, bits, "");
}

LLVMValueRef shadow_any(LLVMValueRef bits)
{
	LLVMValueRef set = is_set(bits);

	if (LLVMIsNull(set))
		return LLVMConstNull(ir.i1);
	return LLVMTypeOf(set) == ir.i1 ?
		       set :
		       ir_call_intrinsic("llvm.vector.reduce.or", LLVMTypeOf(set), set, NULL);
}

/*
 * Sets all bits of each element in which @bits has any set. If @bits and @type differ in their
 * number of elements, any set bit sets the whole result.
 */
static LLVMValueRef smeared(LLVMValueRef bits, LLVMTypeRef type)
{
	if (LLVMIsNull(bits))
		return LLVMConstNull(type);
	if (ir_with_element(LLVMTypeOf(bits), ir.i1) == ir_with_element(type, ir.i1))
		return LLVMBuildSExtOrBitCast(ir.builder, is_set(bits), type, "");
	return LLVMBuildSelect(ir.builder, shadow_any(bits), LLVMConstAllOnes(type),
			       LLVMConstNull(type), "");
}

/* An instruction, with the shadows of its first operands. */
struct step {
	LLVMValueRef instruction;
	LLVMTypeRef type; /* of its shadow */
	LLVMValueRef bits[3];
};

/* The program's value may be poison in LLVM's sense, which must not spread to a shadow. */
static LLVMValueRef operand(const struct step *step, unsigned int index)
{
	return LLVMBuildFreeze(ir.builder, LLVMGetOperand(step->instruction, index), "");
}

/*
 * The shadow of an AND, or with @ones of an OR. An initialized 0, or 1, in either operand makes
 * that bit of the result initialized.
 */
static LLVMValueRef after_mask(const struct step *step, bool ones)
{
	LLVMValueRef open[2];

	for (int i = 0; i < 2; i++)
		open[i] =
			either(ones ? inverse(operand(step, i)) : operand(step, i), step->bits[i]);
	return both(either(step->bits[0], step->bits[1]), both(open[0], open[1]));
}

/* An uninitialized bit spreads through the carries to all higher bits, but not to lower ones. */
static LLVMValueRef after_sum(const struct step *step)
{
	LLVMValueRef bits = either(step->bits[0], step->bits[1]);

	return either(bits, LLVMBuildNeg(ir.builder, bits, ""));
}

/*
 * A product with an initialized zero is initialized. Branch-free code uses that to discard a value.
 */
static LLVMValueRef after_product(const struct step *step)
{
	LLVMValueRef bits = after_sum(step);

	for (int i = 0; i < 2; i++)
		bits = both(bits, smeared(either(operand(step, i), step->bits[i]), step->type));
	return bits;
}

static LLVMValueRef after_shift(const struct step *step, LLVMOpcode opcode)
{
	LLVMValueRef bits = LLVMBuildBinOp(ir.builder, opcode, step->bits[0], operand(step, 1), "");

	return either(LLVMBuildFreeze(ir.builder, bits, ""), smeared(step->bits[1], step->type));
}

/* Two integers are known to differ if they do in an initialized bit. */
static LLVMValueRef after_comparison(const struct step *step)
{
	LLVMIntPredicate predicate = LLVMGetICmpPredicate(step->instruction);
	LLVMValueRef bits = either(step->bits[0], step->bits[1]), differing;

	if ((predicate != LLVMIntEQ && predicate != LLVMIntNE) ||
	    LLVMTypeOf(LLVMGetOperand(step->instruction, 0)) != LLVMTypeOf(bits))
		return is_set(bits);
	differing = LLVMBuildXor(ir.builder, operand(step, 0), operand(step, 1), "");
	return both(is_set(bits), inverse(is_set(both(differing, inverse(bits)))));
}

static LLVMValueRef after_shuffle(const struct step *step)
{
	unsigned int count = LLVMGetNumMaskElements(step->instruction);
	LLVMValueRef *indices = allocate(2 * (size_t)count, sizeof(LLVMValueRef));
	LLVMValueRef *is_chosen = indices + count, bits;

	for (unsigned int i = 0; i < count; i++) {
		int index = LLVMGetMaskValue(step->instruction, i);

		indices[i] = ir_i32(MAX(index, 0));
		is_chosen[i] = ir_int(ir_element(step->type), index < 0 ? 0 : -1);
	}
	bits = LLVMBuildShuffleVector(ir.builder, step->bits[0], step->bits[1],
				      LLVMConstVector(indices, count), "");
	return both(bits, LLVMConstVector(is_chosen, count));
}

/* Returns NULL for an instruction that has no rule of its own. */
static LLVMValueRef bits_after(const struct step *step)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(step->instruction);
	const LLVMValueRef *bits = step->bits;

	switch (opcode) {
	case LLVMAnd:
	case LLVMOr:
		return after_mask(step, opcode == LLVMOr);
	case LLVMXor:
		return either(bits[0], bits[1]);
	case LLVMAdd:
	case LLVMSub:
		return after_sum(step);
	case LLVMMul:
		return after_product(step);
	case LLVMShl:
	case LLVMLShr:
	case LLVMAShr:
		return after_shift(step, opcode);
	case LLVMICmp:
		return after_comparison(step);
	case LLVMSelect:
		return either(LLVMBuildSelect(ir.builder, operand(step, 0), bits[1], bits[2], ""),
			      smeared(bits[0], step->type));
	case LLVMExtractElement:
		return either(LLVMBuildExtractElement(ir.builder, bits[0], operand(step, 1), ""),
			      smeared(bits[1], step->type));
	case LLVMInsertElement:
		return either(LLVMBuildInsertElement(ir.builder, bits[0], bits[1], operand(step, 2),
						     ""),
			      smeared(bits[2], step->type));
	case LLVMShuffleVector:
		return after_shuffle(step);
	case LLVMBitCast:
		return LLVMBuildBitCast(ir.builder, bits[0], step->type, "");
	case LLVMTrunc:
	case LLVMZExt:
	case LLVMSExt:
	case LLVMPtrToInt:
	case LLVMIntToPtr:
	case LLVMAddrSpaceCast:
	case LLVMFreeze:
		/*
		 * Memory keeps track of whole bytes, so a bool spreads over the one that holds it.
		 */
		return LLVMBuildIntCast2(ir.builder, bits[0], step->type,
					 opcode == LLVMSExt ||
						 ir_element(LLVMTypeOf(bits[0])) == ir.i1,
					 "");
	default:
		return NULL;
	}
}

static LLVMValueRef bits_from_all(const struct shadows *shadows, const struct step *step)
{
	LLVMValueRef bits = LLVMConstNull(step->type);

	for (int i = 0; i < LLVMGetNumOperands(step->instruction); i++)
		bits = either(bits,
			      smeared(shadow_of(shadows, LLVMGetOperand(step->instruction, i)).bits,
				      step->type));
	return bits;
}

/* The origin of a result is that of its first operand with uninitialized bits. */
static LLVMValueRef origin_after(const struct shadows *shadows, LLVMValueRef instruction)
{
	LLVMValueRef origin = ir_i64(0);

	for (int i = LLVMGetNumOperands(instruction) - 1; i >= 0; i--) {
		struct shadow from = shadow_of(shadows, LLVMGetOperand(instruction, i));

		if (LLVMIsNull(from.bits) || from.origin == origin)
			continue;
		origin = LLVMIsNull(origin) ? from.origin :
					      LLVMBuildSelect(ir.builder, shadow_any(from.bits),
							      from.origin, origin, "");
	}
	return origin;
}

static void follow(struct shadows *shadows, LLVMValueRef instruction)
{
	struct step step = { instruction, shadow_type(LLVMTypeOf(instruction)) };
	LLVMValueRef bits;

	ir_before(instruction);
	for (int i = 0; i < MIN(LLVMGetNumOperands(instruction), ARRAY_SIZE(step.bits)); i++)
		step.bits[i] = shadow_of(shadows, LLVMGetOperand(instruction, i)).bits;
	bits = bits_after(&step) ?: bits_from_all(shadows, &step);
	shadow_set(shadows, instruction,
		   (struct shadow){ bits, origin_after(shadows, instruction) });
}

/* The operands of a phi come later, as a loop leads back to it. */
static void begin_phi(struct shadows *shadows, LLVMValueRef phi)
{
	struct shadow shadow;

	ir_before(phi);
	shadow.bits = LLVMBuildPhi(ir.builder, shadow_type(LLVMTypeOf(phi)), "");
	shadow.origin = LLVMBuildPhi(ir.builder, ir.i64, "");
	shadow_set(shadows, phi, shadow);
}

static void end_phi(const struct shadows *shadows, LLVMValueRef phi)
{
	struct shadow shadow = shadow_of(shadows, phi);

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		struct shadow from = shadow_of(shadows, LLVMGetIncomingValue(phi, i));

		ir_add_incoming(shadow.bits, from.bits, LLVMGetIncomingBlock(phi, i));
		ir_add_incoming(shadow.origin, from.origin, LLVMGetIncomingBlock(phi, i));
	}
}

static bool passes_data_on(LLVMValueRef instruction)
{
	if (!shadow_type(LLVMTypeOf(instruction)) || ir_address(instruction))
		return false;
	return !LLVMIsACallInst(instruction) || ir_calls(instruction, "llvm.");
}

static struct value_set find_reached(const struct shadows *shadows,
				     const struct value_list *instructions)
{
	struct value_set reached = {};
	struct map followed = {};

	for (size_t i = 0; i < instructions->count; i++) {
		if (map_get(&shadows->by_value, instructions->items[i]))
			value_set_add(&reached, instructions->items[i]);
		else if (passes_data_on(instructions->items[i]))
			map_add(&followed, instructions->items[i]);
	}
	for (size_t i = 0; i < reached.list.count; i++) {
		struct value_list users = ir_users(reached.list.items[i]);

		for (size_t j = 0; j < users.count; j++)
			if (map_get(&followed, users.items[j]))
				value_set_add(&reached, users.items[j]);
	}
	return reached;
}

/* In this order a block comes after all that dominate it, and so after its operands. */
static struct value_list blocks_by_distance(LLVMValueRef function)
{
	struct value_set blocks = {};

	value_set_add(&blocks, LLVMBasicBlockAsValue(LLVMGetEntryBasicBlock(function)));
	for (size_t i = 0; i < blocks.list.count; i++) {
		LLVMValueRef end =
			LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(blocks.list.items[i]));

		for (unsigned int j = 0; j < LLVMGetNumSuccessors(end); j++)
			value_set_add(&blocks, LLVMBasicBlockAsValue(LLVMGetSuccessor(end, j)));
	}
	return blocks.list;
}

void shadow_propagate(struct shadows *shadows, const struct value_list *instructions)
{
	struct value_set reached = find_reached(shadows, instructions);
	struct value_list blocks = blocks_by_distance(ir_function_of(instructions->items[0]));

	for (size_t i = 0; i < blocks.count; i++) {
		LLVMValueRef value =
			LLVMGetFirstInstruction(LLVMValueAsBasicBlock(blocks.items[i]));

		for (; value; value = LLVMGetNextInstruction(value)) {
			if (!value_set_has(&reached, value) || map_get(&shadows->by_value, value))
				continue;
			if (LLVMIsAPHINode(value))
				begin_phi(shadows, value);
			else
				follow(shadows, value);
		}
	}
	for (size_t i = 0; i < reached.list.count; i++)
		if (LLVMIsAPHINode(reached.list.items[i]))
			end_phi(shadows, reached.list.items[i]);
}
