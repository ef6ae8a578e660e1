/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The functions that LLVM's code generator calls by itself. They are linked into binaries. */
#ifndef SVMDEV_COMPILER_TARGET_CPU_RUNTIME_H
#define SVMDEV_COMPILER_TARGET_CPU_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

#endif
