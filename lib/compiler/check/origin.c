// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Traces each pointer back to the object that it was derived from. The object's bounds are then
 * computed beside the pointer, through the same offsets, phis and selects. Only a pointer that
 * comes from memory, an integer or a call is looked up by its address at run time.
 */
#include "support/context.h"
#include "internal.h"

static LLVMValueRef load_word(LLVMValueRef object, size_t field)
{
	LLVMValueRef load = ir_load(ir.i64, ir_offset(object, ir_i64(field)), sizeof(uint64_t));

	ir_set_metadata(load, "invariant.load", NULL, 0);
	return load;
}

static LLVMValueRef word_of(LLVMValueRef object, size_t field)
{
	if (LLVMIsAGlobalVariable(object))
		return LLVMGetAggregateElement(LLVMGetInitializer(object),
					       field / sizeof(uint64_t));
	return load_word(object, field);
}

/* For a pointer to the start of @object. A null one allows anything. */
static void start_of(LLVMValueRef *bounds, LLVMValueRef object)
{
	bool trusted = LLVMIsNull(object);

	bounds[BOUND_OBJECT] = object;
	bounds[BOUND_OFFSET] = ir_i64(0);
	bounds[BOUND_SHIFT] = ir_i64(0);
	bounds[BOUND_UNWATCHED] = ir_i64(0);
	for (int kind = 0; kind < CHECK_ACCESS_KINDS; kind++)
		bounds[BOUND_ALLOWED + kind] =
			trusted ? ir_i64(CHECK_UNLIMITED) :
				  word_of(object, offsetof(struct check_object, allowed[kind]));
}

static void inside_of(LLVMValueRef *bounds, LLVMValueRef object, LLVMValueRef address)
{
	start_of(bounds, object);
	bounds[BOUND_OFFSET] =
		LLVMBuildSub(ir.builder, address,
			     load_word(object, offsetof(struct check_object, start)), "");
	bounds[BOUND_SHIFT] = load_word(object, offsetof(struct check_object, shift));
}

static void start_of_private(LLVMValueRef *bounds, LLVMTypeRef type, const char *name)
{
	start_of(bounds,
		 constant_object(CHECK_OBJECT_PRIVATE, NULL, ir_size_of(type), name, false));
}

static LLVMValueRef address_of(LLVMValueRef pointer)
{
	return LLVMBuildPtrToInt(ir.builder, pointer, ir.i64, "");
}

/*
 * The metadata lets LLVM hoist the loads of an argument's bounds out of the loop over work-items.
 */
static LLVMValueRef argument_object(const struct kernel *kernel, unsigned int index)
{
	LLVMValueRef objects = context_pointer(GROUP_FIELD(checked_arguments), ir.pointer);
	LLVMValueRef size = ir_i64(kernel->info.arg_count * sizeof(struct check_object));
	LLVMValueRef alignment = ir_i64(_Alignof(struct check_object));

	ir_set_metadata(objects, "dereferenceable", &size, 1);
	ir_set_metadata(objects, "align", &alignment, 1);
	ir_set_metadata(objects, "noundef", NULL, 0);
	return ir_offset(objects, ir_i64(index * sizeof(struct check_object)));
}

static bool find_argument(const struct kernel *kernel, LLVMValueRef pointer, LLVMValueRef *bounds)
{
	for (unsigned int i = 0; kernel && i < kernel->info.arg_count; i++) {
		if (LLVMGetParam(kernel->item, i) != pointer)
			continue;
		if (kernel->struct_types[i]) {
			start_of_private(bounds, kernel->struct_types[i],
					 kernel->info.args[i].name);
		} else if (kernel->info.args[i].kind == BINARY_ARG_LOCAL) {
			start_of(bounds, argument_object(kernel, i));
		} else {
			inside_of(bounds, argument_object(kernel, i), address_of(pointer));
			bounds[BOUND_UNWATCHED] =
				load_word(bounds[BOUND_OBJECT],
					  offsetof(struct check_object, unwatched));
		}
		return true;
	}
	return false;
}

static void find_origin(const struct origins *origins, LLVMValueRef pointer, LLVMValueRef *bounds)
{
	bool is_private = ir_address_space(pointer) == SPACE_PRIVATE;

	ir_before(LLVMIsAInstruction(pointer) ? LLVMGetNextInstruction(pointer) : origins->start);
	if (find_argument(origins->kernel, pointer, bounds))
		return;
	if (LLVMIsAAllocaInst(pointer))
		start_of_private(bounds, LLVMGetAllocatedType(pointer), NULL);
	else if (LLVMIsAGlobalVariable(pointer))
		start_of(bounds, constant_variable_object(pointer, pointer));
	else if (ir_calls(pointer, CHECK_LOCAL_NAME))
		start_of(bounds, LLVMGetOperand(pointer, 1));
	else if (is_private && !LLVMIsNull(pointer))
		start_of(bounds, LLVMConstNull(ir.pointer));
	else
		inside_of(bounds, call_lookup(address_of(pointer)), address_of(pointer));
}

/*
 * Returns the offset of @gep in its object. It also drops the inbounds flag, as LLVM would
 * otherwise assume what the test is there to check.
 */
static LLVMValueRef offset_after(struct origins *origins, LLVMValueRef gep)
{
	LLVMValueRef offset = origin_bound(origins, LLVMGetOperand(gep, 0), BOUND_OFFSET);

	ir_before(LLVMIsAInstruction(gep) ?: origins->start);
	if (LLVMIsAInstruction(gep))
		LLVMGEPSetNoWrapFlags(gep, 0);
	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		struct gep_step step = ir_gep_step(gep, i);
		LLVMValueRef bytes = ir_i64(step.offset);

		if (step.scale) {
			bytes = LLVMBuildIntCast2(ir.builder, LLVMGetOperand(gep, i), ir.i64, true,
						  "");
			bytes = LLVMBuildMul(ir.builder, bytes, ir_i64(step.scale), "");
		}
		offset = LLVMBuildAdd(ir.builder, offset, bytes, "");
	}
	return offset;
}

/* The new phi is recorded before its operands are traced, since a loop leads back to it. */
static void follow_phi(struct origins *origins, LLVMValueRef phi, enum bound bound,
		       LLVMValueRef *bounds)
{
	ir_before(phi);
	bounds[bound] = LLVMBuildPhi(ir.builder, bound == BOUND_OBJECT ? ir.pointer : ir.i64, "");
	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++)
		ir_add_incoming(bounds[bound],
				origin_bound(origins, LLVMGetIncomingValue(phi, i), bound),
				LLVMGetIncomingBlock(phi, i));
}

static LLVMValueRef follow_select(struct origins *origins, LLVMValueRef select, enum bound bound)
{
	LLVMValueRef a = origin_bound(origins, LLVMGetOperand(select, 1), bound);
	LLVMValueRef b = origin_bound(origins, LLVMGetOperand(select, 2), bound);

	ir_before(select);
	return a == b ? a : LLVMBuildSelect(ir.builder, LLVMGetOperand(select, 0), a, b, "");
}

static LLVMOpcode opcode_of(LLVMValueRef value)
{
	return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) :
					    LLVMGetInstructionOpcode(value);
}

LLVMValueRef origin_bound(struct origins *origins, LLVMValueRef pointer, enum bound bound)
{
	LLVMValueRef *bounds =
		map_get_or_allocate(&origins->bounds, pointer, BOUNDS * sizeof(LLVMValueRef));
	LLVMOpcode opcode = opcode_of(pointer);

	if (bounds[bound])
		return bounds[bound];

	if (opcode == LLVMGetElementPtr && bound == BOUND_OFFSET)
		bounds[bound] = offset_after(origins, pointer);
	else if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMFreeze)
		bounds[bound] = origin_bound(origins, LLVMGetOperand(pointer, 0), bound);
	else if (opcode == LLVMPHI)
		follow_phi(origins, pointer, bound, bounds);
	else if (opcode == LLVMSelect)
		bounds[bound] = follow_select(origins, pointer, bound);
	else
		find_origin(origins, pointer, bounds);
	return bounds[bound];
}
