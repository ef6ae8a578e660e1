/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The fixture of the OpenCL tests. Each must leave nothing that keeps its context alive. */
#ifndef SVMDEV_TESTS_OPENCL_FIXTURE_H
#define SVMDEV_TESTS_OPENCL_FIXTURE_H

#include <sanitizer/lsan_interface.h>
#include <semaphore.h>
#include <time.h>

#include "support/device.h"
#include "support/harness.h"
#include "support/opencl.h"

/* A call that returns a pointer, and whose last argument this adds, must fail with @code. */
#define EXPECT_NONE(code, function, ...)                       \
	do {                                                   \
		cl_int err_ = CL_SUCCESS;                      \
		EXPECT_EQ(NULL, function(__VA_ARGS__, &err_)); \
		EXPECT_EQ(code, err_);                         \
	} while (0)

#define EXPECT_TEXT(text, part)                      \
	do {                                         \
		const char *text_ = (text);          \
		EXPECT_NE(NULL, strstr(text_, part)) \
		TH_LOG("the text is: %s", text_);    \
	} while (0)

/* The value of a clGet*Info() query, which must have the size of @type. */
#define info_of(type, function, ...)                                                \
	({                                                                          \
		size_t size_;                                                       \
		type value_;                                                        \
		opencl_must(function(__VA_ARGS__, sizeof(type), &value_, &size_));  \
		opencl_must(size_ == sizeof(type) ? CL_SUCCESS : CL_INVALID_VALUE); \
		value_;                                                             \
	})

/* The answer to a query for a string. */
#define text_of(function, ...)                                                  \
	({                                                                      \
		static char text_[4096];                                        \
		opencl_must(function(__VA_ARGS__, sizeof(text_), text_, NULL)); \
		text_;                                                          \
	})

/* Calls a function that makes an object, and adds its last argument. It must succeed. */
#define create(function, ...)                                     \
	({                                                        \
		cl_int err_;                                      \
		__auto_type made_ = function(__VA_ARGS__, &err_); \
		opencl_must(err_);                                \
		made_;                                            \
	})

/* Leaves the release of a handle to the end of the test. */
#define own(handle) ((__typeof__(handle))own_handle(handle))

static void *owned[256];
static unsigned int owned_count;

static inline void *own_handle(void *handle)
{
	opencl_must(owned_count < ARRAY_SIZE(owned) ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
	owned[owned_count++] = handle;
	return handle;
}

/* Returns false after ten seconds. */
static inline bool await(sem_t *semaphore)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += 10;
	return !sem_timedwait(semaphore, &deadline);
}

static inline void post_for_context(cl_context context, void *semaphore)
{
	sem_post(semaphore);
}

/* A seeded number below @limit. */
static inline size_t pick(size_t limit)
{
	static unsigned short seed[3] = { 5, 23, 71 };

	return nrand48(seed) % limit;
}

static inline void scramble(void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)bytes)[i] = pick(256);
}

static struct opencl cl;

FIXTURE(opencl)
{
	sem_t destroyed;
};

FIXTURE_SETUP(opencl)
{
	opencl_open(&cl);
	sem_init(&self->destroyed, 0, 0);
	opencl_must(clSetContextDestructorCallback(cl.context, post_for_context, &self->destroyed));
}

FIXTURE_TEARDOWN(opencl)
{
	/* What a failed test leaves may never end. */
	if (!__test_passed(_metadata))
		return;
	while (owned_count)
		svmdev_release(owned[--owned_count]);
	opencl_close(&cl);
	EXPECT_TRUE(await(&self->destroyed));
#ifdef __SANITIZE_ADDRESS__
	/* The harness leaves by _exit(), which skips this. */
	EXPECT_EQ(0, __lsan_do_recoverable_leak_check());
#endif
}

#endif
