// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "binary/abi.h"
#include "indirect.h"
#include "sets.h"

/* No function has such an address. Bit 0 stays clear, as it marks a pointer to a virtual member. */
#define TOKEN_TAG  0x5d00000000000000
#define TOKEN_BITS 0x00fffffffffffffe

struct indirect {
	struct sets sets;
	struct map tokens; /* from a function to an i64 */
	struct map bindings; /* from a callable function to the variable with its host address */
};

/* FNV-1a. Tokens are stored in objects that outlive a build, so this hash must never change. */
static LLVMValueRef token_of(LLVMValueRef function, size_t index)
{
	const char *name = *ir_name(function) ? ir_name(function) : text_of("%zu", index);
	uint64_t hash = 0xcbf29ce484222325;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
	return ir_i64(TOKEN_TAG | ((hash ^ hash >> 32) & TOKEN_BITS));
}

static LLVMValueRef add_binding(LLVMValueRef token)
{
	LLVMValueRef variable = LLVMAddGlobalInAddressSpace(ir.module, ir.i64, "", SPACE_GLOBAL);

	LLVMSetInitializer(variable, token);
	LLVMSetLinkage(variable, LLVMInternalLinkage);
	return variable;
}

static LLVMValueRef equals(LLVMValueRef a, LLVMValueRef b)
{
	return LLVMBuildICmp(ir.builder, LLVMIntEQ, a, b, "");
}

/* Goes on in a block that runs if @condition holds. Returns the block for when it does not. */
static LLVMBasicBlockRef begin_if(LLVMValueRef condition)
{
	LLVMBasicBlockRef yes = ir_new_block();
	LLVMBasicBlockRef no = ir_new_block();

	LLVMBuildCondBr(ir.builder, condition, yes, no);
	ir_at_end(yes);
	return no;
}

static void end_if(LLVMBasicBlockRef otherwise, LLVMValueRef result)
{
	LLVMBuildRet(ir.builder, result);
	ir_at_end(otherwise);
}

/*
 * Starts the body of a function that binds a host address to a device address, which are its two
 * parameters. Returns NULL if the program does not declare that function.
 */
static LLVMValueRef begin_binder(const char *name)
{
	LLVMValueRef binder = LLVMGetNamedFunction(ir.module, name);
	LLVMTypeRef types[] = { ir.i64, ir.i64 };

	if (!binder || !LLVMIsDeclaration(binder) ||
	    LLVMGlobalGetValueType(binder) != LLVMFunctionType(ir.none, types, 2, false))
		return NULL;
	ir_at_end(ir_add_block(binder));
	return binder;
}

static void define_function_binder(const struct indirect *indirect)
{
	const struct value_list *callable = &indirect->sets.callable.list;
	LLVMValueRef binder = begin_binder("__svmdev_bind_function");

	if (!binder)
		return;
	for (size_t i = 0; i < callable->count; i++) {
		LLVMValueRef token = map_get(&indirect->tokens, callable->items[i]);
		LLVMBasicBlockRef next = begin_if(equals(LLVMGetParam(binder, 1), token));

		ir_store(LLVMGetParam(binder, 0), map_get(&indirect->bindings, callable->items[i]),
			 8);
		end_if(next, NULL);
	}
	LLVMBuildRetVoid(ir.builder);
}

/*
 * Binds each function in the vtable @slots to the address in the same place of the host's vtable,
 * which starts at @host and has the same layout.
 */
static void bind_slots(const struct indirect *indirect, LLVMValueRef slots, LLVMValueRef host)
{
	LLVMValueRef binding = map_get(&indirect->bindings, ir_without_casts(slots));
	uint64_t offset = 0;

	if (binding)
		ir_store(ir_load(ir.i64, host, 8), binding, 8);
	if (!LLVMIsAConstantStruct(slots) && !LLVMIsAConstantArray(slots))
		return;
	for (int i = 0; i < LLVMGetNumOperands(slots); i++) {
		bind_slots(indirect, LLVMGetOperand(slots, i), ir_offset(host, ir_i64(offset)));
		offset += ir_size_of(LLVMTypeOf(LLVMGetOperand(slots, i)));
	}
}

static void define_vtable_binder(const struct indirect *indirect)
{
	LLVMValueRef binder = begin_binder("__svmdev_bind_vtable");

	if (!binder)
		return;
	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v)) {
		LLVMValueRef size, offset, host;
		LLVMBasicBlockRef next;

		if (!starts_with(ir_name(v), "_ZTV") || LLVMIsDeclaration(v))
			continue;
		size = ir_i64(ir_size_of(LLVMGlobalGetValueType(v)));
		offset = LLVMBuildSub(ir.builder, LLVMGetParam(binder, 1),
				      LLVMConstPtrToInt(v, ir.i64), "");
		next = begin_if(LLVMBuildICmp(ir.builder, LLVMIntULT, offset, size, ""));
		host = LLVMBuildSub(ir.builder, LLVMGetParam(binder, 0), offset, "");
		bind_slots(indirect, LLVMGetInitializer(v),
			   LLVMBuildIntToPtr(ir.builder, host, LLVMTypeOf(v), ""));
		end_if(next, NULL);
	}
	LLVMBuildRetVoid(ir.builder);
}

static bool types_agree(LLVMTypeRef a, LLVMTypeRef b)
{
	return a == b || (ir_is_kind(a, LLVMPointerTypeKind) && ir_is_kind(b, LLVMPointerTypeKind));
}

static bool fits(LLVMValueRef call, LLVMValueRef callee)
{
	if (LLVMCountParams(callee) != LLVMGetNumArgOperands(call))
		return false;
	for (unsigned int i = 0; i < LLVMCountParams(callee); i++)
		if (!types_agree(LLVMTypeOf(LLVMGetParam(callee, i)),
				 LLVMTypeOf(LLVMGetOperand(call, i))))
			return false;
	return types_agree(ir_return_type(callee), LLVMTypeOf(call));
}

static LLVMValueRef cast_to(LLVMValueRef value, LLVMTypeRef type)
{
	return LLVMTypeOf(value) == type ? value :
					   LLVMBuildPointerCast(ir.builder, value, type, "");
}

static void add_case(const struct indirect *indirect, LLVMValueRef target, LLVMValueRef callee)
{
	LLVMValueRef dispatcher = ir_current_function(), call;
	LLVMTypeRef result = ir_return_type(dispatcher);
	LLVMValueRef is_bound =
		equals(target, ir_load(ir.i64, map_get(&indirect->bindings, callee), 8));
	LLVMValueRef is_token = equals(target, map_get(&indirect->tokens, callee));
	LLVMBasicBlockRef next = begin_if(LLVMBuildOr(ir.builder, is_token, is_bound, ""));
	struct value_list args = {};

	for (unsigned int i = 0; i < LLVMCountParams(callee); i++)
		list_add(&args,
			 cast_to(LLVMGetParam(dispatcher, i), LLVMTypeOf(LLVMGetParam(callee, i))));
	call = ir_call_by_value(callee, &args);
	end_if(next, result == ir.none ? NULL : cast_to(call, result));
}

static void fail_launch(LLVMTypeRef result)
{
	LLVMValueRef service =
		ir_get_function("__svmdev_service", ir.i64, TYPES(ir.i32, ir.i64, ir.i64, ir.i64));

	ir_call(service, VALUES(ir_i32(ABI_SERVICE_BAD_CALL), ir_i64(0), ir_i64(0), ir_i64(0)));
	LLVMBuildRet(ir.builder, result == ir.none ? NULL : LLVMConstNull(result));
}

/* Builds the choice among direct calls as a function, whose last parameter is the call's target. */
static void lower_call(const struct indirect *indirect, LLVMValueRef call)
{
	const struct value_list *callable = &indirect->sets.callable.list;
	struct value_list args = ir_call_args(call);
	struct type_list types;
	LLVMValueRef dispatcher;

	ir_before(call);
	list_add(&args, LLVMBuildPtrToInt(ir.builder, LLVMGetCalledValue(call), ir.i64, ""));
	types = ir_types_of(&args);
	dispatcher = ir_add_function(text_of("%s.indirect", ir_name(ir_function_of(call))),
				     LLVMTypeOf(call), &types);
	ir_at_end(ir_add_block(dispatcher));
	for (size_t i = 0; i < callable->count; i++)
		if (fits(call, callable->items[i]) &&
		    sets_allow(&indirect->sets, ir_function_of(call), callable->items[i]))
			add_case(indirect, LLVMGetLastParam(dispatcher), callable->items[i]);
	fail_launch(LLVMTypeOf(call));
	ir_before(call);
	ir_replace(call, ir_call(dispatcher, &args));
}

static void replace_address(LLVMValueRef function, LLVMValueRef token)
{
	struct value_list users = ir_users(function), kept = {};

	for (size_t i = 0; i < users.count; i++)
		if (ir_callee(users.items[i]) == function || LLVMIsAGlobalAlias(users.items[i]))
			list_add(&kept, users.items[i]);
	LLVMReplaceAllUsesWith(function, LLVMConstIntToPtr(token, LLVMTypeOf(function)));
	for (size_t i = 0; i < kept.count; i++)
		LLVMSetOperand(kept.items[i], LLVMGetNumOperands(kept.items[i]) - 1, function);
}

/*
 * Erases the functions that nothing calls any more. They may be meant for the host, or belong to a
 * set that no kernel declares, and so may use what the device lacks.
 */
static void erase_unused(struct value_list candidates)
{
	struct map erased = {};

	for (size_t i = 0; i < candidates.count; i++) {
		LLVMValueRef function = candidates.items[i];
		struct value_list callees;

		if (map_get(&erased, function) || LLVMGetFirstUse(function))
			continue;
		callees = calls_made_by(function);
		for (size_t j = 0; j < callees.count; j++)
			list_add(&candidates, callees.items[j]);
		map_add(&erased, function);
		LLVMDeleteFunction(function);
	}
}

static struct value_list indirect_calls(void)
{
	struct value_list functions = ir_defined_functions(), calls = {};

	for (size_t i = 0; i < functions.count; i++) {
		struct value_list instructions = ir_instructions(functions.items[i]);

		for (size_t j = 0; j < instructions.count; j++)
			if (sets_is_indirect(instructions.items[j]))
				list_add(&calls, instructions.items[j]);
	}
	return calls;
}

void indirect_lower(const struct kernel_list *kernels)
{
	struct value_list calls = indirect_calls(), taken = {};
	struct indirect indirect = {};

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		if (calls_address_is_taken(f))
			list_add(&taken, f);
	if (!calls.count && !taken.count)
		return;
	indirect.sets = sets_find(kernels, &taken);
	for (size_t i = 0; i < taken.count; i++) {
		LLVMValueRef token = token_of(taken.items[i], i);

		map_put(&indirect.tokens, taken.items[i], token);
		if (value_set_has(&indirect.sets.callable, taken.items[i]))
			map_put(&indirect.bindings, taken.items[i], add_binding(token));
	}
	define_function_binder(&indirect);
	define_vtable_binder(&indirect);
	for (size_t i = 0; i < calls.count; i++)
		lower_call(&indirect, calls.items[i]);
	for (size_t i = 0; i < taken.count; i++)
		replace_address(taken.items[i], map_get(&indirect.tokens, taken.items[i]));
	erase_unused(taken);
}
