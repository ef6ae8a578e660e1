/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A resource is something that commands use: a buffer, a binary, an SVM allocation or a stream. It
 * is destroyed once the program has released it and no command holds it.
 *
 * The count of holders is guarded by the context's lock, which is taken anyway when a command is
 * enqueued and when it ends. So holding a resource costs a launch no atomic operation.
 */
#ifndef SVMDEV_CORE_RESOURCE_H
#define SVMDEV_CORE_RESOURCE_H

#include "core/work.h"

struct resource {
	struct work destroy;
	/* Optional. It runs under the lock when the last hold is dropped, before @destroy. */
	void (*retire)(struct resource *resource);
	struct context *context;
	unsigned int holders;
	bool released; /* by the program */
	uint64_t created_after; /* the ticket of the context's newest command at that time */
	struct resource *children[2]; /* in a launch's heap of deferred resources */
};

/* @destroy runs with no lock held, on any thread. */
void resource_init(struct resource *resource, struct context *context,
		   void (*destroy)(struct work *work));

/* The program releases the resource. Hold no lock. */
void resource_release(struct resource *resource);

/*
 * The same, for SVM and streams. A kernel may reach those through pointers in its data, which the
 * library cannot see. So they are also kept until every launch that was enqueued during their life
 * has ended.
 */
void resource_release_after_launches(struct resource *resource);

/* Waits for the commands that may use @resource, whose memory is this range. Hold no lock. */
void resource_await_users(struct resource *resource, const void *start, size_t size);

/* Hold the context's lock for the rest. This returns false if the resource is being destroyed. */
static inline bool resource_hold(struct resource *resource)
{
	if (resource->released && !resource->holders)
		return false;
	resource->holders++;
	return true;
}

void resource_drop(struct resource *resource);

struct event;

/*
 * Call this as @launch ends. Its deferred resources move to the next older launch, which may still
 * use them. If there is none, they are dropped.
 */
void resources_pass_on(struct event *launch);

#endif
