/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_COMPILER_SUPPORT_STACK_H
#define SVMDEV_COMPILER_SUPPORT_STACK_H

/*
 * Calls @function on a stack whose size does not depend on the user's limits. If that overflows,
 * the build fails with an error that says why.
 */
void stack_run(void (*function)(void *), void *data);

#endif
