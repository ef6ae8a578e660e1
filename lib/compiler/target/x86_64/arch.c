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

/* Groups of three bytes, in as many lanes as the narrowest register has bytes. */
#define INTERLEAVED_BYTES 48

/* Code with values that fill this many registers each soon runs out of them. */
#define SPILLING_REGISTERS 4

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

/*
 * LLVM has short sequences of shuffles that take apart groups of three bytes, such as RGB pixels.
 * It uses them only for loads from address space 0, although all spaces are the same memory here.
 */
static void expose_interleaved_load(LLVMValueRef load)
{
	if (!LLVMIsALoadInst(load) || ir_element(LLVMTypeOf(load)) != ir.i8 ||
	    ir_element_count(LLVMTypeOf(load)) % INTERLEAVED_BYTES)
		return;
	ir_before(load);
	LLVMSetOperand(load, 0, LLVMBuildPointerCast(ir.builder, ir_address(load), ir.pointer, ""));
}

static bool is_likely_to_spill(LLVMValueRef function, const struct target *target)
{
	struct value_list all = ir_instructions(function);

	for (size_t i = 0; i < all.count; i++)
		if (ir_is_kind(LLVMTypeOf(all.items[i]), LLVMVectorTypeKind) &&
		    ir_size_of(LLVMTypeOf(all.items[i])) >=
			    SPILLING_REGISTERS * target->vector_size)
			return true;
	return false;
}

/* LLVM does not align a frame for the sake of its spills, so each may straddle two cache lines. */
static void align_spills(const struct target *target)
{
	struct value_list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++)
		if (is_likely_to_spill(functions.items[i], target))
			ir_add_attribute(functions.items[i], LLVMAttributeFunctionIndex,
					 "alignstack", target->vector_size);
}

void arch_finish(const struct target *target)
{
	ir_visit_instructions(expose_interleaved_load);
	align_spills(target);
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
