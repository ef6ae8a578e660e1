// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "debug/variables.h"
#include "monitor.h"
#include "resolve/images.h"
#include "target/target.h"

/* The value of OpenCL C's memory_scope_all_svm_devices. */
#define SCOPE_ALL_DEVICES 3

static bool is_on, is_monitored;

bool check_is_on(void)
{
	return is_on;
}

static bool calls_scoped_atomic(LLVMValueRef call)
{
	return ir_calls(call, "_Z") && LLVMIsDeclaration(ir_callee(call)) &&
	       strstr(ir_name(ir_callee(call)), "atomic_") &&
	       strstr(ir_name(ir_callee(call)), "12memory_scope") &&
	       ir_is_pointer(LLVMGetOperand(call, 0));
}

/*
 * The builtins treat every scope as the widest, so an atomic's own scope would be lost by inlining.
 * This records it in a marker call first.
 */
static void keep_scope(LLVMValueRef instruction)
{
	LLVMValueRef pointer = ir_address(instruction), scope = ir_i32(SCOPE_ALL_DEVICES);

	if (calls_scoped_atomic(instruction)) {
		pointer = LLVMGetOperand(instruction, 0);
		scope = LLVMGetOperand(instruction, LLVMGetNumArgOperands(instruction) - 1);
	} else if (!pointer || !ir_metadata(instruction, CHECK_ALL_DEVICES_METADATA)) {
		return;
	}
	ir_before(instruction);
	pointer = LLVMBuildPointerCast(ir.builder, pointer,
				       LLVMPointerTypeInContext(ir.context, SPACE_GENERIC), "");
	call_marker(CHECK_SCOPE_NAME, ir.none, pointer,
		    LLVMBuildICmp(ir.builder, LLVMIntEQ, scope,
				  ir_int(LLVMTypeOf(scope), SCOPE_ALL_DEVICES), ""));
}

/*
 * The attribute sanitize_thread keeps LLVM from speculating loads, which the monitor would report
 * as races that the source does not have.
 */
static void forbid_speculation(void)
{
	struct value_list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++)
		ir_add_function_attribute(functions.items[i], "sanitize_thread");
}

void check_prepare(bool monitored)
{
	is_on = true;
	is_monitored = monitored;
	constant_note_variables();
	if (monitored) {
		forbid_speculation();
		ir_visit_instructions(mark_instruction);
		ir_visit_instructions(uninitialized_mark);
	}
	ir_visit_instructions(keep_scope);
	ir_clear_location();
}

void check_prepare_linked(void)
{
	LLVMValueRef check = LLVMGetNamedFunction(ir.module, IMAGES_CHECK_NAME);
	struct value_list calls = check ? ir_users(check) : (struct value_list){};

	for (size_t i = 0; i < calls.count; i++) {
		if (is_monitored)
			mark_coordinate(calls.items[i]);
		LLVMInstructionEraseFromParent(calls.items[i]);
	}
	if (is_monitored)
		ir_visit_instructions(uninitialized_mark_store);
}

void check_add_users(struct value_set *set)
{
	struct value_list functions = is_on ? ir_defined_functions() : (struct value_list){};

	for (size_t i = 0; i < functions.count; i++)
		value_set_add(set, functions.items[i]);
}

LLVMValueRef check_keep_local(LLVMValueRef variable, LLVMValueRef address, uint64_t offset)
{
	if (!is_on)
		return address;
	return call_marker(CHECK_LOCAL_NAME, LLVMTypeOf(address), address,
			   constant_variable_object(variable, ir_i64(offset)));
}

static void add_test(LLVMValueRef instruction, struct test test)
{
	if (LLVMIsNull(test.object) ||
	    (LLVMIsAConstantInt(test.offset) && LLVMIsAConstantInt(test.limit) &&
	     LLVMConstIntGetZExtValue(test.offset) < LLVMConstIntGetZExtValue(test.limit)))
		return;
	test.where = constant_where(instruction);
	call_test(test);
}

static struct test begin_test(struct origins *origins, LLVMValueRef pointer,
			      enum check_access_kind kind)
{
	return (struct test){
		.object = origin_bound(origins, pointer, BOUND_OBJECT),
		.offset = origin_bound(origins, pointer, BOUND_OFFSET),
		.limit = origin_bound(origins, pointer, BOUND_ALLOWED + kind),
		.size = ir_i64(1),
		.kind = kind,
	};
}

/* The first offset at which @size bytes no longer fit in @allowed. */
static LLVMValueRef limit_for(LLVMValueRef allowed, LLVMValueRef size)
{
	LLVMValueRef end = LLVMBuildAdd(ir.builder, allowed, ir_i64(1), "");

	return LLVMBuildSelect(ir.builder, LLVMBuildICmp(ir.builder, LLVMIntUGT, end, size, ""),
			       LLVMBuildSub(ir.builder, end, size, ""), ir_i64(0), "");
}

/* Tests the access through operand @index, and sends it to the device's view of the memory. */
static void guard(struct origins *origins, LLVMValueRef access, unsigned int index,
		  LLVMValueRef size, enum check_access_kind kind)
{
	LLVMValueRef pointer = LLVMGetOperand(access, index);
	LLVMValueRef shift = origin_bound(origins, pointer, BOUND_SHIFT);
	struct test test = begin_test(origins, pointer, kind);

	ir_before(access);
	test.size = LLVMBuildIntCast2(ir.builder, size, ir.i64, false, "");
	test.limit = limit_for(test.limit, test.size);
	add_test(access, test);
	if (is_monitored)
		monitor_access(origins, access, pointer, &test);
	ir_before(access);
	if (!LLVMIsNull(shift))
		LLVMSetOperand(access, index, ir_offset(pointer, shift));
}

static void guard_scope(struct origins *origins, LLVMValueRef marker)
{
	struct test test = begin_test(origins, LLVMGetOperand(marker, 0), CHECK_HOST_ATOMIC);

	ir_before(marker);
	test.limit = LLVMBuildSelect(ir.builder, LLVMGetOperand(marker, 1), test.limit,
				     ir_i64(UINT64_MAX), "");
	if (!LLVMIsNull(LLVMGetOperand(marker, 1)))
		add_test(marker, test);
}

static LLVMValueRef stored_size(LLVMValueRef value)
{
	return ir_i64(ir_store_size_of(LLVMTypeOf(value)));
}

/* A call copies each struct that it passes by value. */
static void guard_call(struct origins *origins, LLVMValueRef call)
{
	for (unsigned int i = 0; i < LLVMCountParams(ir_callee(call)); i++) {
		LLVMAttributeRef by_value = ir_attribute(ir_callee(call), i + 1, "byval");

		if (by_value)
			guard(origins, call, i,
			      ir_i64(ir_size_of(LLVMGetTypeAttributeValue(by_value))), CHECK_READ);
	}
}

static void guard_instruction(struct origins *origins, LLVMValueRef value)
{
	if (LLVMIsALoadInst(value)) {
		guard(origins, value, 0, stored_size(value), CHECK_READ);
	} else if (LLVMIsAStoreInst(value)) {
		guard(origins, value, 1, stored_size(LLVMGetOperand(value, 0)), CHECK_WRITE);
	} else if (ir_address(value)) {
		guard(origins, value, 0, stored_size(LLVMGetOperand(value, 1)), CHECK_WRITE);
	} else if (ir_calls(value, "llvm.mem")) {
		if (ir_is_pointer(LLVMGetOperand(value, 1)))
			guard(origins, value, 1, LLVMGetOperand(value, 2), CHECK_READ);
		guard(origins, value, 0, LLVMGetOperand(value, 2), CHECK_WRITE);
	} else if (ir_calls(value, CHECK_SCOPE_NAME)) {
		guard_scope(origins, value);
	} else if (ir_calls(value, MONITOR_MARK_NAME)) {
		ir_before(value);
		monitor_call(value, mark_read(value));
	} else if (ir_callee(value)) {
		guard_call(origins, value);
	}
}

static void instrument_function(LLVMValueRef function, const struct kernel *kernel)
{
	struct value_list instructions = ir_instructions(function);
	struct origins origins = { function, kernel, instructions.items[0] };

	if (is_monitored)
		uninitialized_instrument(&origins, &instructions);
	for (size_t i = 0; i < instructions.count; i++)
		guard_instruction(&origins, instructions.items[i]);
	for (size_t i = 0; i < instructions.count; i++)
		if (ir_calls(instructions.items[i], CHECK_PREFIX))
			ir_replace(instructions.items[i], LLVMGetOperand(instructions.items[i], 0));
}

static void flag_lookups(const struct kernel_list *kernels)
{
	struct value_set users = {};

	value_set_add_users_of_name(&users, CHECK_LOOKUP_NAME);
	value_set_add_callers(&users);
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		if (value_set_has(&users, kernel->item))
			kernel->info.flags |= CHECK_KERNEL_LOOKS_UP;
	}
}

void check_instrument(const struct kernel_list *kernels)
{
	struct map kernels_by_item = {};
	struct value_list functions;

	if (!is_on)
		return;
	/* A pointer can be its own operand only where nothing runs. */
	target_run_passes(NULL, "function(unreachableblockelim)");
	for (size_t i = 0; i < kernels->count; i++)
		map_put(&kernels_by_item, kernels->items[i]->item, kernels->items[i]);
	functions = ir_defined_functions();
	for (size_t i = 0; i < functions.count; i++)
		instrument_function(functions.items[i],
				    map_get(&kernels_by_item, functions.items[i]));
	flag_lookups(kernels);
	monitor_flag_kernels(kernels);
	for (size_t i = 0; i < functions.count && debug_keeps_variables(); i++)
		variables_return_to_memory(functions.items[i]);
	debug_drop_if_unwanted();
}
