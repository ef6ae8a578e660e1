// SPDX-License-Identifier: GPL-2.0 OR MIT
/* OpenCL C's printf. It reads each value by its real type, so a wrong format does no harm. */
#include <CL/cl_half.h>
#include <string.h>

#include "base/util.h"
#include "binary/abi.h"
#include "format/format.h"

/* Past this, a width or a precision changes nothing that fits in a statement. */
#define FIELD_MAX (2 * TEXT_LIMIT_MAX)

static const char flag_names[] = "-+ #0";

struct arguments {
	const uint16_t *types;
	const char *values;
};

struct argument {
	enum abi_kind kind;
	size_t element_size;
	size_t count;
	const char *value;
};

struct conversion {
	unsigned int flags; /* a bit for each of flag_names */
	int width;
	int precision;
	size_t count;
	size_t integer_size;
	char letter;
};

static bool next_argument(struct arguments *arguments, struct argument *argument)
{
	uint16_t type = *arguments->types;

	if (!type)
		return false;
	*argument = (struct argument){ ABI_TYPE_KIND(type), ABI_TYPE_ELEMENT_SIZE(type),
				       ABI_TYPE_COUNT(type), arguments->values };
	arguments->types++;
	arguments->values += roundup(argument->element_size * argument->count, 8);
	return true;
}

/* Returns an element's low @size bytes, extended. */
static uint64_t element_bits(const struct argument *argument, size_t index, size_t size,
			     bool is_signed)
{
	unsigned int shift = 64 - 8 * MIN(size, argument->element_size);
	uint64_t bits = 0;

	memcpy(&bits, argument->value + index * argument->element_size, argument->element_size);
	return is_signed ? (uint64_t)((int64_t)(bits << shift) >> shift) : bits << shift >> shift;
}

/* cl_half_to_float() shifts a sign bit out of the range of int, so it gets only the magnitude. */
static float half_to_float(cl_half half)
{
	float magnitude = cl_half_to_float(half & INT16_MAX);

	return half > INT16_MAX ? -magnitude : magnitude;
}

static double element_float(const struct argument *argument, size_t index)
{
	union {
		uint64_t bits;
		float single;
		double full;
	} element = { element_bits(argument, index, 8, false) };

	if (argument->element_size == sizeof(cl_half))
		return half_to_float(element.bits);
	return argument->element_size == sizeof(float) ? element.single : element.full;
}

static int parse_number(const char **format)
{
	int number = 0;

	for (; **format >= '0' && **format <= '9'; ++*format)
		number = MIN(number * 10 + **format - '0', FIELD_MAX);
	return number;
}

static bool parse_field(const char **format, struct arguments *arguments, int *field)
{
	struct argument argument;

	if (**format != '*') {
		*field = parse_number(format);
		return true;
	}
	++*format;
	if (!next_argument(arguments, &argument) || argument.kind != ABI_KIND_INTEGER)
		return false;
	*field = (int)element_bits(&argument, 0, sizeof(int), true);
	*field = MAX(MIN(*field, FIELD_MAX), -FIELD_MAX);
	return true;
}

static size_t parse_length(const char **format)
{
	static const struct {
		char name[3];
		size_t size;
	} lengths[] = { { "hh", 1 }, { "hl", 4 }, { "h", 2 }, { "ll", 8 },
			{ "l", 8 },  { "z", 8 },  { "t", 8 } };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		const char *name = lengths[i].name;

		if (**format == name[0] && (!name[1] || (*format)[1] == name[1])) {
			*format += name[1] ? 2 : 1;
			return lengths[i].size;
		}
	}
	return 0;
}

/* Moves @format from after the '%' to after the conversion, even for a wrong one. */
static bool parse_conversion(const char **format, struct arguments *arguments,
			     struct conversion *conversion)
{
	bool valid;

	*conversion = (struct conversion){ .precision = -1, .count = 1 };
	for (; **format && strchr(flag_names, **format); ++*format)
		conversion->flags |= 1U << (strchr(flag_names, **format) - flag_names);
	valid = parse_field(format, arguments, &conversion->width);
	if (**format == '.') {
		++*format;
		valid &= parse_field(format, arguments, &conversion->precision);
	}
	if (**format == 'v') {
		++*format;
		conversion->count = parse_number(format);
	}
	conversion->integer_size = parse_length(format);
	conversion->letter = **format;
	if (!conversion->letter)
		return false;
	++*format;
	return valid;
}

static enum abi_kind kind_of(char letter)
{
	if (strchr("diouxXc", letter))
		return ABI_KIND_INTEGER;
	if (strchr("fFeEgGaA", letter))
		return ABI_KIND_FLOAT;
	return strchr("sp", letter) ? ABI_KIND_POINTER : 0;
}

/* Writes C's form of the conversion, which takes its width and precision as arguments. */
static void spell(const struct conversion *conversion, char *spelling)
{
	*spelling++ = '%';
	for (int i = 0; flag_names[i]; i++) {
		if (conversion->flags & 1U << i)
			*spelling++ = flag_names[i];
	}
	spelling = stpcpy(spelling, "*.*");
	if (conversion->letter == 'p') {
		stpcpy(spelling, "s");
		return;
	}
	if (kind_of(conversion->letter) == ABI_KIND_INTEGER && conversion->letter != 'c')
		*spelling++ = 'l';
	*spelling++ = conversion->letter;
	*spelling = '\0';
}

static void print_pointer(struct text *text, const struct conversion *conversion,
			  const char *spelling, uint64_t bits)
{
	char digits[sizeof("0x") + 16];
	struct text address = { digits, 0, sizeof(digits) - 1 };

	if (conversion->letter == 's') {
		text_format(text, spelling, conversion->width, conversion->precision,
			    bits ? text_string_at(text, bits) : "(null)");
		return;
	}
	/* C libraries disagree about %p. */
	text_format(&address, "0x%lx", bits);
	text_format(text, spelling, conversion->width, -1, digits);
}

static void print_element(struct text *text, const struct conversion *conversion,
			  const char *spelling, const struct argument *argument, size_t index)
{
	size_t size = conversion->integer_size ?: argument->count > 1 ? 8 : sizeof(int);
	bool is_signed = conversion->letter == 'd' || conversion->letter == 'i';

	if (argument->kind == ABI_KIND_FLOAT)
		text_format(text, spelling, conversion->width, conversion->precision,
			    element_float(argument, index));
	else if (kind_of(conversion->letter) == ABI_KIND_POINTER)
		print_pointer(text, conversion, spelling, element_bits(argument, index, 8, false));
	else if (conversion->letter == 'c')
		text_format(text, spelling, conversion->width, -1,
			    (int)element_bits(argument, index, 1, false));
	else
		text_format(text, spelling, conversion->width, conversion->precision,
			    element_bits(argument, index, size, is_signed));
}

static bool suits(const struct conversion *conversion, const struct argument *argument)
{
	enum abi_kind kind = kind_of(conversion->letter);

	if (argument->count != conversion->count)
		return false;
	/* An address may be printed as a number, and a number as an address. */
	if (argument->kind != ABI_KIND_FLOAT && conversion->letter != 's')
		return kind == ABI_KIND_INTEGER || kind == ABI_KIND_POINTER;
	return kind == argument->kind;
}

static bool print_conversion(struct text *text, const char **format, struct arguments *arguments)
{
	char spelling[sizeof("%-+ #0*.*ld")];
	struct conversion conversion;
	struct argument argument;

	if (!parse_conversion(format, arguments, &conversion))
		return false;
	if (conversion.letter == '%') {
		text_add(text, "%", 1);
		return true;
	}
	if (!next_argument(arguments, &argument) || !suits(&conversion, &argument))
		return false;
	spell(&conversion, spelling);
	for (size_t i = 0; i < argument.count; i++) {
		if (i)
			text_add(text, ",", 1);
		print_element(text, &conversion, spelling, &argument, i);
	}
	return true;
}

int64_t printf_format(struct text *text, const char *format, const uint16_t *types,
		      const char *values)
{
	struct arguments arguments = { types, values };
	bool valid = true;

	for (;;) {
		const char *percent = strchrnul(format, '%');

		text_add(text, format, percent - format);
		if (!*percent)
			break;
		format = percent + 1;
		/* A conversion that does not suit its argument is printed as it was written. */
		if (!print_conversion(text, &format, &arguments)) {
			text_add(text, percent, format - percent);
			valid = false;
		}
	}
	return valid && !text->cut ? 0 : -1;
}
