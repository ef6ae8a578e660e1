/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What target/x86_64/ and target/arm64/ each provide. The compiler is built with one of them. */
#ifndef SVMDEV_COMPILER_TARGET_CPU_ARCH_H
#define SVMDEV_COMPILER_TARGET_CPU_ARCH_H

#include "target/target.h"

struct arch {
	const char *triple;
	const struct target *targets;
	size_t target_count;
	uint16_t elf_machine;
	uint32_t address_relocation; /* the type that stores a whole address */
	uint8_t trap_byte; /* code that is filled with it traps */
};

extern const struct arch arch;

/* Registers LLVM's back end. */
void arch_start(void);

/* The processor's own rewrites, before and after the work-items are put in lanes. */
void arch_prepare(const struct target *target);
void arch_finish(const struct target *target);

/* Builds code that turns the flushing of denormal results on or off, if the processor can. */
void arch_flush_denormals(bool flush);

/*
 * Makes the instruction or word at @bytes, whose offset in the loaded code is @place, refer to the
 * offset @value. The code will be loaded at a multiple of FORMAT_PAGE.
 */
void arch_relocate(uint32_t type, char *bytes, uint64_t place, uint64_t value);

#endif
