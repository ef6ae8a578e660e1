/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* SPIR-V from LLVM's back end. */
#ifndef SVMDEV_TESTS_SPIRV_H
#define SVMDEV_TESTS_SPIRV_H

#include <stddef.h>
#include <stdint.h>

struct spirv_module {
	uint32_t *words; /* from malloc() */
	size_t size; /* in bytes */
};

/* With TEST_SPIRV=-O0 or -O2, the helpers that build source do so through SPIR-V. Else NULL. */
const char *spirv_level(void);

/* @options are OpenCL's, without quotes, or NULL. A failure ends the test. */
struct spirv_module spirv_compile(const char *source, const char *options, const char *level);

#endif
