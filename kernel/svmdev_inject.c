// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Fault injection
 *
 * Some paths of the driver and of the memory manager run only when memory is short or a race goes
 * one particular way. Files in debugfs let a tester reach them at will, on any kernel:
 *
 * - ``fail_migrations``: the next N migrations get no destination pages, so Linux puts the source
 *   pages back.
 * - ``fail_allocations``: the next N allocations for a device fault or for a migrating page fail.
 * - ``delay_commit_ms``: each device fault sleeps between its snapshot of the client's page table
 *   and its commit. Writing 0 ends all such sleeps, and ``delayed_faults`` counts them.
 *
 * None of these is a mode. Each causes something that can happen anyway, and the code that deals
 * with it cannot tell the difference.
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/wait.h>

#include "svmdev_inject.h"

/* These are global because device memory, and the CPU's faults on it, outlast an unbind. */
static atomic_t svmdev_failing_migrations;
static atomic_t svmdev_failing_allocations;
static atomic_t svmdev_commit_delay_ms;
static atomic_t svmdev_delayed_faults;
/* How many devices have debugfs files for the settings above. */
static atomic_t svmdev_bound_devices;
static DECLARE_WAIT_QUEUE_HEAD(svmdev_delay_queue);

bool svmdev_should_fail_migration(void)
{
	return atomic_dec_if_positive(&svmdev_failing_migrations) >= 0;
}

bool svmdev_should_fail_allocation(void)
{
	return atomic_dec_if_positive(&svmdev_failing_allocations) >= 0;
}

/* The caller holds no lock. A fatal signal ends the sleep, and the fault then goes on. */
void svmdev_delay_commit(void)
{
	int delay_ms = atomic_read(&svmdev_commit_delay_ms);

	if (likely(!delay_ms))
		return;
	atomic_inc(&svmdev_delayed_faults);
	wait_event_killable_timeout(svmdev_delay_queue, !atomic_read(&svmdev_commit_delay_ms),
				    msecs_to_jiffies(delay_ms));
	atomic_dec(&svmdev_delayed_faults);
}

static int svmdev_setting_get(void *setting, u64 *value)
{
	*value = atomic_read(setting);
	return 0;
}

static int svmdev_setting_set(void *setting, u64 value)
{
	if (value > INT_MAX)
		return -ERANGE;
	atomic_set(setting, value);
	wake_up_all(&svmdev_delay_queue);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(svmdev_setting_fops, svmdev_setting_get, svmdev_setting_set, "%llu\n");

void svmdev_inject_debugfs_init(struct dentry *root)
{
	atomic_inc(&svmdev_bound_devices);
	debugfs_create_file_unsafe("fail_migrations", 0600, root, &svmdev_failing_migrations,
				   &svmdev_setting_fops);
	debugfs_create_file_unsafe("fail_allocations", 0600, root, &svmdev_failing_allocations,
				   &svmdev_setting_fops);
	debugfs_create_file_unsafe("delay_commit_ms", 0600, root, &svmdev_commit_delay_ms,
				   &svmdev_setting_fops);
	debugfs_create_atomic_t("delayed_faults", 0400, root, &svmdev_delayed_faults);
}

/* Called on unbind. After the last device nobody could turn the failures off, so do that here. */
void svmdev_inject_stop(void)
{
	if (!atomic_dec_and_test(&svmdev_bound_devices))
		return;
	svmdev_setting_set(&svmdev_failing_migrations, 0);
	svmdev_setting_set(&svmdev_failing_allocations, 0);
	svmdev_setting_set(&svmdev_commit_delay_ms, 0);
}
