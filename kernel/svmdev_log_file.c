// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The debugfs files stream_log and stream_pipe. Each reader has its own position in the log. */

#include <drm/drm_drv.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "svmdev_context.h"
#include "svmdev_drv.h"
#include "svmdev_log_file.h"

/* A worker stops signalling if its client is stuck, so an open pipe drains the rings this often. */
#define SVMDEV_PIPE_PERIOD (HZ / 20)

struct svmdev_reader {
	struct svmdev_device *sdev;
	struct delayed_work drain;
	/* The record number at which stream_log ends. U64_MAX for stream_pipe. */
	u64 end;

	/* Guards what follows, against threads that share the file. */
	struct mutex lock;
	u64 next;
	size_t offset, length;
	char text[SZ_64K];
};

static_assert(sizeof_field(struct svmdev_reader, text) >= SVMDEV_LOG_LINE_MAX);

static u64 svmdev_reader_limit(const struct svmdev_reader *reader)
{
	return min(reader->end, READ_ONCE(reader->sdev->log.next));
}

static bool svmdev_reader_has_text(const struct svmdev_reader *reader)
{
	return READ_ONCE(reader->offset) < READ_ONCE(reader->length) ||
	       READ_ONCE(reader->next) < svmdev_reader_limit(reader);
}

static bool svmdev_reader_may_wait(const struct svmdev_reader *reader)
{
	/* Pairs with svmdev_log_close(), so that a reader sees the log's last records. */
	return reader->end == U64_MAX && !smp_load_acquire(&reader->sdev->log.closed);
}

/* Returns 0 if there is no text now. */
static ssize_t svmdev_reader_copy(struct svmdev_reader *reader, char __user *buffer, size_t count)
{
	ssize_t ret;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	if (reader->offset == reader->length) {
		reader->offset = 0;
		reader->length = svmdev_log_print(&reader->sdev->log, &reader->next,
						  svmdev_reader_limit(reader), reader->text,
						  sizeof(reader->text));
	}
	ret = min(count, reader->length - reader->offset);
	if (copy_to_user(buffer, reader->text + reader->offset, ret))
		ret = -EFAULT;
	else
		reader->offset += ret;
	mutex_unlock(&reader->lock);
	return ret;
}

static ssize_t svmdev_reader_read(struct file *file, char __user *buffer, size_t count, loff_t *pos)
{
	struct svmdev_reader *reader = file->private_data;

	if (svmdev_reader_may_wait(reader) && !svmdev_reader_has_text(reader))
		svmdev_context_drain_all(reader->sdev);

	for (;;) {
		bool may_wait = svmdev_reader_may_wait(reader);
		ssize_t ret = svmdev_reader_copy(reader, buffer, count);

		if (ret || !count || !may_wait)
			return ret;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		ret = wait_event_interruptible(reader->sdev->log.readers,
					       svmdev_reader_has_text(reader) ||
						       !svmdev_reader_may_wait(reader));
		if (ret)
			return ret;
	}
}

static __poll_t svmdev_reader_poll(struct file *file, poll_table *wait)
{
	struct svmdev_reader *reader = file->private_data;
	__poll_t closed;

	poll_wait(file, &reader->sdev->log.readers, wait);
	closed = svmdev_reader_may_wait(reader) ? 0 : EPOLLHUP;
	return closed | (svmdev_reader_has_text(reader) ? EPOLLIN | EPOLLRDNORM : 0);
}

static void svmdev_reader_drain(struct work_struct *work)
{
	struct svmdev_reader *reader = container_of(work, struct svmdev_reader, drain.work);

	svmdev_context_drain_all(reader->sdev);
	if (svmdev_reader_may_wait(reader))
		queue_delayed_work(system_dfl_wq, &reader->drain, SVMDEV_PIPE_PERIOD);
}

static int svmdev_reader_open(struct inode *inode, struct file *file, bool is_pipe)
{
	struct svmdev_reader *reader = kvzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);
	struct svmdev_device *sdev = inode->i_private;

	if (!reader)
		return -ENOMEM;

	svmdev_context_drain_all(sdev);
	drm_dev_get(&sdev->drm);
	reader->sdev = sdev;
	reader->next = 1;
	reader->end = is_pipe ? U64_MAX : READ_ONCE(sdev->log.next);
	mutex_init(&reader->lock);
	INIT_DELAYED_WORK(&reader->drain, svmdev_reader_drain);
	if (is_pipe)
		queue_delayed_work(system_dfl_wq, &reader->drain, SVMDEV_PIPE_PERIOD);
	file->private_data = reader;
	return stream_open(inode, file);
}

static int svmdev_reader_release(struct inode *inode, struct file *file)
{
	struct svmdev_reader *reader = file->private_data;

	cancel_delayed_work_sync(&reader->drain);
	mutex_destroy(&reader->lock);
	drm_dev_put(&reader->sdev->drm);
	kvfree(reader);
	return 0;
}

static int svmdev_stream_log_open(struct inode *inode, struct file *file)
{
	return svmdev_reader_open(inode, file, false);
}

static int svmdev_stream_pipe_open(struct inode *inode, struct file *file)
{
	return svmdev_reader_open(inode, file, true);
}

const struct file_operations svmdev_stream_log_fops = {
	.owner = THIS_MODULE,
	.open = svmdev_stream_log_open,
	.read = svmdev_reader_read,
	.release = svmdev_reader_release,
};

const struct file_operations svmdev_stream_pipe_fops = {
	.owner = THIS_MODULE,
	.open = svmdev_stream_pipe_open,
	.read = svmdev_reader_read,
	.poll = svmdev_reader_poll,
	.release = svmdev_reader_release,
};
