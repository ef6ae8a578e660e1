/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_LOG_FILE_H
#define SVMDEV_LOG_FILE_H

#include <linux/fs.h>

extern const struct file_operations svmdev_stream_log_fops;
extern const struct file_operations svmdev_stream_pipe_fops;

#endif
