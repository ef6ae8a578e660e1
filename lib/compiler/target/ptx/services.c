// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/calls.h"
#include "binary/abi.h"
#include "services.h"
#include "resolve/sets.h"

#define PRINTF	      "__svmdev_printf"
#define PRINTF_RESULT "__svmdev_printf_result"
#define STREAM	      "__svmdev_stream"
#define BAD_CALL      "__svmdev_bad_call"

static struct value_set users, stream_users;

void services_declare(void)
{
	/* The services are in one member of the archive, so declaring one links them all. */
	if (LLVMGetNamedFunction(ir.module, "printf") ||
	    LLVMGetNamedFunction(ir.module, "__svmdev_service"))
		ir_add_function(PRINTF, ir.i64, TYPES(ir.pointer, ir.i64, ir.i64, ir.i64));
}

static LLVMValueRef call_named(const char *name, const struct value_list *args)
{
	return ir_call(LLVMGetNamedFunction(ir.module, name), args);
}

static void bind(LLVMValueRef call)
{
	LLVMValueRef service, result;
	struct value_list args = {};

	/* The program's own indirect calls are gone by now. */
	if (!sets_is_indirect(call))
		return;
	service = LLVMGetOperand(call, 2);
	list_add(&args, LLVMGetCalledValue(call));
	for (int i = 3; i < 6; i++)
		list_add(&args, LLVMGetOperand(call, i));
	ir_before(call);
	value_set_add(&users, ir_function_of(call));
	if (service == ir_i32(ABI_SERVICE_PRINTF)) {
		result = call_named(PRINTF, &args);
		result = call_named(PRINTF_RESULT, VALUES(args.items[0], result));
	} else if (service == ir_i32(ABI_SERVICE_BAD_CALL)) {
		result = call_named(BAD_CALL, &args);
	} else {
		/* Only <svmdev/stream.h> asks for any other. */
		value_set_add(&stream_users, ir_function_of(call));
		result = call_named(STREAM, &args);
	}
	ir_replace(call, result);
}

void services_bind(void)
{
	ir_visit_instructions(bind);
	value_set_add_callers(&users);
	value_set_add_callers(&stream_users);
}

bool services_are_used_by(LLVMValueRef function)
{
	return value_set_has(&users, function);
}

bool services_stream_is_used_by(LLVMValueRef function)
{
	return value_set_has(&stream_users, function);
}

static void drop_unused_result(LLVMValueRef instruction)
{
	if (ir_calls(instruction, PRINTF_RESULT) && !LLVMGetFirstUse(instruction))
		LLVMInstructionEraseFromParent(instruction);
}

void services_drop_unused_results(void)
{
	ir_visit_instructions(drop_unused_result);
}
