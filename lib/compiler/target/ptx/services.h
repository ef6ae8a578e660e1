/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* On the GPU the services of abi.h are functions in the program: see builtins/output.cl. */
#ifndef SVMDEV_COMPILER_TARGET_PTX_SERVICES_H
#define SVMDEV_COMPILER_TARGET_PTX_SERVICES_H

#include "support/ir.h"

#define SERVICES_LEAVE "__svmdev_leave"

/* Declares a service if the program may need any, so that all are linked with the builtins. */
void services_declare(void);

/* Makes calls through abi_group.service direct. That field then points to a struct ptx_item. */
void services_bind(void);

/* Whether @function reaches any service, and whether it reaches that of streams. */
bool services_are_used_by(LLVMValueRef function);
bool services_stream_is_used_by(LLVMValueRef function);

/* Removes the wait for a printf()'s result, which comes from the host, if the result is unused. */
void services_drop_unused_results(void);

#endif
