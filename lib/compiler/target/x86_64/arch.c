// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <elf.h>
#include <llvm-c/Target.h>
#include <string.h>

#include "base/arch/cpu.h"
#include "doubling.h"
#include "rsqrt.h"
#include "target/cpu/arch.h"
#include "ternary.h"

/*
 * The flush-to-zero bit. Denormals-are-zero stays off, as builtins such as vstore_half() must see
 * denormal operands as they are.
 */
#define MXCSR_FLUSH_RESULTS 0x8000

static LLVMValueRef permute_avx512(LLVMValueRef low, LLVMValueRef high, LLVMValueRef indices)
{
	return ir_call(ir_intrinsic("llvm.x86.avx512.vpermi2var.d.512", NULL, 0),
		       VALUES(low, indices, high));
}

static const struct target targets[] = {
	{ .name = "x86-64-v2",
	  .processor = "x86-64-v2",
	  .vector_size = 16,
	  .vector_registers = 16 },
	{
		.name = "x86-64-v3",
		.processor = "x86-64-v3",
		.vector_size = 32,
		.vector_registers = 16,
		.has_fma = true,
		.has_masked_moves = true,
	},
	{
		.name = "x86-64-v4",
		.processor = "x86-64-v4",
		.vector_size = 64,
		.vector_registers = 32,
		.has_fma = true,
		.converts_longs = true,
		.has_masked_moves = true,
		.has_mask_registers = true,
		.permute = permute_avx512,
	},
};

const struct arch arch = {
	.triple = "x86_64-unknown-linux-gnu",
	.targets = targets,
	.target_count = ARRAY_SIZE(targets),
	.elf_machine = EM_X86_64,
	.address_relocation = R_X86_64_64,
	.trap_byte = 0xcc,
};

void arch_start(void)
{
	LLVMInitializeX86TargetInfo();
	LLVMInitializeX86Target();
	LLVMInitializeX86TargetMC();
	LLVMInitializeX86AsmPrinter();
}

void arch_prepare(const struct target *target)
{
	if (target->has_mask_registers)
		rsqrt_mark();
}

void arch_finish(const struct target *target)
{
	if (!target->has_mask_registers)
		return;
	rsqrt_lower();
	ternary_combine();
	doubling_avoid_bytes();
}

void arch_flush_denormals(bool flush)
{
	uint32_t mode = FLOAT_MODE_DEFAULT | (flush ? MXCSR_FLUSH_RESULTS : 0);
	LLVMValueRef variable = ir_variable(ir.i32);

	ir_store(ir_i32(mode), variable, sizeof(mode));
	ir_call(ir_intrinsic("llvm.x86.sse.ldmxcsr", NULL, 0), VALUES(variable));
}

void arch_relocate(uint32_t type, char *bytes, uint64_t place, uint64_t value)
{
	uint32_t distance = value - place;

	if (type != R_X86_64_PC32 && type != R_X86_64_PLT32)
		fail(STATUS_INTERNAL_ERROR, "relocation type %u", type);
	memcpy(bytes, &distance, sizeof(distance));
}
