// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Formats a record of the stream log as a line of text. */

#include <linux/seq_buf.h>
#include <linux/string_helpers.h>
#include <linux/time64.h>

#include "svmdev_log.h"

/* Escapes every byte that is not printable ASCII, and also the characters in @also. */
static void svmdev_print_escaped(struct seq_buf *out, const char *text, size_t length,
				 const char *also)
{
	const unsigned int flags =
		ESCAPE_SPACE | ESCAPE_SPECIAL | ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND;
	char *to;
	size_t room = seq_buf_get_buf(out, &to);

	seq_buf_commit(out, string_escape_mem(text, length, to, room, flags, also));
}

/* A name is always one word, so the fields after it stay in place. */
static void svmdev_print_name(struct seq_buf *out, const char *name)
{
	if (*name)
		svmdev_print_escaped(out, name, strlen(name), "\\ ");
	else
		seq_buf_putc(out, '-');
}

static void svmdev_print_kind(struct seq_buf *out, const struct drm_svmdev_record *record)
{
	if (record->type == SVMDEV_RECORD_FAULT)
		seq_buf_puts(out, " fault");
	else if (record->type == SVMDEV_RECORD_RESET)
		seq_buf_puts(out, " reset");
	else if (record->type == SVMDEV_RECORD_CORRUPT)
		seq_buf_puts(out, " corrupt");
	else if (record->type == SVMDEV_RECORD_CHECK)
		seq_buf_puts(out, " check");
	else if (record->stream)
		seq_buf_printf(out, " stream%u", record->stream);
	else
		seq_buf_puts(out, " printf");
	seq_buf_puts(out, record->flags & DRM_SVMDEV_RECORD_CUT ? ",cut: " : ": ");
}

/* Writes one line of at most SVMDEV_LOG_LINE_MAX bytes. */
void svmdev_log_format(struct seq_buf *out, u64 number, u64 time_ns,
		       const struct svmdev_log_author *author, const char *kernel,
		       const struct drm_svmdev_record *record)
{
	struct timespec64 time = ns_to_timespec64(time_ns);
	const char *text = (const char *)(record + 1);
	size_t length = record->length;

	if (length && text[length - 1] == '\n')
		length--;
	seq_buf_printf(out, "%llu %lld.%06ld %d ", number, time.tv_sec,
		       time.tv_nsec / NSEC_PER_USEC, author->pid);
	svmdev_print_name(out, author->comm);
	seq_buf_putc(out, ' ');
	svmdev_print_name(out, kernel);
	svmdev_print_kind(out, record);
	svmdev_print_escaped(out, text, length, "\\");
	seq_buf_putc(out, '\n');
}
