/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Portable IR: clang's unoptimized spir64 bitcode, whose units are linked into ir.module. */
#ifndef SVMDEV_COMPILER_FRONT_UNITS_H
#define SVMDEV_COMPILER_FRONT_UNITS_H

#include "support/ir.h"

LLVMModuleRef units_parse(struct binary_bytes bitcode);
void units_add(LLVMModuleRef unit);
struct binary_bytes units_bitcode(void);

/*
 * Build options that later passes need. Each is kept as named metadata, so it also holds for
 * whatever the unit is linked into, and when a saved binary is compiled again.
 */
enum unit_mark {
	UNIT_UNOPTIMIZED,
	UNIT_DEBUG,
	UNIT_VECTORIZER_REPORT,
	UNIT_FLUSH_DENORMALS,
};

void units_mark(enum unit_mark mark);
bool units_have_mark(enum unit_mark mark);

#endif
