// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "debug.h"
#include "position.h"
#include "support/context.h"

/* Only a signal handler reads it, so LLVM would otherwise keep just the last store. */
static void store(LLVMValueRef group, size_t field, LLVMValueRef value)
{
	LLVMSetVolatile(ir_store(value, ir_offset(group, ir_i64(field)), sizeof(uint64_t)), true);
}

void position_note_items(LLVMValueRef group, LLVMValueRef first, LLVMValueRef count)
{
	store(group, GROUP_FIELD(position.first_item), first);
	store(group, GROUP_FIELD(position.item_count), count);
}

bool position_wants(LLVMValueRef instruction)
{
	LLVMValueRef address = debug_is_on() ? ir_address(instruction) : NULL;
	unsigned int space = address ? ir_address_space(address) : 0;

	return space != SPACE_PRIVATE && space != SPACE_LOCAL;
}

void position_note_access(LLVMValueRef group, LLVMValueRef access, LLVMValueRef mask,
			  LLVMValueRef addresses, int64_t stride)
{
	LLVMValueRef data = LLVMIsALoadInst(access) ?
				    access :
				    LLVMGetOperand(access, !LLVMIsAStoreInst(access));

	store(group, GROUP_FIELD(position.mask),
	      LLVMBuildZExtOrBitCast(ir.builder, mask, ir.i64, ""));
	store(group, GROUP_FIELD(position.size), ir_i64(ir_size_of(LLVMTypeOf(data))));
	store(group, GROUP_FIELD(position.stride), ir_i64(stride));
	store(group, GROUP_FIELD(position.addresses), addresses);
}
