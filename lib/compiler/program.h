/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The compiler's passes, in order, with the folder of each:
 *
 *  1. front/      clang, or the reader in front/spirv/, makes portable IR. main.c links the units.
 *  2. resolve/    Images become values, and kernels that need what the device lacks are removed.
 *                 Indirect calls become direct ones. The library in builtins/ is linked in.
 *     lower/      Ids, printf() and local variables become hidden parameters, the "context".
 *
 * For NVIDIA's GPUs, target/ptx/ does the rest. For a CPU, optimize.c runs these:
 *
 *  3. lower/      Nearly every call is inlined.
 *  4. check/      For the checker, each memory access gets a bounds test.
 *  5. simplify.c  LLVM optimizes the code of one work-item.
 *  6. workgroup/  Barriers cut each kernel into regions, and the values between them get storage.
 *  7. vectorize/  Each region gets variants that run several work-items in the lanes of a vector.
 *  8. workgroup/  Loops over the work-items of a group call those, in the kernel's entry.
 *  9. lower/      Long functions are outlined in parts, and LLVM optimizes once more.
 * 10. target/     LLVM makes objects, and target/cpu/ links them into code with no imports.
 *
 * debug/ carries debugging information through all of these, and adds the counters for coverage.
 * support/ has the helpers for LLVM's C API, and the analyses of control flow and divergence.
 * program.c runs all from step 2 on.
 */
#ifndef SVMDEV_COMPILER_PROGRAM_H
#define SVMDEV_COMPILER_PROGRAM_H

#include "target/target.h"
#include "debug/coverage.h"
#include "resolve/lacking.h"
#include "support/kernel.h"

struct program {
	struct kernel_list kernels; /* the last is the constructor, if there is one */
	struct kernel_info_list lacking; /* the kernels that cannot run on this device */
	struct counter_list counters; /* for coverage */
	bool has_constructor;
	bool optimize;
};

/* Sets the target, code, kernels and size of variables in @binary. It uses up ir.module. */
void program_build(struct binary *binary, const struct target *target);

#endif
