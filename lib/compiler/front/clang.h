/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Runs clang in this process. Its library has no C interface for that, so clang.cpp is C++. */
#ifndef SVMDEV_COMPILER_FRONT_CLANG_H
#define SVMDEV_COMPILER_FRONT_CLANG_H

#include <llvm-c/ExternC.h>
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

LLVM_C_EXTERN_C_BEGIN

/* A file that only clang sees. It hides a real one of that name. A zero must follow @text. */
struct clang_file {
	const char *name;
	const char *text;
	size_t size;
};

struct clang_job {
	const char *const *args; /* as for "clang -cc1" */
	size_t arg_count;
	const struct clang_file *const *files;
	size_t file_count;

	/* Called for each real file that clang reads, and with no text for each path it misses. */
	void (*on_lookup)(struct clang_job *job, struct clang_file file);
	/* Called with the name that an #include gives. */
	void (*on_include)(struct clang_job *job, const char *name);

	/* Set by clang_compile(). */
	const char *log;
	bool unrepeatable; /* the result depends on something that on_lookup() was not told */
};

/* Returns unoptimized IR, or NULL if the source has errors. */
LLVMModuleRef clang_compile(struct clang_job *job, LLVMContextRef context);

LLVM_C_EXTERN_C_END

#endif
