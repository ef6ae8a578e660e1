/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_OPENCL_ABSENT_H
#define SVMDEV_OPENCL_ABSENT_H

#include "opencl/handle.h"

/* Refuses a wrong @handle, and otherwise refuses with @code because there are no @things. */
cl_int refuse_absent(void *handle, enum object_type type, cl_int code, const char *things);

#endif
