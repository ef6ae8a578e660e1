/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Linux's harness, with time for an emulated guest to run the compiler under KASAN. */
#ifndef SVMDEV_TESTS_HARNESS_H
#define SVMDEV_TESTS_HARNESS_H

#include <kselftest_harness.h>

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 280

#endif
