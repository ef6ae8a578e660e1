// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Building programs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/api.h"
#include "core/program/il.h"

#define LANGUAGE_HINT "note: this was compiled as OpenCL C 1.2. It builds with -cl-std=CL3.0.\n"

/*
 * The default language is OpenCL C 1.2, where the compiler only says that SVM atomics are
 * undeclared. If the source compiles as 3.0, this adds a note to the reason.
 */
static void hint_at_language(struct program *program, const char *options)
{
	char *reason, *later_options;
	cl_int code = error_code();

	if (code != CL_BUILD_PROGRAM_FAILURE || strstr(options, "-cl-std=") ||
	    asprintf(&later_options, "-cl-std=CL3.0 %s", options) < 0)
		return;
	if (program_would_compile(program, later_options) &&
	    asprintf(&reason, "%s%s", error_reason(), LANGUAGE_HINT) >= 0) {
		error_set(code, reason);
		free(reason);
	}
	free(later_options);
}

struct svmdev_program *svmdev_build(struct svmdev_context *context, const char *source,
				    const char *options)
{
	struct queue *queue = api_queue(context);
	struct program *program;

	if (!queue || program_create_source(queue->context, 1, &source, NULL, &program))
		return NULL;
	if (program_build(program, program->members, options)) {
		hint_at_language(program, options ?: "");
		object_release(&program->object);
		return NULL;
	}
	return (struct svmdev_program *)program;
}

struct svmdev_program *svmdev_build_spirv(struct svmdev_context *context, const void *module,
					  size_t size, const struct svmdev_constant *constants,
					  unsigned int constant_count, const char *options)
{
	struct queue *queue = api_queue(context);
	struct program *program;
	cl_int error = CL_SUCCESS;

	if (!queue || program_create_il(queue->context, module, size, &program))
		return NULL;
	if (constant_count && !constants)
		error = refuse(queue->context, CL_INVALID_VALUE, "the constants are NULL");
	for (unsigned int i = 0; !error && i < constant_count; i++)
		error = program_specialize(program, constants[i].id, constants[i].size,
					   constants[i].value);
	if (error || program_build(program, program->members, options)) {
		object_release(&program->object);
		return NULL;
	}
	return (struct svmdev_program *)program;
}

/* This interface never builds a program again, so its log does not change. */
const char *svmdev_build_log(struct svmdev_program *program)
{
	if (!api_validate_handle(program, OBJECT_PROGRAM, CL_INVALID_PROGRAM, "a program"))
		return NULL;
	return ((struct program *)program)->builds->log ?: "";
}
