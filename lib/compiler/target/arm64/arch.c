// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <elf.h>
#include <llvm-c/Target.h>
#include <string.h>

#include "check/check.h"
#include "target/cpu/arch.h"

/* adrp gives an address without these low bits, and a second instruction adds them. */
#define ADRP_SHIFT 12

#define BRANCH_BITS 26

static const struct target targets[] = {
	{
		.name = "armv8-a",
		.processor = "generic",
		.vector_size = 16,
		.vector_registers = 32,
		.has_fma = true,
		.converts_longs = true,
	},
};

const struct arch arch = {
	.triple = "aarch64-unknown-linux-gnu",
	.targets = targets,
	.target_count = ARRAY_SIZE(targets),
	.elf_machine = EM_AARCH64,
	.address_relocation = R_AARCH64_ABS64,
	.trap_byte = 0,
};

void arch_start(void)
{
	LLVMInitializeAArch64TargetInfo();
	LLVMInitializeAArch64Target();
	LLVMInitializeAArch64TargetMC();
	LLVMInitializeAArch64AsmPrinter();
}

/* LLVM's SPIR-V back end calls an update relaxed when its source had the default order. */
static void assume_strongest_order(LLVMValueRef atomic)
{
	const LLVMAtomicOrdering order = LLVMAtomicOrderingSequentiallyConsistent;

	if (!ir_metadata(atomic, CHECK_ANY_ORDER_METADATA))
		return;
	if (LLVMIsAAtomicCmpXchgInst(atomic)) {
		LLVMSetCmpXchgSuccessOrdering(atomic, order);
		LLVMSetCmpXchgFailureOrdering(atomic, order);
	} else {
		LLVMSetOrdering(atomic, order);
	}
}

void arch_prepare(const struct target *target)
{
	ir_visit_instructions(assume_strongest_order);
}

/*
 * OpenCL 1.2 kernels pass data between groups with an atomic and then a volatile read. That works
 * on GPUs, but this processor could do the read first.
 */
static void acquire_before_volatile(LLVMValueRef load)
{
	unsigned int space;

	if (!LLVMIsALoadInst(load) || !LLVMGetVolatile(load) ||
	    LLVMGetOrdering(load) != LLVMAtomicOrderingNotAtomic)
		return;
	space = ir_address_space(ir_address(load));
	if (space != SPACE_GLOBAL && space != SPACE_GENERIC)
		return;
	ir_before(load);
	LLVMBuildFence(ir.builder, LLVMAtomicOrderingAcquire, false, "");
}

void arch_finish(const struct target *target)
{
	ir_visit_instructions(acquire_before_volatile);
}

/*
 * The processor's mode would flush operands too, which builtins such as vstore_half() must see as
 * they are. Denormals cost no time here, and OpenCL lets a compiler keep them.
 */
void arch_flush_denormals(bool flush)
{
}

/* Puts the low @width bits of @value in the instruction, from its bit @first. */
static void set_field(char *bytes, unsigned int first, unsigned int width, uint64_t value)
{
	uint32_t mask = (uint32_t)((1ULL << width) - 1) << first, instruction;

	memcpy(&instruction, bytes, sizeof(instruction));
	instruction = (instruction & ~mask) | (value << first & mask);
	memcpy(bytes, &instruction, sizeof(instruction));
}

/* A load or a store counts its offset in units of its own size, which is 1 << @scale. */
static void set_low_bits(char *bytes, uint64_t value, unsigned int scale)
{
	set_field(bytes, 10, ADRP_SHIFT, value % (1 << ADRP_SHIFT) >> scale);
}

static void set_branch(char *bytes, int64_t instructions)
{
	if (instructions < -(1 << (BRANCH_BITS - 1)) || instructions >= 1 << (BRANCH_BITS - 1))
		fail(STATUS_BUILD_ERROR, "the code exceeds the 128 MiB that a call can span");
	set_field(bytes, 0, BRANCH_BITS, instructions);
}

/* The types are those of "ELF for the Arm 64-bit Architecture" that the small code model uses. */
void arch_relocate(uint32_t type, char *bytes, uint64_t place, uint64_t value)
{
	uint64_t pages = (value >> ADRP_SHIFT) - (place >> ADRP_SHIFT), distance = value - place;

	switch (type) {
	case R_AARCH64_PREL32:
		return set_field(bytes, 0, 32, distance);
	case R_AARCH64_CALL26:
	case R_AARCH64_JUMP26:
		return set_branch(bytes, (int64_t)distance / 4);
	case R_AARCH64_ADR_PREL_PG_HI21:
		set_field(bytes, 29, 2, pages);
		return set_field(bytes, 5, 19, pages >> 2);
	case R_AARCH64_ADD_ABS_LO12_NC:
	case R_AARCH64_LDST8_ABS_LO12_NC:
		return set_low_bits(bytes, value, 0);
	case R_AARCH64_LDST16_ABS_LO12_NC:
		return set_low_bits(bytes, value, 1);
	case R_AARCH64_LDST32_ABS_LO12_NC:
		return set_low_bits(bytes, value, 2);
	case R_AARCH64_LDST64_ABS_LO12_NC:
		return set_low_bits(bytes, value, 3);
	case R_AARCH64_LDST128_ABS_LO12_NC:
		return set_low_bits(bytes, value, 4);
	default:
		fail(STATUS_INTERNAL_ERROR, "relocation type %u", type);
	}
}
