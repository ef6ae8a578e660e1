/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_LOG_H
#define SVMDEV_LOG_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/uidgid.h>
#include <linux/wait.h>

#include "svmdev_accel.h"

struct seq_buf;

/* Types that only the driver writes. A ring cannot forge them: only its text records are logged. */
enum svmdev_record_type {
	SVMDEV_RECORD_FAULT = 0x80,
	SVMDEV_RECORD_RESET,
	SVMDEV_RECORD_CORRUPT,
	SVMDEV_RECORD_CHECK,
};

/* The client that a record belongs to. */
struct svmdev_log_author {
	pid_t pid;
	kuid_t uid;
	char comm[TASK_COMM_LEN];
};

/**
 * struct svmdev_log - The newest records of all clients, numbered from 1 without a break.
 */
struct svmdev_log {
	/** @lock: Guards all but @readers. It is never held while user memory is touched. */
	struct mutex lock;
	/** @batches: The records, by number. A number that is missing is a lost record. */
	struct rb_root batches;
	/** @quotas: How much of the log each process and each user holds. */
	DECLARE_HASHTABLE(quotas, 10);
	/** @bytes: The memory that the log holds. */
	size_t bytes;
	/** @next: The next record's number. */
	u64 next;
	/** @closed: The device is gone, so readers should not wait. */
	bool closed;
	/** @readers: Woken when @next or @closed changes. */
	wait_queue_head_t readers;
};

/* The longest line: each byte of text and of the names can become four. */
#define SVMDEV_LOG_LINE_MAX \
	(4 * (DRM_SVMDEV_RECORD_LENGTH_MAX + DRM_SVMDEV_NAME_SIZE + TASK_COMM_LEN) + 128)

static inline size_t svmdev_record_size(const struct drm_svmdev_record *record)
{
	return sizeof(*record) + ALIGN(record->length, DRM_SVMDEV_RECORD_ALIGN);
}

void svmdev_log_init(struct svmdev_log *log);
void svmdev_log_fini(struct svmdev_log *log);
void svmdev_log_close(struct svmdev_log *log);
void svmdev_log_append(struct svmdev_log *log, const struct svmdev_log_author *author,
		       const char *kernel, const void *records, size_t size);
size_t svmdev_log_print(struct svmdev_log *log, u64 *next, u64 end, char *text, size_t size);
void svmdev_log_format(struct seq_buf *out, u64 number, u64 time_ns,
		       const struct svmdev_log_author *author, const char *kernel,
		       const struct drm_svmdev_record *record);

#endif
