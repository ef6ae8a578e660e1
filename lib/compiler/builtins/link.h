/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_BUILTINS_LINK_H
#define SVMDEV_BUILTINS_LINK_H

#include <llvm-c/Types.h>

/*
 * Defines, as linkonce_odr, each function that the spir64 @module declares and the archive has, and
 * all that those call. Returns NULL, or the reason for failure.
 */
const char *builtins_link(LLVMModuleRef module, const char *archive_path);

#endif
