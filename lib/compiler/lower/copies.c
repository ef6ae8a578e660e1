// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "copies.h"

/* Longer copies are better left whole, for LLVM to split by the fields that are used. */
#define SHORT_BYTES_MAX 7

static bool is_short_copy(LLVMValueRef call)
{
	return ir_calls(call, "llvm.memcpy.") && LLVMIsAConstantInt(LLVMGetOperand(call, 2)) &&
	       LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2)) <= SHORT_BYTES_MAX &&
	       LLVMIsNull(LLVMGetOperand(call, 3)); /* it is not volatile */
}

static void expand(LLVMValueRef call)
{
	uint64_t size = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2));

	ir_before(call);
	for (uint64_t done = 0; done < size;) {
		LLVMTypeRef type = ir_integer_type(size - done >= 4 ? 32 :
						   size - done >= 2 ? 16 :
								      8);
		LLVMValueRef piece =
			ir_load(type, ir_offset(LLVMGetOperand(call, 1), ir_i64(done)), 1);

		ir_store(piece, ir_offset(LLVMGetOperand(call, 0), ir_i64(done)), 1);
		done += ir_size_of(type);
	}
	LLVMInstructionEraseFromParent(call);
}

void copies_expand_short(LLVMValueRef function)
{
	struct value_list all = ir_instructions(function);

	for (size_t i = 0; i < all.count; i++)
		if (is_short_copy(all.items[i]))
			expand(all.items[i]);
}
