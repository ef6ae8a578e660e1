/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Makes the symbol file of linked code: see binary/symbols.h. */
#ifndef SVMDEV_COMPILER_TARGET_CPU_SYMBOL_FILE_H
#define SVMDEV_COMPILER_TARGET_CPU_SYMBOL_FILE_H

#include "linker.h"

/* Returns the binary's symbols section. */
struct binary_bytes symbol_file(const struct linker *linker);

#endif
