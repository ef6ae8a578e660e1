// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reports the allocations that are still live when their context is released. */
#include <stdlib.h>
#include <string.h>

#include "checker/checker.h"

/* All that was allocated at one place makes one report. */
static void report_leak(struct context *context, struct region *const *regions, size_t count)
{
	struct report report;
	uint64_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += regions[i]->shared.object.size;
	report_error(&report, "leak",
		     "the context is released with %zu allocation%s of %lu bytes%s", count,
		     count > 1 ? "s" : "", bytes, count > 1 ? " in all" : "");
	report_region(&report, regions[0]);
	if (count > 1)
		report_more(&report, ", and %zu more from the same place", count - 1);
	report_history(&report, regions[0]);
	free(report_send(&report, context, NULL, "free it before the context is released"));
}

static int compare_places(const void *a, const void *b)
{
	return memcmp(&(*(struct region *const *)a)->made, &(*(struct region *const *)b)->made,
		      sizeof(struct check_stack));
}

/* No other thread has the context any more, so its list needs no lock. */
static void report_leaks(struct checker *checker)
{
	struct region **regions, *region;
	size_t count = 0, first = 0;

	TAILQ_FOREACH(region, &checker->live, link)
		count++;
	regions = count ? calloc(count, sizeof(struct region *)) : NULL;
	if (!regions)
		return;
	count = 0;
	TAILQ_FOREACH(region, &checker->live, link)
		regions[count++] = region;
	qsort(regions, count, sizeof(struct region *), compare_places);
	for (size_t i = 1; i <= count; i++) {
		if (i < count && !compare_places(&regions[first], &regions[i]))
			continue;
		report_leak(checker->context, &regions[first], i - first);
		first = i;
	}
	free(regions);
}

void check_release(struct context *context)
{
	struct region *region;

	report_leaks(context->checker_state);
	while ((region = TAILQ_FIRST(&context->checker_state->live)))
		check_free(context, (void *)region->shared.object.start, CHECK_FREE_QUEUED, NULL);
}
