// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/queue/event.h"

void resource_init(struct resource *resource, struct context *context,
		   void (*destroy)(struct work *work))
{
	*resource = (struct resource){
		.destroy.run = destroy,
		.context = context,
		.created_after =
			atomic_load_explicit(&context->schedule.tickets, memory_order_relaxed),
	};
}

void resource_drop(struct resource *resource)
{
	if (--resource->holders || !resource->released)
		return;
	STAILQ_INSERT_TAIL(&resource->context->cleanups, &resource->destroy, link);
	if (resource->retire)
		resource->retire(resource);
}

/* Merges two skew heaps. The most recently created resource is on top. */
static struct resource *merge(struct resource *a, struct resource *b)
{
	struct resource *top = NULL, **link = &top;

	while (a && b) {
		struct resource *newer = a->created_after > b->created_after ? a : b;

		b = newer == a ? b : a;
		a = newer->children[1];
		newer->children[1] = newer->children[0];
		*link = newer;
		link = &newer->children[0];
	}
	*link = a ?: b;
	return top;
}

/*
 * Defers the resources in @heap until @launch has ended. Each has one hold for this purpose. A
 * resource that was created after @launch was enqueued cannot be used by it or by an older launch,
 * so that hold is dropped. If @launch is NULL, all are.
 */
static void wait_for_launch(struct resource *heap, struct event *launch)
{
	while (heap && (!launch || heap->created_after >= launch->ticket)) {
		struct resource *newest = heap;

		heap = merge(newest->children[0], newest->children[1]);
		resource_drop(newest);
	}
	if (heap)
		launch->deferred = merge(launch->deferred, heap);
}

static void release(struct resource *resource, bool after_launches)
{
	struct context *context = resource->context;

	pthread_mutex_lock(&context->lock);
	resource->released = true;
	resource->holders++;
	wait_for_launch(resource, after_launches ?
					  TAILQ_LAST(&context->schedule.launches, event_list) :
					  NULL);
	context_unlock_and_clean(context);
}

void resource_release(struct resource *resource)
{
	release(resource, false);
}

void resource_release_after_launches(struct resource *resource)
{
	release(resource, true);
}

void resources_pass_on(struct event *launch)
{
	wait_for_launch(launch->deferred, TAILQ_PREV(launch, event_list, by_age));
}
