/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Linux's harness, with time for an emulated guest to run the compiler under KASAN. */
#ifndef SVMDEV_TESTS_HARNESS_H
#define SVMDEV_TESTS_HARNESS_H

#include <kselftest_harness.h>

#undef TEST_TIMEOUT_DEFAULT
#ifdef __aarch64__
/* No run on the host fills an arm64 guest's cache, so each of its kernels is compiled there. */
#define TEST_TIMEOUT_DEFAULT 1200
#else
#define TEST_TIMEOUT_DEFAULT 280
#endif

#endif
