// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdio.h>

#include <svmdev.h>

#include "base/thread.h"
#include "core/queue/event.h"
#include "core/queue/stream.h"

/* While there is output the thread polls this often, so that kernels need not wake it each line. */
#define POLL_NS NSEC_PER_MSEC

#define CUT_MARK " [cut]\n"

/* Where one drain's statements go. */
struct sink {
	struct context *context;
	bool chosen;
	output_fn *output;
	void *data;
};

void output_set(struct context *context, output_fn *output, void *data)
{
	pthread_mutex_lock(&context->lock);
	context->output.call = output;
	context->output.data = data;
	pthread_mutex_unlock(&context->lock);
}

/*
 * Reads the callback at a drain's first statement, not at its start. So a callback that was set
 * before that statement's kernel was launched is sure to be used.
 */
static void choose(struct sink *sink)
{
	pthread_mutex_lock(&sink->context->lock);
	sink->output = sink->context->output.call;
	sink->data = sink->context->output.data;
	pthread_mutex_unlock(&sink->context->lock);
	sink->chosen = true;
	/* The program's own stdout, so that its lines and the kernel's keep their order. */
	if (!sink->output)
		flockfile(stdout);
}

static struct svmdev_stream *find_stream(struct context *context, uint32_t id)
{
	struct stream *stream;

	if (!id || id > STREAMS_MAX)
		return NULL;
	pthread_mutex_lock(&context->lock);
	stream = context->streams ? context->streams[id] : NULL;
	pthread_mutex_unlock(&context->lock);
	return (struct svmdev_stream *)stream;
}

static void deliver(void *data, const struct device_statement *statement)
{
	struct sink *sink = data;

	if (!sink->chosen)
		choose(sink);
	if (statement->cut)
		sink->context->statements_cut++;
	if (sink->output) {
		sink->output(sink->data, find_stream(sink->context, statement->stream),
			     statement->text, statement->length,
			     statement->cut ? SVMDEV_OUTPUT_CUT : 0);
		return;
	}
	fwrite_unlocked(statement->text, 1, statement->length, stdout);
	if (statement->cut)
		fputs_unlocked(CUT_MARK, stdout);
}

static void flush(void *data)
{
	const struct sink *sink = data;

	if (sink->chosen && !sink->output) {
		fflush_unlocked(stdout);
		funlockfile(stdout);
	}
}

static bool drain(struct context *context)
{
	struct output *output = &context->output;
	struct event *event;
	bool found = false;

	output->wanted = false;
	output->delivering = true;
	context_unlock(context);
	for_each_member(member, context) {
		struct sink sink = { context };

		found |= context->ops->drain(member->opened, deliver, flush, &sink);
	}
	pthread_mutex_lock(&context->lock);
	output->delivering = false;
	output->drains++;
	while ((event = TAILQ_FIRST(&output->waiting)) && event->drain <= output->drains) {
		TAILQ_REMOVE(&output->waiting, event, by_state);
		event_finish(event);
	}
	schedule_advance(context);
	return found;
}

static void *output_main(void *data)
{
	struct context *context = data;
	struct output *output = &context->output;

	pthread_setname_np(pthread_self(), "svmdev-output");
	work_enter();
	pthread_mutex_lock(&context->lock);
	while (!context->closing) {
		if (!output->wanted && !output->polling) {
			context_sleep(context, &output->wakeup, UINT64_MAX);
			continue;
		}
		output->polling = drain(context);
		/* Polling stops, so the service threads must watch for new output again. */
		if (!output->polling)
			context_kick(context);
		else if (!output->wanted && !context->closing)
			context_sleep(context, &output->wakeup, monotonic_ns() + POLL_NS);
	}
	context_unlock(context);
	return NULL;
}

void output_init(struct output *output)
{
	pthread_cond_init(&output->wakeup, NULL);
	TAILQ_INIT(&output->waiting);
}

void output_wake(struct context *context)
{
	struct output *output = &context->output;

	output->wanted = true;
	if (output->started)
		pthread_cond_signal(&output->wakeup);
	else
		output->started = !thread_start(&output->thread, NULL, output_main, context);
}

bool output_poll(struct member *member)
{
	struct context *context = member->context;
	struct output *output = &context->output;
	bool is_idle = !output->wanted && !output->polling && !output->delivering;

	if (context->ops->has_output(member->opened, is_idle) || output->wanted)
		output_wake(context);
	return output->wanted && !output->started;
}

void output_await(struct event *event)
{
	struct output *output = &event->context->output;

	/* A drain that is under way may miss the end of this output, so wait for the next. */
	event->drain = output->drains + output->delivering + 1;
	event->state = STATE_ON_HOST;
	TAILQ_INSERT_TAIL(&output->waiting, event, by_state);
	output_wake(event->context);
}

void output_close(struct context *context)
{
	struct output *output = &context->output;

	pthread_mutex_lock(&context->lock);
	pthread_cond_signal(&output->wakeup);
	pthread_mutex_unlock(&context->lock);
	if (output->started)
		pthread_join(output->thread, NULL);
}
