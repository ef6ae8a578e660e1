/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A kernel and its arguments. As in OpenCL, one thread at a time may set them. */
#ifndef SVMDEV_CORE_KERNEL_H
#define SVMDEV_CORE_KERNEL_H

#include "core/program.h"

struct kernel_arg {
	bool set;
	size_t local_size;
};

struct kernel {
	struct object object;
	struct program *program;
	const struct image_kernel *info;
	unsigned int unset_count;
	size_t local_size; /* its own variables and its local arguments */
	unsigned char *block; /* the arguments, as the code reads them */
	struct kernel_arg args[];
};

cl_int kernel_create(struct program *program, const char *name, struct kernel **kernel);
cl_int kernel_clone(const struct kernel *source, struct kernel **kernel);

/* Refuses with CL_INVALID_ARG_INDEX, or gives the argument's description. */
cl_int kernel_arg_info(const struct kernel *kernel, unsigned int index,
		       const struct image_arg **arg);

/* As clSetKernelArg(), for a value, a local size or a stream. */
cl_int kernel_set_arg(struct kernel *kernel, unsigned int index, size_t size, const void *value);

/* As clSetKernelArgSVMPointer(). */
cl_int kernel_set_svm_pointer(struct kernel *kernel, unsigned int index, const void *pointer);

/* Sets a global or constant argument, unchecked, to a buffer's address or to NULL. */
void kernel_set_address(struct kernel *kernel, unsigned int index, const void *address);

/*
 * Makes the checks of clEnqueueNDRangeKernel() and fills in @command, which points to the kernel's
 * arguments. @offset and @local may be NULL. An empty range gives DEVICE_NOP.
 */
cl_int command_launch(struct device_command *command, const struct kernel *kernel,
		      unsigned int dims, const size_t *offset, const size_t *global,
		      const size_t *local);

#endif
