// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The functions that checked code calls. They stay declarations while LLVM optimizes, so that it
 * sees only their attributes, and get their bodies at the very end.
 */
#include "support/context.h"
#include "monitor.h"
#include "target/target.h"

/* In LLVM's encoding of the memory attribute. */
#define MEMORY_NONE	    0
#define MEMORY_INACCESSIBLE (3 << 2)

/* After its limit, a test's operands are the rest of a struct check_access, and the group. */
enum {
	TEST_OBJECT = CHECK_TEST_LIMIT + 1,
	TEST_SIZE,
	TEST_KIND,
	TEST_WHERE,
	TEST_GLOBAL_X,
	TEST_LOCAL_Y,
	TEST_LOCAL_Z,
	TEST_GROUP,
	TEST_OPERANDS,
};

/*
 * Declares and calls a function. One with a result is pure. One without is not marked willreturn,
 * so LLVM cannot move an access above its test.
 */
LLVMValueRef call_declared(const char *name, LLVMTypeRef result, const struct value_list *args)
{
	LLVMValueRef function = LLVMGetNamedFunction(ir.module, name);
	struct type_list types = ir_types_of(args);

	if (function)
		return ir_call(function, args);
	function = ir_add_function(name, result, &types);
	ir_add_function_attribute(function, "nounwind");
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "memory",
			 result == ir.none ? MEMORY_INACCESSIBLE : MEMORY_NONE);
	if (result != ir.none) {
		ir_add_function_attribute(function, "willreturn");
		ir_add_function_attribute(function, "speculatable");
	}
	return ir_call(function, args);
}

LLVMValueRef call_marker(const char *name, LLVMTypeRef result, LLVMValueRef a, LLVMValueRef b)
{
	return call_declared(name, result, VALUES(a, b));
}

LLVMValueRef call_lookup(LLVMValueRef address)
{
	LLVMValueRef object =
		call_marker(CHECK_LOOKUP_NAME, ir.pointer, context_get(CONTEXT_GROUP), address);

	ir_add_attribute(ir_callee(object), LLVMAttributeReturnIndex, "dereferenceable",
			 sizeof(struct check_object));
	ir_add_attribute(ir_callee(object), LLVMAttributeReturnIndex, "align",
			 _Alignof(struct check_object));
	return object;
}

void call_test(struct test test)
{
	LLVMValueRef args[TEST_OPERANDS] = {
		[CHECK_TEST_OFFSET] = test.offset,
		[CHECK_TEST_LIMIT] = test.limit,
		[TEST_OBJECT] = test.object,
		[TEST_SIZE] = test.size,
		[TEST_KIND] = ir_i64(test.kind),
		[TEST_WHERE] = test.where,
		[TEST_GLOBAL_X] = context_get(CONTEXT_GLOBAL_X),
		[TEST_LOCAL_Y] = context_get(CONTEXT_Y),
		[TEST_LOCAL_Z] = context_get(CONTEXT_Z),
		[TEST_GROUP] = context_get(CONTEXT_GROUP),
	};

	call_declared(CHECK_TEST_NAME, ir.none, &(struct value_list){ args, TEST_OPERANDS });
}

void begin_body(LLVMValueRef function, const char *inlining)
{
	LLVMSetLinkage(function, LLVMInternalLinkage);
	target_add_attributes(function);
	ir_add_function_attribute(function, inlining);
	ir_at_end(ir_add_block(function));
}

static LLVMValueRef ask_engine(LLVMValueRef group, enum abi_service service, LLVMValueRef operand)
{
	return ir_call_pointer(ir.i64, group_pointer(group, GROUP_FIELD(service), ir.pointer),
			       VALUES(group, ir_i32(0), ir_i32(service), operand, ir_i64(0),
				      ir_i64(0)));
}

static void define_lookup(LLVMValueRef lookup)
{
	LLVMValueRef object;

	begin_body(lookup, "noinline");
	object = ask_engine(LLVMGetParam(lookup, 0), ABI_SERVICE_CHECK_LOOKUP,
			    LLVMGetParam(lookup, 1));
	LLVMBuildRet(ir.builder, LLVMBuildIntToPtr(ir.builder, object, ir.pointer, ""));
}

/* Takes the operands of a test that has failed, and asks the engine to judge the access. */
static void define_slow_path(LLVMValueRef slow_path)
{
	static const size_t fields[TEST_OPERANDS] = {
		[CHECK_TEST_OFFSET] = offsetof(struct check_access, offset),
		[TEST_OBJECT] = offsetof(struct check_access, object),
		[TEST_SIZE] = offsetof(struct check_access, size),
		[TEST_KIND] = offsetof(struct check_access, kind),
		[TEST_WHERE] = offsetof(struct check_access, where),
		[TEST_GLOBAL_X] = offsetof(struct check_access, global_x),
		[TEST_LOCAL_Y] = offsetof(struct check_access, local_y),
		[TEST_LOCAL_Z] = offsetof(struct check_access, local_z),
	};
	LLVMValueRef access;

	begin_body(slow_path, "noinline");
	ir_add_function_attribute(slow_path, "cold");
	access =
		ir_variable(LLVMArrayType2(ir.i64, sizeof(struct check_access) / sizeof(uint64_t)));
	for (unsigned int i = 0; i < TEST_GROUP; i++)
		if (i != CHECK_TEST_LIMIT)
			ir_store(LLVMGetParam(slow_path, i), ir_offset(access, ir_i64(fields[i])),
				 sizeof(uint64_t));
	ask_engine(LLVMGetParam(slow_path, TEST_GROUP), ABI_SERVICE_CHECK_ACCESS,
		   LLVMBuildPtrToInt(ir.builder, access, ir.i64, ""));
	LLVMBuildRetVoid(ir.builder);
}

static void define_test(LLVMValueRef test)
{
	struct value_list params = ir_params(test);
	LLVMBasicBlockRef passed, failed;
	LLVMValueRef passes, slow_path;

	begin_body(test, "alwaysinline");
	passed = ir_add_block(test);
	failed = ir_add_block(test);
	passes = LLVMBuildICmp(ir.builder, LLVMIntULT, LLVMGetParam(test, CHECK_TEST_OFFSET),
			       LLVMGetParam(test, CHECK_TEST_LIMIT), "");
	ir_mark_likely(LLVMBuildCondBr(ir.builder, LLVMBuildFreeze(ir.builder, passes, ""), passed,
				       failed));
	ir_at_end(failed);
	slow_path = call_declared(CHECK_PREFIX "slow_path", ir.none, &params);
	LLVMBuildBr(ir.builder, passed);
	ir_at_end(passed);
	LLVMBuildRetVoid(ir.builder);
	define_slow_path(ir_callee(slow_path));
}

void check_lower(void)
{
	LLVMValueRef lookup = LLVMGetNamedFunction(ir.module, CHECK_LOOKUP_NAME);
	LLVMValueRef test = LLVMGetNamedFunction(ir.module, CHECK_TEST_NAME);

	if (lookup)
		define_lookup(lookup);
	if (test)
		define_test(test);
	monitor_lower();
}
