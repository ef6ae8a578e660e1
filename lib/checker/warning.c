// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Warnings of usage that works here, but breaks the OpenCL specification. */
#include <stdlib.h>

#include "checker/checker.h"

void check_warn(struct context *context, const char *what, const char *source, const char *fix)
{
	struct check_stack stack;
	struct report report;

	check_capture(&stack);
	report_warning(&report, what);
	if (source) {
		report_field(&report, "source");
		report_more(&report, "%s", source);
	}
	report_stack(&report, "called", &stack);
	free(report_send(&report, context, NULL, fix));
}

/* The query names no context, so the newest one hears of it. */
void check_warn_of_query(struct platform *platform)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;
	struct context *context;

	if (atomic_flag_test_and_set(&warned))
		return;
	context = check_find_platform_context(platform);
	check_warn(context, "CL_DEVICE_SVM_CAPABILITIES is read into 4 bytes", NULL,
		   "read it into a cl_device_svm_capabilities, which has 8");
	if (context)
		object_release(&context->object);
}

static void warn_of_attribute(struct context *context, const char *detail)
{
	check_warn(context, "CL_KERNEL_REQUIRE_SVM_FINE_GRAIN_BUFFER is no attribute of OpenCL C",
		   detail, "leave it out, and check CL_DEVICE_SVM_CAPABILITIES on the host");
}

static void warn_of_standard(struct context *context, const char *standard)
{
	char what[96];

	snprintf(what, sizeof(what), "-cl-std=%.16s names no version of OpenCL C", standard);
	check_warn(context, what, NULL, "use -cl-std=CL2.0 or -cl-std=CL3.0");
}

void check_warn_of_build(struct context *context, const struct binary *binary)
{
	for (uint32_t i = 0; i < binary->deviation_count; i++) {
		const struct binary_deviation *deviation = &binary->deviations[i];

		if (deviation->kind == BINARY_LATER_STANDARD)
			warn_of_standard(context, deviation->detail);
		else if (deviation->kind == BINARY_FINE_GRAIN_ATTRIBUTE)
			warn_of_attribute(context, deviation->detail);
	}
}
