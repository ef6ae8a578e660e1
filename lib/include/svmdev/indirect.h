/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Virtual functions and function pointers in kernels. On the host the marks mean nothing, so one
 * definition of a class serves both sides.
 */
#ifndef SVMDEV_INDIRECT_H
#define SVMDEV_INDIRECT_H

#ifdef __SVMDEV__
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#pragma clang diagnostic ignored "-Wundefined-inline"

/* For a function that kernels may call indirectly. Each override needs its own mark. */
#define SVMDEV_INDIRECTLY_CALLABLE_IN(set) __attribute__((annotate("svmdev.set." #set)))

/* For a kernel that calls the functions of @set. It may have several. */
#define SVMDEV_INDIRECT_CALLS_TO(set) SVMDEV_INDIRECTLY_CALLABLE_IN(set)

/* For a virtual function that has a slot here, but whose body only the host has. */
#define SVMDEV_HOST_ONLY inline

/* It makes the kernel svmdev_bind_NAME, which svmdev_bind() runs. @name is one identifier. */
#define SVMDEV_BINDABLE_FUNCTION(name)                             \
	kernel void svmdev_bind_##name(ulong address)              \
	{                                                          \
		__svmdev_bind_function(address, (ulong)(&(name))); \
	}

#ifdef __cplusplus
#include <svmdev/indirect.hpp>
#else
void __svmdev_bind_function(ulong host, ulong device);
#endif

#else
#define SVMDEV_INDIRECTLY_CALLABLE_IN(...)
#define SVMDEV_HOST_ONLY
#endif

/* The same marks, for the set that has no name. */
#define SVMDEV_INDIRECTLY_CALLABLE SVMDEV_INDIRECTLY_CALLABLE_IN()
#define SVMDEV_INDIRECT_CALLS	   SVMDEV_INDIRECT_CALLS_TO()

#endif
