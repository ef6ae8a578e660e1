/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Calls from a kernel to the engine that runs it, through abi_group.service. */
#ifndef SVMDEV_COMPILER_LOWER_SERVICE_H
#define SVMDEV_COMPILER_LOWER_SERVICE_H

#include "support/ir.h"

/* Builds a call of the abi_service @service, in a function that takes the context. */
LLVMValueRef service_call(LLVMValueRef service, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c);

/* Builds what replaces a @call of printf(): it packs the arguments, and calls the service. */
LLVMValueRef service_printf(LLVMValueRef call);

#endif
