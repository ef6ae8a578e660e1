/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * With -g, code records in a struct abi_position which work-items run and what they access, so that
 * a fault can be blamed on one of them. These functions build those stores.
 */
#ifndef SVMDEV_COMPILER_DEBUG_POSITION_H
#define SVMDEV_COMPILER_DEBUG_POSITION_H

#include "support/ir.h"

void position_note_items(LLVMValueRef group, LLVMValueRef first, LLVMValueRef count);

/* Whether vector code should note this instruction of the scalar code. */
bool position_wants(LLVMValueRef instruction);

/* @addresses is a vector of pointers, or the first lane's pointer if there is a @stride. */
void position_note_access(LLVMValueRef group, LLVMValueRef access, LLVMValueRef mask,
			  LLVMValueRef addresses, int64_t stride);

#endif
