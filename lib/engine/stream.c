// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Streams: each work-item's manipulators and its unfinished statement. */
#include <math.h>
#include <stdlib.h>

#include <svmdev/stream_request.h>

#include "engine/format.h"
#include "engine/internal.h"

_Static_assert(SVMDEV_STREAM_SERVICE == ABI_SERVICE_STREAM, "the header calls another service");

struct stream_item {
	uint16_t length;
	struct manipulators set;
	bool cut;
	alignas(STREAM_ITEM_HEADER) char statement[];
};

static struct stream_item *item_at(struct engine_thread *thread, const struct stream_slot *slot,
				   size_t item)
{
	size_t stride = roundup(slot->stream.statement_size + 1, STREAM_ITEM_HEADER);
	char *area = thread->stream_areas + (slot - thread->streams) * STREAM_AREA_SIZE;

	return (struct stream_item *)(area + item * (STREAM_ITEM_HEADER + stride));
}

static struct stream_slot *find_slot(struct engine_thread *thread, union stream_value stream)
{
	struct stream_slot *slot = thread->streams;

	for (; slot < thread->streams + thread->stream_count; slot++) {
		if (slot->stream.bits == stream.bits)
			return slot;
	}
	if (thread->stream_count == ENGINE_STREAMS || !stream.id ||
	    stream.statement_size > DRM_SVMDEV_RECORD_LENGTH_MAX)
		return NULL;
	thread->stream_count++;
	*slot = (struct stream_slot){ .stream = stream };
	return slot;
}

static struct stream_item *find_item(struct engine_thread *thread, struct stream_slot *slot,
				     size_t index)
{
	struct stream_item *item = item_at(thread, slot, index);

	if (!(slot->used[index / 64] & 1ULL << index % 64)) {
		slot->used[index / 64] |= 1ULL << index % 64;
		*item = (struct stream_item){ .set = MANIPULATORS_DEFAULT };
	}
	return item;
}

static struct text item_text(struct stream_item *item, union stream_value stream)
{
	return (struct text){ item->statement, item->length, stream.statement_size, item->cut };
}

static void print_integer(struct text *text, const struct manipulators *set, uint64_t value,
			  size_t size, bool is_signed)
{
	if (set->base == 'd' && is_signed) {
		text_format(text, set->showpos ? "%+*ld" : "%*ld", set->width, value);
		return;
	}
	/* As in C++, a negative number shows the bits of its own type. */
	if (size < sizeof(value))
		value &= (1ULL << 8 * size) - 1;
	if (set->base == 'd')
		text_format(text, "%*lu", set->width, value);
	else if (set->base == 'x')
		text_format(text, set->showbase ? "%#*lx" : "%*lx", set->width, value);
	else
		text_format(text, set->showbase ? "%#*lo" : "%*lo", set->width, value);
}

/* The precision that gives the digits which tell @value from its neighbours, and no more. */
static int exact_precision(char notation, double value, bool single)
{
	char written[32];
	struct text text = { written, 0, sizeof(written) - 1 };
	const char *exponent;
	int decimals;

	if (notation == 'a' || !isfinite(value))
		return -1;
	if (notation == 'g')
		return text_exact_digits(value, single);
	decimals = text_exact_digits(value, single) - 1;
	text_format(&text, "%.*e", decimals, value);
	exponent = strchrnul(written, 'e');
	for (const char *digit = exponent - 1; decimals && *digit == '0'; digit--)
		decimals--;
	return notation == 'e' ? decimals : MAX(decimals - (int)strtol(exponent + 1, NULL, 10), 0);
}

static void print_float(struct text *text, const struct manipulators *set, uint64_t bits,
			bool single)
{
	union {
		uint64_t bits;
		float single;
		double full;
	} held = { bits };
	double value = single ? held.single : held.full;
	char plain[] = { '%', '*', '.', '*', set->notation, 0 };
	char with_sign[] = { '%', '+', '*', '.', '*', set->notation, 0 };
	/* As in C++, hexfloat takes no precision. */
	int precision = set->precision == PRECISION_EXACT || set->notation == 'a' ?
				exact_precision(set->notation, value, single) :
				set->precision;

	text_format(text, set->showpos ? with_sign : plain, set->width, precision, value);
}

static void print_string(struct text *text, int width, const char *string, size_t length)
{
	if (width > length)
		text_format(text, "%*s", width - (int)length, "");
	text_add(text, string, length);
}

static void print_value(struct text *text, const struct manipulators *set, uint64_t request,
			uint64_t value)
{
	enum svmdev_stream_request kind = request & 0xff;
	const char *string;
	char digits[sizeof("0x") + 16];
	struct text address = { digits, 0, sizeof(digits) - 1 };

	switch (kind) {
	case SVMDEV_STREAM_SIGNED:
	case SVMDEV_STREAM_UNSIGNED:
		print_integer(text, set, value, request >> 8 & 0xff, kind == SVMDEV_STREAM_SIGNED);
		break;
	case SVMDEV_STREAM_FLOAT:
	case SVMDEV_STREAM_DOUBLE:
		print_float(text, set, value, kind == SVMDEV_STREAM_FLOAT);
		break;
	case SVMDEV_STREAM_CHAR:
		print_string(text, set->width, &(char){ (char)value }, 1);
		break;
	case SVMDEV_STREAM_POINTER:
		text_format(&address, "0x%lx", value);
		print_string(text, set->width, digits, address.length);
		break;
	default:
		string = value ? check_device_view(value) : "(null)";
		print_string(text, kind == SVMDEV_STREAM_STRING ? set->width : 0, string,
			     strnlen(string, text->limit + 1));
	}
}

static void manipulate(struct manipulators *set, enum svmdev_stream_request kind, int64_t value)
{
	switch (kind) {
	case SVMDEV_STREAM_BASE:
		set->base = (char)(value == 16 ? 'x' : value == 8 ? 'o' : 'd');
		break;
	case SVMDEV_STREAM_SHOWBASE:
		set->showbase = value;
		break;
	case SVMDEV_STREAM_SHOWPOS:
		set->showpos = value;
		break;
	case SVMDEV_STREAM_NOTATION:
		set->notation = (char)(value == 'f' || value == 'e' || value == 'a' ? value : 'g');
		break;
	case SVMDEV_STREAM_PRECISION:
		set->precision = (int16_t)(value < 0 ? PRECISION_EXACT : MIN(value, INT16_MAX));
		break;
	case SVMDEV_STREAM_WIDTH:
		set->width = (int16_t)MAX(MIN(value, INT16_MAX), 0);
		break;
	default:
		break;
	}
}

bool stream_format(struct text *text, struct manipulators *set, uint64_t request, uint64_t value)
{
	enum svmdev_stream_request kind = request & 0xff;

	if (kind == SVMDEV_STREAM_END) {
		text_add(text, &(char){ (char)value }, value != 0);
	} else if (kind <= SVMDEV_STREAM_PUNCTUATION) {
		print_value(text, set, request, value);
		if (kind != SVMDEV_STREAM_PUNCTUATION && !(request & SVMDEV_STREAM_KEEP_WIDTH))
			set->width = 0;
	} else {
		manipulate(set, kind, (int64_t)value);
	}
	return kind == SVMDEV_STREAM_END;
}

int64_t stream_serve(struct engine_thread *thread, uint32_t index, union stream_value stream,
		     uint64_t request, uint64_t value)
{
	struct stream_slot *slot = find_slot(thread, stream);
	struct stream_item *item;
	struct text text;

	if (!slot)
		return -1;
	item = find_item(thread, slot, index);
	text = item_text(item, stream);
	if (stream_format(&text, &item->set, request, value)) {
		output_write(thread->engine, &text, stream.id, stream.buffer_size);
		text = (struct text){};
	}
	item->length = text.length;
	item->cut = text.cut;
	return 0;
}

static void end_statements(struct engine_thread *thread, const struct stream_slot *slot)
{
	for (size_t word = 0; word < ABI_GROUP_SIZE_MAX / 64; word++) {
		for (uint64_t used = slot->used[word]; used; used &= used - 1) {
			size_t index = word * 64 + __builtin_ctzll(used);
			struct text text = item_text(item_at(thread, slot, index), slot->stream);

			output_write(thread->engine, &text, slot->stream.id,
				     slot->stream.buffer_size);
		}
	}
}

void stream_end_group(struct engine_thread *thread)
{
	for (unsigned int i = 0; i < thread->stream_count; i++)
		end_statements(thread, &thread->streams[i]);
	thread->stream_count = 0;
}
