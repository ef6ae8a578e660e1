/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Machine code takes LLVM most of a build's time. So a large program's functions are shared out
 * between processes, and each of those makes an object.
 */
#ifndef SVMDEV_COMPILER_TARGET_CPU_OBJECTS_H
#define SVMDEV_COMPILER_TARGET_CPU_OBJECTS_H

#include "support/util.h"

DECLARE_LIST(object_list, const char *);

/* Returns the bytes of each ELF object. If there is debugging information, there is only one. */
struct object_list objects_emit(void);

#endif
