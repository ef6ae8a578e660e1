/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What SVMDEV_CHECK asks for. */
#ifndef SVMDEV_CORE_CHECK_SETTINGS_H
#define SVMDEV_CORE_CHECK_SETTINGS_H

#include <stddef.h>

#include "binary/monitor.h"

struct check_settings {
	bool on;
	bool fatal;
	uint32_t monitor_kinds; /* a bit for each enum monitor_kind that is wanted */
	uint64_t shadow_limit; /* in bytes, for one launch */
};

/* They are set before the first platform is handed out, and never change. */
extern struct check_settings check_settings;

static inline bool check_wants(enum monitor_kind kind)
{
	return check_settings.monitor_kinds & 1U << kind;
}

/* Parses the value of SVMDEV_CHECK. If it is invalid, returns false with the reason in @why. */
bool check_settings_read(const char *words, char *why, size_t why_size);

/* Whether SVMDEV_CHECK turns this kind of report off, with "-NAME". */
bool check_is_left_out(const char *kind);

const char *check_kind_name(enum monitor_kind kind);

#endif
