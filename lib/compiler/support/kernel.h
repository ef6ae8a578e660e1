/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What a kernel's declaration says about it. */
#ifndef SVMDEV_COMPILER_SUPPORT_KERNEL_H
#define SVMDEV_COMPILER_SUPPORT_KERNEL_H

#include "ir.h"

struct kernel {
	struct binary_kernel info;
	/*
	 * The function that one work-item runs. Its parameters are the kernel's arguments, with a
	 * pointer in place of each struct, and then the context.
	 */
	LLVMValueRef item;
	LLVMTypeRef *struct_types; /* for each argument that is one */
	uint32_t required_sub_group_size; /* or 0 */
	uint32_t likely_size[3]; /* see likely_size_find() */
	bool uses_sub_groups; /* of more than one work-item */
	const char *symbol; /* of its abi_entry */
};

DECLARE_LIST(kernel_list, struct kernel *);

/* @function is a spir64 kernel, or one without parameters. */
struct kernel *kernel_describe(LLVMValueRef function, size_t index);

/* These two may be given any function. The first returns 0 if no size is required. */
uint32_t kernel_required_sub_group_size(LLVMValueRef function);
bool kernel_takes_images(LLVMValueRef function); /* or samplers */

/* Fails if the compiled @kernel has sub-groups of another size than it requires. */
void kernel_check_sub_group_size(const struct kernel *kernel);

/* Whether its declaration alone shows that it depends on its groups. */
bool kernel_asks_for_groups(const struct kernel *kernel);

#endif
