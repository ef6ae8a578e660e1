// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writes whole statements to the stream ring. */
#include "engine/internal.h"

_Static_assert(TEXT_LIMIT_MAX == DRM_SVMDEV_RECORD_LENGTH_MAX, "a statement is one record");

static bool has_room(const struct output *output, size_t size, size_t limit)
{
	return output->head == output->tail || output->head - output->tail + size <= limit;
}

static void wait_for_room(struct engine *engine, size_t size, size_t limit)
{
	struct drm_svmdev_control *control = ring_common(engine->config.ring);
	struct engine_port *port = engine->config.port;
	struct output *output = &engine->output;

	if (has_room(output, size, limit))
		return;
	output->tail = shared_load(control->stream_tail);
	while (!has_room(output, size, limit)) {
		shared_store(control->writer_asleep, sleep_mark(output->tail));
		/*
		 * Signal even if reader_asleep is clear, as the reader may be pausing for a batch.
		 */
		port->signal(port, 0, DRM_SVMDEV_SIGNAL_STREAM);
		port->sleep(port, 0, DRM_SVMDEV_COUNTER_STREAM_TAIL, output->tail);
		output->tail = shared_load(control->stream_tail);
	}
}

static void append(struct engine *engine, struct drm_svmdev_record record, const char *payload,
		   size_t limit)
{
	struct drm_svmdev_control *control = ring_common(engine->config.ring);
	char *stream = engine->config.ring->stream;
	size_t size = record_size(record.length), offset, before_end;

	wait_for_room(engine, size, limit);
	happens_after(&control->stream_tail);
	memcpy(stream + engine->output.head % RING_STREAM_SIZE, &record, sizeof(record));
	offset = (engine->output.head + sizeof(record)) % RING_STREAM_SIZE;
	before_end = MIN(record.length, RING_STREAM_SIZE - offset);
	memcpy(stream + offset, payload, before_end);
	memcpy(stream, payload + before_end, record.length - before_end);
	engine->output.head += size;
	happens_before(&control->stream_head);
	shared_store(control->stream_head, engine->output.head);
}

/* Says which kernel wrote the records that follow. */
static void append_name(struct engine *engine, const char *name)
{
	struct drm_svmdev_record record = {
		.length = strnlen(name, DRM_SVMDEV_NAME_SIZE),
		.type = DRM_SVMDEV_RECORD_NAME,
	};

	append(engine, record, name, RING_STREAM_SIZE);
	memcpy(engine->output.name, name, DRM_SVMDEV_NAME_SIZE);
}

void output_write(struct engine_thread *thread, const struct text *text, uint32_t stream,
		  size_t buffer_size)
{
	struct engine *engine = thread->engine;
	struct engine_port *port = engine->config.port;
	struct engine_queue *queue = thread->queue;
	enum section section;
	struct drm_svmdev_record record = {
		.length = text_whole_length(text),
		.type = DRM_SVMDEV_RECORD_TEXT,
		.flags = text->cut ? DRM_SVMDEV_RECORD_CUT : 0,
		.stream = stream,
	};

	if (!text->length)
		return;
	section = enter_section(thread, SECTION_ENGINE);
	pthread_mutex_lock(&engine->output.lock);
	if (memcmp(engine->output.name, queue->name, DRM_SVMDEV_NAME_SIZE) != 0)
		append_name(engine, queue->name);
	append(engine, record, text->data, MIN(buffer_size, RING_STREAM_SIZE));
	queue->stream_end = engine->output.head;
	pthread_mutex_unlock(&engine->output.lock);
	if (shared_take(&ring_common(engine->config.ring)->reader_asleep))
		port->signal(port, 0, DRM_SVMDEV_SIGNAL_STREAM);
	enter_section(thread, section);
}
