/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The fixture of the native tests. NAME.c runs the kernels of NAME.cl, built with OPTIONS. */
#ifndef SVMDEV_TESTS_NATIVE_FIXTURE_H
#define SVMDEV_TESTS_NATIVE_FIXTURE_H

#include <stdatomic.h>

#include "support/device.h"
#include "support/harness.h"
#include "support/native.h"

#define EXPECT_HAS(text, part)                           \
	do {                                             \
		const char *text_ = (text);              \
		EXPECT_NE(NULL, strstr(text_, part))     \
		TH_LOG("no \"%s\" in: %s", part, text_); \
	} while (0)

/* @call must fail with @code, and its reason must have @part. */
#define EXPECT_REFUSED(code, part, call)                                                 \
	do {                                                                             \
		EXPECT_EQ(_Generic(call, cl_int: (code), default: 0), (intptr_t)(call)); \
		EXPECT_EQ(code, svmdev_error());                                         \
		EXPECT_HAS(svmdev_reason(), part);                                       \
	} while (0)

#define ONLY_ON_ACCEL(reason)                                                               \
	do {                                                                                \
		if (!native_is_accel(&native))                                              \
			SKIP(return, "on %s, " reason, svmdev_device_name(native.context)); \
	} while (0)

/* An argument that points to a variable or a string constant, on any device. */
#define SHARED(object) POINTER(native_share(&native, &(object), sizeof(object)))

#ifndef SOURCE
#define SOURCE kernels_text
#include "support/kernels-text.h"
#endif

static struct native native;

FIXTURE(native)
{
	int unused;
};

FIXTURE_SETUP(native)
{
	native_open(&native, SOURCE, OPTIONS);
}

FIXTURE_TEARDOWN(native)
{
	/* What a failed test leaves may never end. */
	if (__test_passed(_metadata))
		native_close(&native);
}

#endif
