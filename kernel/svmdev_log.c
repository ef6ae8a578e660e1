// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Stores the stream log. Records are kept in their binary form, in batches, and become text only
 * when they are read. A process or user that exceeds its quota loses its own oldest records, not
 * those of others.
 */

#include <linux/cleanup.h>
#include <linux/poll.h>
#include <linux/seq_buf.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "svmdev_log.h"

#define SVMDEV_LOG_SIZE SZ_8M

enum svmdev_quota_type {
	SVMDEV_QUOTA_PROCESS,
	SVMDEV_QUOTA_USER,
	SVMDEV_QUOTA_TYPES,
};

static const size_t svmdev_quota_limits[SVMDEV_QUOTA_TYPES] = {
	[SVMDEV_QUOTA_PROCESS] = SZ_1M,
	[SVMDEV_QUOTA_USER] = SZ_4M,
};

/* What one process or user holds. It is freed with its last batch, not when the process exits. */
struct svmdev_quota {
	struct hlist_node node;
	u64 key;
	size_t bytes;
	struct list_head batches;
};

/* Records that were appended together, and so have one author, kernel name and time. */
struct svmdev_log_batch {
	struct rb_node node;
	struct list_head links[SVMDEV_QUOTA_TYPES];
	struct svmdev_quota *quotas[SVMDEV_QUOTA_TYPES];
	/* The numbers of the first record, and of the one after the last. */
	u64 first, end;
	u64 time_ns;
	struct svmdev_log_author author;
	char kernel[DRM_SVMDEV_NAME_SIZE + 1];
	size_t bytes;
	u8 records[] __aligned(DRM_SVMDEV_RECORD_ALIGN);
};

static struct svmdev_log_batch *svmdev_batch_of(struct rb_node *node)
{
	return rb_entry_safe(node, struct svmdev_log_batch, node);
}

static struct svmdev_quota *svmdev_quota_find_or_add(struct svmdev_log *log, u64 key)
{
	struct svmdev_quota *quota;

	hash_for_each_possible(log->quotas, quota, node, key)
		if (quota->key == key)
			return quota;

	quota = kzalloc_obj(*quota);
	if (!quota)
		return NULL;
	quota->key = key;
	INIT_LIST_HEAD(&quota->batches);
	hash_add(log->quotas, &quota->node, key);
	return quota;
}

static bool svmdev_batch_charge(struct svmdev_log *log, struct svmdev_log_batch *batch,
				enum svmdev_quota_type type, u32 id)
{
	struct svmdev_quota *quota = svmdev_quota_find_or_add(log, (u64)type << 32 | id);

	if (!quota)
		return false;
	quota->bytes += batch->bytes;
	list_add_tail(&batch->links[type], &quota->batches);
	batch->quotas[type] = quota;
	return true;
}

static void svmdev_batch_drop(struct svmdev_log *log, struct svmdev_log_batch *batch)
{
	for (int type = 0; type < SVMDEV_QUOTA_TYPES; type++) {
		struct svmdev_quota *quota = batch->quotas[type];

		if (!quota)
			continue;
		list_del(&batch->links[type]);
		quota->bytes -= batch->bytes;
		if (list_empty(&quota->batches)) {
			hash_del(&quota->node);
			kfree(quota);
		}
	}
	rb_erase(&batch->node, &log->batches);
	log->bytes -= batch->bytes;
	kvfree(batch);
}

/* A batch is far smaller than any limit, so this never frees @newest or its quotas. */
static void svmdev_log_evict(struct svmdev_log *log, const struct svmdev_log_batch *newest)
{
	for (int type = 0; type < SVMDEV_QUOTA_TYPES; type++) {
		struct svmdev_quota *quota = newest->quotas[type];

		while (quota->bytes > svmdev_quota_limits[type])
			svmdev_batch_drop(log,
					  list_first_entry(&quota->batches, struct svmdev_log_batch,
							   links[type]));
	}
	while (log->bytes > SVMDEV_LOG_SIZE)
		svmdev_batch_drop(log, svmdev_batch_of(rb_first(&log->batches)));
}

static bool svmdev_batch_is_before(struct rb_node *a, const struct rb_node *b)
{
	return svmdev_batch_of(a)->first < rb_entry(b, struct svmdev_log_batch, node)->first;
}

static void svmdev_log_insert(struct svmdev_log *log, struct svmdev_log_batch *batch, u64 count)
{
	lockdep_assert_held(&log->lock);
	batch->first = log->next;
	batch->end = log->next + count;
	batch->time_ns = ktime_get_ns();
	rb_add(&batch->node, &log->batches, svmdev_batch_is_before);
	log->bytes += batch->bytes;

	if (svmdev_batch_charge(log, batch, SVMDEV_QUOTA_PROCESS, batch->author.pid) &&
	    svmdev_batch_charge(log, batch, SVMDEV_QUOTA_USER, __kuid_val(batch->author.uid)))
		svmdev_log_evict(log, batch);
	else
		svmdev_batch_drop(log, batch);
}

/*
 * @records must be whole, checked and in kernel memory. If there is no memory to store them, they
 * still use up their numbers, so readers see them as lost.
 */
void svmdev_log_append(struct svmdev_log *log, const struct svmdev_log_author *author,
		       const char *kernel, const void *records, size_t size)
{
	size_t bytes = kmalloc_size_roundup(sizeof(struct svmdev_log_batch) + size);
	struct svmdev_log_batch *batch = kvmalloc(bytes, GFP_KERNEL);
	u64 count = 0;

	for (size_t offset = 0; offset < size; offset += svmdev_record_size(records + offset))
		count++;
	if (batch) {
		*batch = (struct svmdev_log_batch){ .author = *author, .bytes = bytes };
		strscpy(batch->kernel, kernel);
		memcpy(batch->records, records, size);
	}

	mutex_lock(&log->lock);
	if (batch)
		svmdev_log_insert(log, batch, count);
	WRITE_ONCE(log->next, log->next + count);
	mutex_unlock(&log->lock);
	wake_up_interruptible_poll(&log->readers, EPOLLIN | EPOLLRDNORM);
}

static bool svmdev_print_has_room(struct seq_buf *out)
{
	return seq_buf_buffer_left(out) >= SVMDEV_LOG_LINE_MAX;
}

static void svmdev_print_batch(struct seq_buf *out, const struct svmdev_log_batch *batch, u64 *next)
{
	const void *record = batch->records;

	for (u64 number = batch->first; number < batch->end && svmdev_print_has_room(out);
	     number++, record += svmdev_record_size(record)) {
		if (number < *next)
			continue;
		svmdev_log_format(out, number, batch->time_ns, &batch->author, batch->kernel,
				  record);
		*next = number + 1;
	}
}

/* Matches every batch that ends after the number, so that rb_find_first() finds the oldest. */
static int svmdev_batch_compare(const void *key, const struct rb_node *node)
{
	return *(const u64 *)key < rb_entry(node, struct svmdev_log_batch, node)->end ? 0 : 1;
}

/**
 * svmdev_log_print() - Turns records into whole lines, as many as fit.
 * @log: The log.
 * @next: The number of the first record wanted. It is moved past those dealt with.
 * @end: Stop before this number, which is or was &svmdev_log.next.
 * @text: Receives the lines.
 * @size: The size of @text, at least SVMDEV_LOG_LINE_MAX.
 *
 * Return: The length of the text.
 */
size_t svmdev_log_print(struct svmdev_log *log, u64 *next, u64 end, char *text, size_t size)
{
	struct seq_buf out;

	seq_buf_init(&out, text, size);
	guard(mutex)(&log->lock);
	while (*next < end && svmdev_print_has_room(&out)) {
		struct svmdev_log_batch *batch =
			svmdev_batch_of(rb_find_first(next, &log->batches, svmdev_batch_compare));
		u64 kept = batch ? min(batch->first, end) : end;

		if (kept <= *next) {
			svmdev_print_batch(&out, batch, next);
		} else {
			seq_buf_printf(&out, "# lost %llu\n", kept - *next);
			*next = kept;
		}
	}
	return seq_buf_used(&out);
}

void svmdev_log_close(struct svmdev_log *log)
{
	scoped_guard(mutex, &log->lock)
		/* Pairs with svmdev_reader_may_wait(). */
		smp_store_release(&log->closed, true);
	wake_up_all(&log->readers);
}

void svmdev_log_fini(struct svmdev_log *log)
{
	while (!RB_EMPTY_ROOT(&log->batches))
		svmdev_batch_drop(log, svmdev_batch_of(rb_first(&log->batches)));
	mutex_destroy(&log->lock);
}

void svmdev_log_init(struct svmdev_log *log)
{
	mutex_init(&log->lock);
	log->batches = RB_ROOT;
	hash_init(log->quotas);
	log->next = 1;
	init_waitqueue_head(&log->readers);
}
