/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_OPENCL_EXTENSION_H
#define SVMDEV_OPENCL_EXTENSION_H

/* This is clGetExtensionFunctionAddress(). */
void *find_function(const char *name);

#endif
