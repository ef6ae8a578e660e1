/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Errors. To refuse a call is to return an error code, and to record a sentence that says why. */
#ifndef SVMDEV_CORE_ERROR_H
#define SVMDEV_CORE_ERROR_H

#include <CL/cl.h>

#include "base/util.h"

struct context;

/*
 * Keeps @code and the reason as this thread's last error. The reason also goes to the callback of
 * @context, which may be NULL, and with SVMDEV_DEBUG=1 to stderr. Hold no lock.
 */
__printf(3, 4) void error_report(struct context *context, cl_int code, const char *format, ...);

/* The same, as an expression whose value is @code. */
#define refuse(context, code, ...)                           \
	({                                                   \
		cl_int refusal = (code);                     \
		error_report(context, refusal, __VA_ARGS__); \
		refusal;                                     \
	})

#define refuse_no_memory(context) refuse(context, CL_OUT_OF_HOST_MEMORY, "out of memory")

/* Only gives @reason to the callback. */
void error_notify(struct context *context, const char *reason);

/*
 * Between these two calls, this thread's messages for the context's callback are held back. The
 * second delivers them. They let a caller refuse under a lock that the callback might need too.
 * They do not nest.
 */
void error_defer_begin(void);
void error_defer_end(void);

/* Sets this thread's last error without calling the callback, which has had it already. */
void error_set(cl_int code, const char *reason);

/*
 * Prints why a command failed on stderr, as many programs never ask. Past a burst, it prints one
 * line a second. Under SVMDEV_CHECK=fatal it then ends the process.
 */
void error_print_failure(const char *reason);

/* Ends the process if SVMDEV_CHECK is fatal. */
void error_exit_if_fatal(void);

/* Replaces control characters, so that text from the program cannot drive the terminal. */
void error_sanitize(char *text);

cl_int error_code(void);
const char *error_reason(void);

#endif
