// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "context.h"
#include "increment.h"
#include "lower/subgroup.h"
#include "shape.h"

/* A value that is clamped or wrapped is speculated to stay linear only up to this stride. */
#define GUESSED_STRIDE_MAX 16
/* With a constant divisor below this, most vectors would wrap around, so no guess is made. */
#define GUESSED_DIVISOR_MIN 16
#define STRIDE_MAX	    (1LL << 48)

static const struct shape uniform = { .kind = SHAPE_LINEAR };
static const struct shape varying = { .kind = SHAPE_VARYING };

struct shape shape_of(const struct shapes *shapes, LLVMValueRef value)
{
	const struct shape *shape = map_get(&shapes->by_value, value);

	if (shape)
		return *shape;
	return LLVMIsAInstruction(value) ? (struct shape){} : uniform;
}

static bool is_uniform(struct shape shape)
{
	return shape.kind == SHAPE_LINEAR && !shape.stride;
}

bool shape_is_uniform(const struct shapes *shapes, LLVMValueRef value)
{
	return is_uniform(shape_of(shapes, value));
}

bool shape_branch_diverges(const struct shapes *shapes, const struct flow_block *block)
{
	return block->successor_count == 2 && !map_get(&shapes->scope.speculated, block->block) &&
	       !shape_is_uniform(shapes,
				 LLVMGetCondition(LLVMGetBasicBlockTerminator(block->block)));
}

bool shape_has_increment(const struct shapes *shapes, LLVMValueRef value)
{
	struct shape shape = shape_of(shapes, value);

	if (shape.kind != SHAPE_LIKELY || shape.test == SHAPE_TEST_LANES || LLVMIsAPHINode(value))
		return false;
	/* On the way from an increment to its address, each step has one operand that varies. */
	for (int i = 0; shape.test != SHAPE_TEST_INCREMENT && i < LLVMGetNumOperands(value); i++)
		if (!shape_is_uniform(shapes, LLVMGetOperand(value, i)))
			return shape_has_increment(shapes, LLVMGetOperand(value, i));
	return shape.test == SHAPE_TEST_INCREMENT;
}

static struct shape operand_shape(const struct shapes *shapes, LLVMValueRef value, int index)
{
	return shape_of(shapes, LLVMGetOperand(value, index));
}

/* Returns 0 for a type that cannot have a stride. */
static unsigned int bits_of(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);
	unsigned int bits;

	if (ir_is_kind(type, LLVMPointerTypeKind))
		return 64;
	bits = ir_is_kind(type, LLVMIntegerTypeKind) ? LLVMGetIntTypeWidth(type) : 0;
	return bits >= 8 && bits <= 64 ? bits : 0;
}

static bool stride_within(__int128 stride, int64_t limit)
{
	return stride >= -limit && stride <= limit;
}

/* A value that is probably linear. Vector code computes all its lanes, and compares them. */
static struct shape guess(int64_t stride)
{
	if (!stride_within(stride, GUESSED_STRIDE_MAX))
		return varying;
	return (struct shape){ SHAPE_LIKELY, SHAPE_TEST_LANES, .stride = stride };
}

/* A value that is linear unless its operand wraps around, which vector code tests. */
static struct shape unless_wrapped(int64_t stride)
{
	return (struct shape){ SHAPE_LIKELY, SHAPE_TEST_WRAP, .stride = stride };
}

static bool cannot_overflow(LLVMValueRef value)
{
	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMAdd:
	case LLVMSub:
	case LLVMMul:
	case LLVMShl:
	case LLVMTrunc:
		return LLVMGetNSW(value);
	case LLVMOr:
	case LLVMXor:
	case LLVMSelect:
		return true;
	default:
		return false;
	}
}

/* The shape of a linear function of @value's operands. */
static struct shape derived(const struct shapes *shapes, LLVMValueRef value, __int128 stride)
{
	struct shape shape = { SHAPE_LINEAR, .no_wrap = cannot_overflow(value), .stride = stride };

	if (!stride_within(stride,
			   smaller(STRIDE_MAX, UINT64_MAX >> (64 - bits_of(value)) % 64 >> 1)))
		return varying;
	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		struct shape operand = operand_shape(shapes, value, i);

		shape.kind = larger(shape.kind, operand.kind);
		shape.no_wrap &= is_uniform(operand) || operand.no_wrap ||
				 bits_of(LLVMGetOperand(value, i)) == 64;
	}
	shape.no_wrap &= shape.kind == SHAPE_LINEAR && stride && bits_of(value) < 64;
	return shape.kind == SHAPE_VARYING ? varying : shape;
}

static struct shape of_address(const struct shapes *shapes, LLVMValueRef gep)
{
	__int128 stride = operand_shape(shapes, gep, 0).stride;

	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		struct shape index = operand_shape(shapes, gep, i);

		if (!is_uniform(index) && bits_of(LLVMGetOperand(gep, i)) != 64)
			return varying;
		stride += (__int128)index.stride * ir_gep_step(gep, i).scale;
	}
	return derived(shapes, gep, stride);
}

static struct shape of_extension(const struct shapes *shapes, LLVMValueRef value)
{
	LLVMValueRef operand = LLVMGetOperand(value, 0);
	struct shape narrow = shape_of(shapes, operand);
	struct shape shape = derived(shapes, value, narrow.stride);
	bool is_signed = LLVMIsASExtInst(value) || LLVMGetNNeg(value);

	if (shape.kind == SHAPE_VARYING || !bits_of(operand))
		return varying;
	/* The lanes never straddle a multiple of 2^31 in the global id. */
	if ((is_signed && narrow.no_wrap) ||
	    operand == context_param(ir_function_of(value), CONTEXT_GLOBAL_X32)) {
		shape.no_wrap = bits_of(value) < 64;
		return shape;
	}
	return unless_wrapped(narrow.stride);
}

/*
 * The shape of a choice between two values, where the lanes may choose differently. An index that
 * is clamped at an edge has a stride of 0 there, and one that is mirrored runs backwards.
 */
static struct shape of_choice(struct shape a, struct shape b)
{
	if (a.kind == SHAPE_VARYING || b.kind == SHAPE_VARYING || (!a.stride && !b.stride))
		return varying;
	if (a.stride == -b.stride)
		return guess(labs(a.stride));
	return a.stride && b.stride && a.stride != b.stride ? varying : guess(a.stride ?: b.stride);
}

static struct shape of_select(const struct shapes *shapes, LLVMValueRef select)
{
	struct shape a = operand_shape(shapes, select, 1), b = operand_shape(shapes, select, 2);

	if (is_uniform(operand_shape(shapes, select, 0)) && a.stride == b.stride)
		return derived(shapes, select, a.stride);
	return of_choice(a, b);
}

static struct shape of_call(const struct shapes *shapes, LLVMValueRef call)
{
	if (ir_calls(call, SUBGROUP_BALLOT_NAME) && shapes->scope.sub_group_size > 1)
		return uniform;
	if (ir_calls(call, "llvm.smin.") || ir_calls(call, "llvm.smax.") ||
	    ir_calls(call, "llvm.umin.") || ir_calls(call, "llvm.umax.") ||
	    ir_calls(call, "llvm.usub.sat."))
		return of_choice(operand_shape(shapes, call, 0), operand_shape(shapes, call, 1));
	if (ir_calls(call, "llvm.abs.") && operand_shape(shapes, call, 0).stride)
		return guess(labs(operand_shape(shapes, call, 0).stride));
	return varying;
}

/* A quotient is likely to be the same in all lanes, and a remainder to keep their stride. */
static struct shape of_division(struct shape dividend, struct shape divisor, bool remainder,
				uint64_t constant)
{
	if (!is_uniform(divisor) || constant < GUESSED_DIVISOR_MIN ||
	    !stride_within(dividend.stride, GUESSED_STRIDE_MAX))
		return varying;
	return guess(remainder ? dividend.stride : 0);
}

/* A mask of high bits rounds down, and any other run of bits is a remainder. */
static struct shape of_mask(struct shape operand, int64_t mask)
{
	uint64_t lowest = mask & -(uint64_t)mask;

	if (mask < 0)
		return of_division(operand, uniform, false, -(uint64_t)mask);
	if (!mask || (mask + lowest) & mask || operand.stride % (int64_t)lowest ||
	    !stride_within((__int128)operand.stride * (GUESSED_DIVISOR_MIN - 1), mask))
		return varying;
	return unless_wrapped(operand.stride);
}

/*
 * The shape of a mask or a shift of the linear local id. Within a sub-group, the low bits of that
 * id count the lanes, and the high bits are uniform.
 */
static struct shape of_linear_id_bits(const struct shapes *shapes, LLVMValueRef value)
{
	LLVMValueRef id = LLVMGetOperand(value, 0), constant = LLVMGetOperand(value, 1);
	uint64_t low_bits = shapes->scope.sub_group_size - 1, bits;

	if (LLVMIsATruncInst(id))
		id = LLVMGetOperand(id, 0);
	if (shapes->scope.sub_group_size <= 1 || !LLVMIsAConstantInt(constant) ||
	    id != context_param(ir_function_of(value), CONTEXT_LINEAR))
		return (struct shape){};
	bits = LLVMConstIntGetZExtValue(constant);
	if (LLVMGetInstructionOpcode(value) == LLVMLShr)
		bits = UINT64_MAX << bits % 64;
	else if (LLVMGetInstructionOpcode(value) != LLVMAnd)
		return (struct shape){};
	else if ((bits & low_bits) == low_bits)
		return (struct shape){ SHAPE_LINEAR, .no_wrap = bits_of(value) == 32, .stride = 1 };
	return bits & low_bits ? varying : uniform;
}

/* The shape of a product that has no constant factor. */
static struct shape of_product(LLVMValueRef product, struct shape a, struct shape b)
{
	if ((!is_uniform(a) && !is_uniform(b)) || !increment_is_factor_of(product))
		return varying;
	return (struct shape){ SHAPE_LIKELY, SHAPE_TEST_INCREMENT, .stride = a.stride + b.stride };
}

static struct shape of_binary(const struct shapes *shapes, LLVMValueRef value)
{
	struct shape a = operand_shape(shapes, value, 0), b = operand_shape(shapes, value, 1);
	LLVMValueRef known = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
	int64_t constant = known ? LLVMConstIntGetSExtValue(known) : INT64_MAX;
	bool shifts = constant >= 0 && constant < bits_of(value) - 1;

	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMOr:
		return LLVMGetIsDisjoint(value) ? derived(shapes, value, a.stride + b.stride) :
						  varying;
	case LLVMAdd:
		return derived(shapes, value, a.stride + b.stride);
	case LLVMSub:
		return derived(shapes, value, a.stride - b.stride);
	case LLVMXor:
		return constant == -1 ? derived(shapes, value, -a.stride) : varying;
	case LLVMMul:
		if (!known && (a.stride || b.stride))
			return of_product(value, a, b);
		return derived(shapes, value, (__int128)a.stride * constant);
	case LLVMShl:
		return shifts ? derived(shapes, value, (__int128)a.stride * (1LL << constant)) :
				varying;
	case LLVMLShr:
	case LLVMAShr:
		if (shifts && a.stride % (1LL << constant) == 0)
			return unless_wrapped(a.stride / (1LL << constant));
		return of_division(a, b, false, shifts ? 1ULL << constant : UINT64_MAX);
	case LLVMAnd:
		if (known)
			return of_mask(a, constant);
		return is_uniform(a) ? of_division(b, a, true, UINT64_MAX) :
				       of_division(a, b, true, UINT64_MAX);
	case LLVMUDiv:
	case LLVMSDiv:
		return of_division(a, b, false, constant);
	case LLVMURem:
	case LLVMSRem:
		return of_division(a, b, true, constant);
	default:
		return varying;
	}
}

static struct shape of_variable(LLVMValueRef variable)
{
	LLVMValueRef node = ir_metadata(variable, SHAPE_STRIDE_METADATA);
	LLVMValueRef stride;

	if (!node)
		return varying;
	LLVMGetMDNodeOperands(node, &stride);
	return (struct shape){ SHAPE_LINEAR, .stride = LLVMConstIntGetSExtValue(stride) };
}

static struct shape join(struct shape a, struct shape b)
{
	if (a.kind == SHAPE_UNKNOWN || b.kind == SHAPE_UNKNOWN)
		return a.kind == SHAPE_UNKNOWN ? b : a;
	if (a.kind == SHAPE_VARYING || b.kind == SHAPE_VARYING || a.stride != b.stride)
		return varying;
	return (struct shape){ larger(a.kind, b.kind), larger(a.test, b.test),
			       a.no_wrap && b.no_wrap, a.stride };
}

/* The same as of_choice(), for a choice that is written with branches. */
static struct shape of_branches(const struct shapes *shapes, LLVMValueRef phi)
{
	struct shape shape = uniform;

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		struct shape incoming = shape_of(shapes, LLVMGetIncomingValue(phi, i));

		if (incoming.kind == SHAPE_VARYING || incoming.stride)
			shape = of_choice(shape, incoming);
	}
	return shape.stride ? shape : varying;
}

bool shape_is_divergent_join(const struct shapes *shapes, LLVMValueRef phi)
{
	size_t block = flow_block_of(&shapes->flow, LLVMGetInstructionParent(phi))->index;

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++)
		if (flow_may_wait(flow_block_of(&shapes->flow, LLVMGetIncomingBlock(phi, i)),
				  block))
			return true;
	return false;
}

static struct shape of_phi(const struct shapes *shapes, LLVMValueRef phi)
{
	const struct flow_block *block =
		flow_block_of(&shapes->flow, LLVMGetInstructionParent(phi));
	bool is_divergent_join = shape_is_divergent_join(shapes, phi);
	struct shape shape = {};

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		LLVMValueRef value = LLVMGetIncomingValue(phi, i);

		if (!LLVMIsUndef(value))
			shape = join(shape, shape_of(shapes, value));
	}
	if (is_divergent_join && !block->is_loop_header)
		return of_branches(shapes, phi);
	if (is_divergent_join)
		return shape.stride ? guess(shape.stride) : varying;
	shape.test = SHAPE_TEST_OPERANDS;
	return shape.kind == SHAPE_UNKNOWN ? uniform : shape;
}

bool shape_has_uniform_operands(const struct shapes *shapes, LLVMValueRef value)
{
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (!is_uniform(operand_shape(shapes, value, i)))
			return false;
	return true;
}

static struct shape of_instruction(const struct shapes *shapes, LLVMValueRef value)
{
	struct shape shape;

	if (LLVMIsAPHINode(value))
		return of_phi(shapes, value);
	if (LLVMIsAAllocaInst(value))
		return of_variable(value);
	if (ir_is_pure(value) || ir_is_plain_access(value) || ir_calls(value, "llvm.stacksave"))
		if (shape_has_uniform_operands(shapes, value))
			return uniform;
	if (!bits_of(value))
		return varying;

	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMGetElementPtr:
		return of_address(shapes, value);
	case LLVMSExt:
	case LLVMZExt:
		return of_extension(shapes, value);
	case LLVMIntToPtr:
		if (bits_of(LLVMGetOperand(value, 0)) != 64)
			return varying;
		__attribute__((fallthrough));
	case LLVMTrunc:
	case LLVMPtrToInt:
	case LLVMAddrSpaceCast:
	case LLVMFreeze:
		return derived(shapes, value, operand_shape(shapes, value, 0).stride);
	case LLVMSelect:
		return of_select(shapes, value);
	case LLVMCall:
		return of_call(shapes, value);
	default:
		if (!LLVMIsABinaryOperator(value) ||
		    operand_shape(shapes, value, 0).kind == SHAPE_VARYING ||
		    operand_shape(shapes, value, 1).kind == SHAPE_VARYING)
			return varying;
		shape = of_linear_id_bits(shapes, value);
		return shape.kind == SHAPE_UNKNOWN ? of_binary(shapes, value) : shape;
	}
}

/* Shapes only ever become more general, so the iteration reaches a fixed point. */
static bool generalize(struct shapes *shapes, LLVMValueRef value, struct shape found)
{
	struct shape *shape = map_get_or_allocate(&shapes->by_value, value, sizeof(*shape));
	struct shape old = *shape;

	*shape = join(old, found);
	return shape->kind != old.kind || shape->no_wrap != old.no_wrap;
}

static bool visit_block(struct shapes *shapes, const struct flow_block *block)
{
	size_t waiting = flow_first_waiting(&shapes->flow, block);
	const size_t *to = block->successors;
	bool changed = false;

	for (LLVMValueRef i = LLVMGetFirstInstruction(block->block); i;
	     i = LLVMGetNextInstruction(i))
		changed |= generalize(shapes, i, of_instruction(shapes, i));
	/* If no lane is at this block, it is skipped, and the first waiting block runs. */
	if (waiting != FLOW_NONE)
		changed |= flow_record_branch(&shapes->flow, block, waiting, waiting);
	if (shape_branch_diverges(shapes, block))
		return flow_record_branch(&shapes->flow, block, to[0], to[1]) || changed;
	for (unsigned int i = 0; i < block->successor_count; i++)
		changed |= flow_record_branch(&shapes->flow, block, to[i], to[i]);
	return changed;
}

struct shapes shapes_find(LLVMValueRef function, struct shape_scope scope)
{
	struct shapes shapes = { function, flow_order(function), .scope = scope };
	bool changed;

	for (int i = CONTEXT_X; i < CONTEXT_FIELDS; i++) {
		struct shape id = { SHAPE_LINEAR, .no_wrap = i == CONTEXT_GLOBAL_X32, .stride = 1 };

		if (scope.whole_group)
			id = varying;
		else if (i == CONTEXT_Y || i == CONTEXT_Z)
			id = uniform;
		generalize(&shapes, context_param(function, i), id);
	}
	do {
		changed = false;
		for (size_t i = 0; i < shapes.flow.count; i++)
			changed |= visit_block(&shapes, &shapes.flow.blocks[i]);
	} while (changed);
	return shapes;
}
