// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "service.h"
#include "support/context.h"

LLVMValueRef service_call(LLVMValueRef service, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
	LLVMValueRef item = LLVMBuildTrunc(ir.builder, context_get(CONTEXT_LINEAR), ir.i32, "");

	return ir_call_pointer(ir.i64, context_pointer(GROUP_FIELD(service), ir.pointer),
			       VALUES(context_get(CONTEXT_GROUP), item, service, a, b, c));
}

static uint16_t abi_type_of(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);
	LLVMTypeRef element = ir_element(type);
	enum abi_kind kind = ABI_KIND_FLOAT;

	if (ir_is_kind(element, LLVMIntegerTypeKind))
		kind = ABI_KIND_INTEGER;
	else if (ir_is_kind(element, LLVMPointerTypeKind))
		kind = ABI_KIND_POINTER;
	if (ir_size_of(element) > sizeof(uint64_t) || ir_element_count(type) > 16)
		fail(STATUS_BUILD_ERROR, "'%s' passes printf() a type that it cannot print",
		     ir_source_name(ir_current_function()));
	return ABI_TYPE(kind, ir_size_of(element), ir_element_count(type));
}

static size_t packed_size(uint16_t type)
{
	return align_up((size_t)ABI_TYPE_ELEMENT_SIZE(type) * ABI_TYPE_COUNT(type), 8);
}

/* The calls of printf() in a function share one variable for their values, as large as needed. */
static LLVMValueRef print_buffer(size_t size)
{
	static struct map buffers;
	LLVMValueRef old = map_get(&buffers, ir_current_function()), new;

	if (old && ir_size_of(LLVMGetAllocatedType(old)) >= size)
		return old;
	new = ir_variable(LLVMArrayType2(ir.i64, larger(size / 8, 1)));
	if (old)
		ir_replace(old, new);
	map_put(&buffers, ir_current_function(), new);
	return new;
}

LLVMValueRef service_printf(LLVMValueRef call)
{
	size_t count = LLVMGetNumArgOperands(call) - 1, size = 0;
	uint16_t *types = allocate(count + 1, sizeof(*types));
	LLVMValueRef values, format, table, result;

	for (size_t i = 0; i < count; i++) {
		types[i] = abi_type_of(LLVMGetOperand(call, i + 1));
		size += packed_size(types[i]);
	}
	values = print_buffer(size);
	size = 0;
	for (size_t i = 0; i < count; i++) {
		ir_store(LLVMGetOperand(call, i + 1), ir_offset(values, ir_i64(size)), 8);
		size += packed_size(types[i]);
	}
	format = LLVMBuildPtrToInt(ir.builder, LLVMGetOperand(call, 0), ir.i64, "");
	table = LLVMConstStringInContext2(ir.context, (const char *)types,
					  (count + 1) * sizeof(*types), true);
	table = ir_add_constant(table, sizeof(uint64_t));
	result = service_call(ir_i32(ABI_SERVICE_PRINTF), format,
			      LLVMBuildPtrToInt(ir.builder, table, ir.i64, ""),
			      LLVMBuildPtrToInt(ir.builder, values, ir.i64, ""));
	return LLVMBuildTrunc(ir.builder, result, ir.i32, "");
}
