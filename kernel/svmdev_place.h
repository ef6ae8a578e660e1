/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_PLACE_H
#define SVMDEV_PLACE_H

#include "svmdev_span.h"

struct drm_svmdev_locate;
struct svmdev_context;

#if IS_ENABLED(CONFIG_DEVICE_PRIVATE)

/* Call these three only if the device has memory. */
int svmdev_place_migrate(struct svmdev_context *ctx, struct svmdev_span span, u32 place);
int svmdev_place_advise(struct svmdev_context *ctx, struct svmdev_span span, u32 advice);
int svmdev_place_locate(struct svmdev_context *ctx, struct svmdev_span span,
			struct drm_svmdev_locate *found);

void svmdev_place_for_fault(struct svmdev_context *ctx, unsigned long address,
			    struct svmdev_span span);
int svmdev_place_evict(struct svmdev_context *ctx);
void svmdev_place_close(struct svmdev_context *ctx);

#else

static inline int svmdev_place_migrate(struct svmdev_context *ctx, struct svmdev_span span,
				       u32 place)
{
	return 0;
}

static inline int svmdev_place_advise(struct svmdev_context *ctx, struct svmdev_span span,
				      u32 advice)
{
	return 0;
}

static inline int svmdev_place_locate(struct svmdev_context *ctx, struct svmdev_span span,
				      struct drm_svmdev_locate *found)
{
	return 0;
}

static inline void svmdev_place_for_fault(struct svmdev_context *ctx, unsigned long address,
					  struct svmdev_span span)
{
}

static inline int svmdev_place_evict(struct svmdev_context *ctx)
{
	return 0;
}

static inline void svmdev_place_close(struct svmdev_context *ctx)
{
}

#endif

#endif
