/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Code generation takes most of a build's time. So the functions of a large program are partitioned
 * among child processes, each of which emits one object.
 */
#ifndef SVMDEV_COMPILER_TARGET_CPU_OBJECTS_H
#define SVMDEV_COMPILER_TARGET_CPU_OBJECTS_H

#include "support/util.h"

DECLARE_LIST(object_list, const char *);

/* Returns the bytes of each ELF object. If there is debugging information, there is only one. */
struct object_list objects_emit(void);

#endif
