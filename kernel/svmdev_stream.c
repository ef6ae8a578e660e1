// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Writes a context's records to the stream log: those from its stream ring, and reports of its
 * failures. User space may change the ring at any time, so each byte is copied once, and only the
 * copy is checked.
 */

#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string_choices.h>
#include <linux/uaccess.h>

#include "svmdev_shared.h"
#include "svmdev_stream.h"

/* With the log's own header, a full batch fits an allocation of 16 KiB. */
#define SVMDEV_STAGED_MAX (SZ_16K - SZ_256)

static const char *const svmdev_loss_texts[] = {
	[DRM_SVMDEV_LOSS_EXITED] = "the worker ended or was killed",
	[DRM_SVMDEV_LOSS_TIMEOUT] = "timeout",
	[DRM_SVMDEV_LOSS_FORCED] = "forced through debugfs",
	[DRM_SVMDEV_LOSS_UNPLUGGED] = "the device was unbound",
	[DRM_SVMDEV_LOSS_UNMAPPED] = "unmapped address",
	[DRM_SVMDEV_LOSS_READ_ONLY] = "read-only memory",
	[DRM_SVMDEV_LOSS_NO_ACCESS] = "inaccessible memory",
	[DRM_SVMDEV_LOSS_UNSHAREABLE] = "mapping cannot be shared",
	[DRM_SVMDEV_LOSS_NO_PAGE] = "mapping has no page there",
	[DRM_SVMDEV_LOSS_STACK_OVERFLOW] = "stack overflow",
	[DRM_SVMDEV_LOSS_BAD_ADDRESS] = "misaligned or non-canonical address",
	[DRM_SVMDEV_LOSS_TRAP] = "illegal instruction or arithmetic trap",
	[DRM_SVMDEV_LOSS_SYSCALL] = "forbidden system call",
};

/* The caller is the client. */
int svmdev_stream_init(struct svmdev_stream *stream, const struct svmdev_shared *shared,
		       struct svmdev_log *log)
{
	stream->staged = kvmalloc(SVMDEV_STAGED_MAX, GFP_KERNEL_ACCOUNT);
	if (!stream->staged)
		return -ENOMEM;

	stream->shared = shared;
	stream->log = log;
	stream->author.pid = task_tgid_nr(current);
	stream->author.uid = current_uid();
	get_task_comm(stream->author.comm, current->group_leader);
	mutex_init(&stream->lock);
	return 0;
}

void svmdev_stream_fini(struct svmdev_stream *stream)
{
	/* A killed worker's threads run on for a moment, and may have written more records. */
	svmdev_stream_drain(stream);
	mutex_destroy(&stream->lock);
	kvfree(stream->staged);
}

static __printf(4, 5) void svmdev_stream_note(struct svmdev_stream *stream, const char *kernel,
					      u8 type, const char *format, ...)
{
	struct {
		struct drm_svmdev_record header;
		char text[96];
	} note = { .header.type = type };
	va_list args;

	va_start(args, format);
	note.header.length = vscnprintf(note.text, sizeof(note.text), format, args);
	va_end(args);
	svmdev_log_append(stream->log, &stream->author, kernel, &note,
			  svmdev_record_size(&note.header));
}

static void svmdev_stream_flush(struct svmdev_stream *stream)
{
	if (!stream->staged_size)
		return;
	svmdev_log_append(stream->log, &stream->author, stream->kernel, stream->staged,
			  stream->staged_size);
	stream->staged_size = 0;
	cond_resched();
}

static void svmdev_stream_read_payload(struct svmdev_stream *stream, void *to, size_t size)
{
	svmdev_shared_read_stream(stream->shared,
				  stream->position + sizeof(struct drm_svmdev_record), to, size);
}

static void svmdev_stream_take_name(struct svmdev_stream *stream,
				    const struct drm_svmdev_record *header)
{
	char name[sizeof(stream->kernel)] = {};

	svmdev_stream_read_payload(stream, name, min(header->length, DRM_SVMDEV_NAME_SIZE));
	if (!strcmp(name, stream->kernel))
		return;
	svmdev_stream_flush(stream);
	strscpy(stream->kernel, name);
}

static void svmdev_stream_take_text(struct svmdev_stream *stream,
				    const struct drm_svmdev_record *header)
{
	size_t size = svmdev_record_size(header);
	struct drm_svmdev_record *copy;

	if (stream->staged_size + size > SVMDEV_STAGED_MAX)
		svmdev_stream_flush(stream);
	copy = stream->staged + stream->staged_size;
	*copy = *header;
	svmdev_stream_read_payload(stream, copy + 1, size - sizeof(*copy));
	stream->staged_size += size;
}

/* Returns false if the ring does not hold a whole record between the position and @head. */
static bool svmdev_stream_take(struct svmdev_stream *stream, u64 head)
{
	u64 available = head - stream->position;
	struct drm_svmdev_record header;

	if (available > stream->shared->stream_size)
		return false;
	svmdev_shared_read_stream(stream->shared, stream->position, &header, sizeof(header));
	if (header.length > DRM_SVMDEV_RECORD_LENGTH_MAX || svmdev_record_size(&header) > available)
		return false;

	if (header.type == DRM_SVMDEV_RECORD_NAME)
		svmdev_stream_take_name(stream, &header);
	else if (header.type == DRM_SVMDEV_RECORD_TEXT)
		svmdev_stream_take_text(stream, &header);
	stream->position += svmdev_record_size(&header);
	return true;
}

/* Logs the ring's new records. One call reads at most one ring's worth. */
void svmdev_stream_drain(struct svmdev_stream *stream)
{
	u64 head;

	guard(mutex)(&stream->lock);
	/* Pairs with the worker's release, which follows the records. */
	head = smp_load_acquire(&stream->shared->control->stream_head);
	while (stream->position != head && svmdev_stream_take(stream, head))
		;
	svmdev_stream_flush(stream);
	if (stream->position == head)
		return;

	svmdev_stream_note(stream, stream->kernel, SVMDEV_RECORD_CORRUPT,
			   "skipped the stream ring from byte %llu to %llu", stream->position,
			   head);
	stream->position = head;
}

/* Logs why the running command of @queue has failed. */
void svmdev_stream_log_failure(struct svmdev_stream *stream, u32 queue,
			       const struct svmdev_loss *loss)
{
	const char *text = svmdev_loss_texts[loss->reason];
	char kernel[DRM_SVMDEV_NAME_SIZE + 1];

	svmdev_shared_read_running(stream->shared, queue, kernel);
	if (!svmdev_loss_is_fault(loss->reason))
		svmdev_stream_note(stream, kernel, SVMDEV_RECORD_RESET, "%s", text);
	else if (!svmdev_loss_is_access(loss->reason))
		svmdev_stream_note(stream, kernel, SVMDEV_RECORD_FAULT, "%s", text);
	else
		svmdev_stream_note(stream, kernel, SVMDEV_RECORD_FAULT, "%s at 0x%llx: %s",
				   str_write_read(loss->flags & DRM_SVMDEV_FAULT_WRITE),
				   loss->address, text);
}

/* Logs a worker's loss for each queue that had work, or for queue 0 if none had. */
void svmdev_stream_log_loss(struct svmdev_stream *stream, const struct svmdev_loss *loss)
{
	const struct svmdev_shared *shared = stream->shared;
	bool logged = false;

	for (u32 queue = 0; queue < shared->queue_count; queue++) {
		struct svmdev_progress progress = svmdev_queue_progress(shared, queue);

		if (progress.completed >= progress.submitted)
			continue;
		svmdev_stream_log_failure(stream, queue, loss);
		logged = true;
	}
	if (!logged)
		svmdev_stream_log_failure(stream, 0, loss);
}

/* Serves the LOG ioctl. The caller has checked @report, except for the pointer to its text. */
int svmdev_stream_log_check(struct svmdev_stream *stream, const struct drm_svmdev_log *report)
{
	const struct drm_svmdev_record header = {
		.length = report->length,
		.type = SVMDEV_RECORD_CHECK,
		.flags = report->flags,
	};
	size_t size = svmdev_record_size(&header);
	struct drm_svmdev_record *record __free(kvfree) = kvzalloc(size, GFP_KERNEL);
	char kernel[DRM_SVMDEV_NAME_SIZE + 1] = {};

	if (!record)
		return -ENOMEM;
	*record = header;
	if (copy_from_user(record + 1, u64_to_user_ptr(report->text), report->length))
		return -EFAULT;
	memcpy(kernel, report->kernel, sizeof(report->kernel));

	svmdev_stream_drain(stream);
	svmdev_log_append(stream->log, &stream->author, kernel, record, size);
	return 0;
}
