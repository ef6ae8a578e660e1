// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The calls that a kernel makes to the engine: enum abi_service of binary/abi.h. */
#include "engine/internal.h"

static int64_t printf_serve(struct engine_thread *thread, const char *format, const uint16_t *types,
			    const char *values)
{
	char statement[TEXT_LIMIT_MAX + 1];
	struct text text = { statement, 0, sizeof(statement) - 1, .translate = check_device_view };
	int64_t result = printf_format(&text, format, types, values);

	output_write(thread, &text, 0, RING_STREAM_SIZE);
	return result;
}

static int64_t run_service(struct engine_thread *thread, uint32_t item, uint32_t service,
			   uint64_t a, uint64_t b, uint64_t c)
{
	switch (service) {
	case ABI_SERVICE_PRINTF:
		return printf_serve(thread, check_device_view(a), (const uint16_t *)b,
				    (const char *)c);
	case ABI_SERVICE_BAD_CALL:
		escape(thread, PACKET_BAD_CALL);
	case ABI_SERVICE_ASSERT:
		escape(thread, PACKET_ASSERTED);
	case ABI_SERVICE_CHECK_ACCESS:
		/* The other groups go on, as the report is about the lowest one that fails. */
		if (!check_allows(thread, (const struct check_access *)a))
			escape(thread, PACKET_OK);
		return 0;
	case ABI_SERVICE_STREAM:
		return stream_serve(thread, item, (union stream_value){ .bits = a }, b, c);
	default:
		return -1;
	}
}

int64_t service_call(struct abi_group *group, uint32_t item, uint32_t service, uint64_t a,
		     uint64_t b, uint64_t c)
{
	struct engine_thread *thread = (struct engine_thread *)group;
	int64_t result;

	/* A lookup changes nothing, so it is as safe to stop as the kernel. */
	if (service == ABI_SERVICE_CHECK_LOOKUP)
		return (intptr_t)check_lookup(thread, a);
	enter_section(thread, SECTION_SERVICE);
	result = run_service(thread, item, service, a, b, c);
	enter_section(thread, SECTION_KERNEL);
	return result;
}
