// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "denormals.h"
#include "target/cpu/arch.h"

#define MARK "svmdev.flushed"

void denormals_mark_flushed(void)
{
	LLVMGetOrInsertNamedMetadata(ir.module, MARK, strlen(MARK));
}

static bool are_flushed(void)
{
	return LLVMGetNamedMetadata(ir.module, MARK, strlen(MARK));
}

void denormals_begin_group(void)
{
	if (are_flushed())
		arch_flush_denormals(true);
}

void denormals_end_group(void)
{
	if (are_flushed())
		arch_flush_denormals(false);
}
