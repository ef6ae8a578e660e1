/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The processor that code is made for, and LLVM's passes and code generator for it. */
#ifndef SVMDEV_COMPILER_TARGET_H
#define SVMDEV_COMPILER_TARGET_H

#include "support/ir.h"

struct target {
	const char *name;
	const char *processor; /* LLVM's name for it */
	unsigned int vector_size; /* bytes in a register */
	unsigned int vector_registers;
	bool has_fma;
	bool converts_longs; /* to doubles and back, in vectors */
	bool has_masked_moves;
	bool has_mask_registers; /* and with them fast masked stores, gathers and scatters */
	/*
	 * Builds a register of the 32-bit words that @indices pick from the registers @low and
	 * @high. It ignores the indices' high bits. NULL if that takes more than one instruction.
	 */
	LLVMValueRef (*permute)(LLVMValueRef low, LLVMValueRef high, LLVMValueRef indices);
	bool is_ptx;
	bool checked; /* the full name has BINARY_TARGET_CHECKED, or it is monitored */
	bool monitored; /* the full name has BINARY_TARGET_MONITORED */
	bool covered; /* the full name ends with BINARY_TARGET_COVERED */
};

const struct target *target_named(const char *name);
const char *target_full_name(const struct target *target);

/* Turns ir.module from spir64 into a module for @target. */
void target_apply(const struct target *target, bool optimize);

/* Gives @function the attributes that every function must have. */
void target_add_attributes(LLVMValueRef function);

/* Runs a pipeline, in the notation of LLVM's opt, on @function or else on the whole module. */
void target_run_passes(LLVMValueRef function, const char *passes);

/* Returns an ELF object, or the text of PTX. */
struct binary_bytes target_emit(void);

#endif
