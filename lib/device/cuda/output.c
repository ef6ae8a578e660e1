// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A kernel's wild write can reach the ring, so nothing in a record is trusted. */
#include <locale.h>
#include <search.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <svmdev/stream_request.h>

#include "device/cuda/memory.h"
#include "device/cuda/output.h"
#include "device/cuda/quiesce.h"
#include "format/format.h"
#include "binary/ptx.h"

#define BATCH_WORDS (PTX_RING_WORDS / 4)

#define SAME(ours, theirs) \
	_Static_assert((ours) == (theirs), "the GPU's builtins have another value")

SAME(PTX_REQUEST_STRING, SVMDEV_STREAM_STRING);
SAME(PTX_REQUEST_PUNCTUATION, SVMDEV_STREAM_PUNCTUATION);
SAME(PTX_REQUEST_END, SVMDEV_STREAM_END);
SAME(PTX_TEXT_MAX, DEVICE_STATEMENT_MAX + 1);

/* What one work-item is writing to one stream. */
struct statement {
	struct statement *next;
	union stream_value stream;
	struct manipulators set;
	struct text text;
	char bytes[];
};

/* A work-item that has used a stream and has not ended. */
struct writer {
	uint64_t name;
	struct statement *statements;
};

struct reader {
	struct ptx_ring *ring;
	void *gpu_state; /* a struct ptx_output */
	unsigned int gpu;
	struct deferred release;
	pthread_mutex_t lock; /* so that no thread sees cleared records before the tail has moved */
	uint64_t position; /* of the next record to deliver */
	locale_t locale;
	void *writers; /* a tsearch() tree */
	const struct reader_sink *sink;

	/* A copy of the current record, with a zero after it. */
	uint64_t words[PTX_RECORD_WORDS + 1];
	size_t next, count;

	/* The operands of printf_format(). */
	uint16_t types[PTX_RECORD_WORDS];
	uint64_t values[PTX_RECORD_WORDS];
};

static int compare_writers(const void *left, const void *right)
{
	const struct writer *a = left, *b = right;

	return (a->name > b->name) - (a->name < b->name);
}

static void free_writer(void *data)
{
	struct writer *writer = data;

	for (struct statement *statement; (statement = writer->statements); free(statement))
		writer->statements = statement->next;
	free(writer);
}

static void release(struct deferred *work)
{
	struct reader *reader = container_of(work, struct reader, release);

	if (reader->ring)
		cu.host_free(reader->ring);
	free(reader);
}

void reader_destroy(struct reader *reader)
{
	if (!reader)
		return;
	tdestroy(reader->writers, free_writer);
	freelocale(reader->locale);
	pthread_mutex_destroy(&reader->lock);
	memory_free(NULL, reader->gpu_state);
	defer(&reader->release, reader->gpu, release);
}

struct reader *reader_create(const struct device *device)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	struct ptx_output state = {};
	const struct device_allocation wanted = { sizeof(state), .contents = &state, sizeof(state),
						  .only_user = device };
	void *ring;

	if (!reader)
		return NULL;
	reader->gpu = device->number;
	pthread_mutex_init(&reader->lock, NULL);
	reader->locale = newlocale(LC_ALL_MASK, "C", NULL);
	if (!cu.host_alloc(&ring, sizeof(*reader->ring), CU_PIN_MAPPED)) {
		reader->ring = memset(ring, 0, sizeof(*reader->ring));
		state.ring = (uintptr_t)ring;
		reader->gpu_state = memory_alloc(NULL, &wanted);
	}
	if (reader->gpu_state)
		return reader;
	reader_destroy(reader);
	return NULL;
}

void *reader_gpu_state(const struct reader *reader)
{
	return reader->gpu_state;
}

static uint64_t take_word(struct reader *reader)
{
	return reader->next < reader->count ? reader->words[reader->next++] : 0;
}

static const char *take_string(struct reader *reader)
{
	const char *string = (const char *)&reader->words[reader->next];

	reader->next = MIN(reader->next + strlen(string) / sizeof(uint64_t) + 1, reader->count);
	return string;
}

static void deliver(const struct reader *reader, struct text *text, uint32_t stream)
{
	const struct device_statement statement = { text->data, text_whole_length(text), stream,
						    text->cut };

	if (text->length)
		reader->sink->deliver(reader->sink->data, &statement);
	text->length = 0;
	text->cut = false;
}

/*
 * printf_format() follows the pointer of a %s. So every pointer is turned into an integer, except
 * NULL and those to strings that came in the record.
 */
static void take_arguments(struct reader *reader)
{
	uint64_t *value = reader->values, word;
	uint16_t *type = reader->types;

	for (; (word = take_word(reader)); type++) {
		size_t element_size = ABI_TYPE_ELEMENT_SIZE(word), count = ABI_TYPE_COUNT(word);
		size_t words = howmany(element_size * count, sizeof(word));

		*type = word;
		if (word == PTX_STRING) {
			*type = ABI_TYPE(ABI_KIND_POINTER, sizeof(word), 1);
			*value++ = (uintptr_t)take_string(reader);
			continue;
		}
		if (!words || element_size > sizeof(word) || words > reader->count - reader->next)
			break;
		if (ABI_TYPE_KIND(*type) != ABI_KIND_FLOAT &&
		    (ABI_TYPE_KIND(*type) != ABI_KIND_POINTER || words > 1 ||
		     reader->words[reader->next]))
			*type = ABI_TYPE(ABI_KIND_INTEGER, element_size, count);
		while (words--)
			*value++ = take_word(reader);
	}
	*type = 0;
}

static void serve_printf(struct reader *reader, uint64_t end)
{
	char bytes[DEVICE_STATEMENT_MAX + 1];
	struct text text = { bytes, 0, DEVICE_STATEMENT_MAX };
	const char *format = take_string(reader);
	locale_t locale = uselocale(reader->locale);

	take_arguments(reader);
	if (printf_format(&text, format, reader->types, (const char *)reader->values))
		reader->ring->failures[PTX_FAILURE_INDEX(end)] = end;
	uselocale(locale);
	deliver(reader, &text, 0);
}

static struct writer *find_writer(struct reader *reader, uint64_t name)
{
	struct writer **found = tfind(&(struct writer){ name }, &reader->writers, compare_writers);

	return found ? *found : NULL;
}

static struct writer *add_writer(struct reader *reader, uint64_t name)
{
	struct writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return NULL;
	writer->name = name;
	if (tsearch(writer, &reader->writers, compare_writers))
		return writer;
	free(writer);
	return NULL;
}

static struct statement *find_statement(struct writer *writer, union stream_value stream)
{
	struct statement **link = &writer->statements;
	unsigned int count = 0;

	for (; *link; link = &(*link)->next, count++) {
		if ((*link)->stream.bits == stream.bits)
			return *link;
	}
	if (count == DEVICE_STREAMS_PER_KERNEL || !stream.id ||
	    stream.statement_size > DEVICE_STATEMENT_MAX)
		return NULL;
	*link = malloc(sizeof(**link) + stream.statement_size + 1);
	if (*link)
		**link = (struct statement){ NULL,
					     stream,
					     MANIPULATORS_DEFAULT,
					     { (*link)->bytes, 0, stream.statement_size } };
	return *link;
}

static void serve_stream(struct reader *reader)
{
	uint64_t name = take_word(reader);
	union stream_value stream = { take_word(reader) };
	uint64_t request = take_word(reader), value = take_word(reader);
	struct writer *writer = find_writer(reader, name) ?: add_writer(reader, name);
	struct statement *statement = writer ? find_statement(writer, stream) : NULL;
	uint8_t kind = request;
	locale_t locale;
	bool ends;

	if (!statement || !kind)
		return;
	if (value && (kind == SVMDEV_STREAM_STRING || kind == SVMDEV_STREAM_PUNCTUATION))
		value = (uintptr_t)take_string(reader);
	locale = uselocale(reader->locale);
	ends = stream_format(&statement->text, &statement->set, request, value);
	uselocale(locale);
	if (ends)
		deliver(reader, &statement->text, stream.id);
}

static void serve_leave(struct reader *reader)
{
	struct writer *writer = find_writer(reader, take_word(reader));

	if (!writer)
		return;
	for (struct statement *each = writer->statements; each; each = each->next)
		deliver(reader, &each->text, each->stream.id);
	tdelete(writer, &reader->writers, compare_writers);
	free_writer(writer);
}

static uint64_t *record_at(const struct reader *reader, uint64_t position)
{
	return &reader->ring->words[position % PTX_RING_WORDS];
}

static size_t words_of(uint64_t header)
{
	return MIN(MAX(PTX_HEADER_WORDS(header), 1), PTX_RECORD_WORDS);
}

/* Returns the position of the next record. */
static uint64_t serve(struct reader *reader, uint64_t position, uint64_t header)
{
	uint64_t seqno;

	reader->count = words_of(header);
	memcpy(reader->words, record_at(reader, position), reader->count * sizeof(uint64_t));
	reader->words[reader->count] = 0;
	reader->next = 1;
	seqno = take_word(reader);
	position += reader->count;
	if (PTX_HEADER_TYPE(header) == PTX_RECORD_PRINTF)
		serve_printf(reader, position);
	else if (PTX_HEADER_TYPE(header) == PTX_RECORD_STREAM)
		serve_stream(reader);
	else if (PTX_HEADER_TYPE(header) == PTX_RECORD_LEAVE)
		serve_leave(reader);
	else if (PTX_HEADER_TYPE(header) == PTX_RECORD_BAD_CALL)
		reader->sink->bad_call(reader->sink->queue, seqno);
	return position;
}

/*
 * Any word may be a record's header on the next lap, so all are cleared. The words past the ring's
 * end are not, as no record starts there.
 */
void reader_advance(struct reader *reader)
{
	uint64_t from = reader->ring->tail, to = reader->position;
	size_t before_end = MIN(to - from, PTX_RING_WORDS - from % PTX_RING_WORDS);

	pthread_mutex_lock(&reader->lock);
	memset(record_at(reader, from), 0, before_end * sizeof(uint64_t));
	memset(record_at(reader, 0), 0, (to - from - before_end) * sizeof(uint64_t));
	shared_store(reader->ring->tail, to);
	pthread_mutex_unlock(&reader->lock);
}

bool reader_has_records(struct reader *reader, uint64_t seqno)
{
	uint64_t *record;
	bool found;

	pthread_mutex_lock(&reader->lock);
	record = record_at(reader, reader->ring->tail);
	found = shared_load(record[0]) && shared_load(record[1]) <= seqno;
	pthread_mutex_unlock(&reader->lock);
	return found;
}

bool reader_deliver(struct reader *reader, const struct reader_sink *sink)
{
	uint64_t tail = reader->ring->tail, position = tail, header;

	reader->sink = sink;
	while (position - tail < BATCH_WORDS &&
	       (header = shared_load(*record_at(reader, position))))
		position = serve(reader, position, header);
	reader->position = position;
	return position != tail;
}
