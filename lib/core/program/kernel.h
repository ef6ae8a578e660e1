/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A kernel and its arguments. As in OpenCL, one thread at a time may set them. */
#ifndef SVMDEV_CORE_PROGRAM_KERNEL_H
#define SVMDEV_CORE_PROGRAM_KERNEL_H

#include "core/memory/buffer.h"
#include "core/program/program.h"

struct request;

struct kernel_arg {
	bool set;
	bool warned; /* the checker has warned of how it was set */
	size_t local_size;
	struct buffer *buffer; /* a weak reference, or NULL */
};

enum kernel_list {
	KERNEL_SVM_POINTERS,
	KERNEL_USM_POINTERS,
	KERNEL_LISTS,
};

struct pointer_list {
	void **pointers;
	size_t count;
};

/* A kernel's code for one device. Both are NULL if its program is not built for that. */
struct kernel_code {
	const struct binary_kernel *info;
	struct owned_binary *binary;
};

struct kernel {
	struct object object;
	struct program *program;
	/* For its first device. The other devices' kernels have the same arguments. */
	const struct binary_kernel *info;
	struct kernel_code *codes; /* for each member of the context */
	size_t variables_size; /* of its variables in local memory, the largest on any device */
	unsigned int unset_count;
	unsigned int buffer_count;
	size_t local_size; /* its own variables and its local arguments */
	unsigned char *block; /* the arguments, as the code reads them */

	/*
	 * From clSetKernelExecInfo(): the memory that it may use besides its arguments. The checker
	 * enforces this, and a blocking free uses it to decide which launches to wait for.
	 */
	struct pointer_list declared[KERNEL_LISTS];
	unsigned int indirect_access; /* bits of enum memory_class */
	bool system_svm_off;

	struct kernel_arg args[];
};

cl_int kernel_create(struct program *program, const char *name, struct kernel **kernel);
cl_int kernel_clone(const struct kernel *source, struct kernel **kernel);

/* Whether each device that @program is built for has the kernel, with the same arguments. */
bool kernel_is_on_all_devices(const struct program *program, const char *name);

/* Refuses with @code, because the kernel was not built for @member. */
cl_int kernel_refuse_member(const struct kernel *kernel, const struct member *member, cl_int code);

/* Refuses a kernel with BINARY_KERNEL_UNSUPPORTED, and says which feature the device lacks. */
static inline cl_int kernel_refuse_lacking(const struct kernel *kernel)
{
	return refuse(kernel->program->context, CL_INVALID_KERNEL,
		      "kernel \"%s\" cannot run: it %s", kernel->info->name,
		      kernel->info->attributes);
}

static inline bool arg_is_pointer(const struct binary_arg *arg)
{
	return arg->kind == BINARY_ARG_GLOBAL || arg->kind == BINARY_ARG_CONSTANT;
}

/* Refuses with CL_INVALID_ARG_INDEX, or gives the argument's description. */
cl_int kernel_arg_info(const struct kernel *kernel, unsigned int index,
		       const struct binary_arg **arg);

/* As clSetKernelArg(), for all but a pointer to global or constant memory. */
cl_int kernel_set_arg(struct kernel *kernel, unsigned int index, size_t size, const void *value);

/* As clSetKernelArgSVMPointer(). */
cl_int kernel_set_svm_pointer(struct kernel *kernel, unsigned int index, const void *pointer);

/*
 * Has the checker report why @pointer is a bad argument. Returns @code, or 0 without the checker.
 */
cl_int kernel_refuse_pointer(const struct kernel *kernel, unsigned int index, cl_int code,
			     const void *pointer);

/* These set a global or constant argument, unchecked. */
void kernel_set_address(struct kernel *kernel, unsigned int index, const void *address);
void kernel_set_buffer(struct kernel *kernel, unsigned int index, struct buffer *buffer);

/* Replaces one of the lists of clSetKernelExecInfo(). */
cl_int kernel_declare(struct kernel *kernel, enum kernel_list list, void *const *pointers,
		      size_t count);

/*
 * Makes the checks of clEnqueueNDRangeKernel() and fills in @request, which points to the kernel's
 * arguments. @offset and @local may be NULL. An empty range gives DEVICE_NOP.
 */
cl_int request_launch(struct request *request, const struct member *member,
		      const struct kernel *kernel, unsigned int dims, const size_t *offset,
		      const size_t *global, const size_t *local);

/* The same, but the kernel's arguments need not be set. */
cl_int request_range(struct request *request, const struct member *member,
		     const struct kernel *kernel, unsigned int dims, const size_t *offset,
		     const size_t *global, const size_t *local);

/* Shrinks a launch's groups to a uniform size that a program could ask for. */
void request_narrow_groups(struct request *request);

#endif
