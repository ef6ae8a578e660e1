// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Orphaned pages
 *
 * After fork() a client may unmap pages that are in device memory, or exit, while the child still
 * maps them. A chunk becomes an orphan when eviction cannot find it in its client, or when its
 * context is freed. Left alone, it would take up room and keep the module loaded for as long as the
 * child lives.
 *
 * migrate_device_range() could reach such pages by their PFNs. But it holds no reference to their
 * anon_vma, which the child's exit can free before migrate_device_finalize() walks it, and a module
 * cannot take that reference. So a work item does as swapoff does: it searches the address spaces
 * for one that maps the pages, and migrates them by address under its mmap lock.
 */

#include <linux/cleanup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "svmdev_migrate.h"
#include "svmdev_orphan.h"

/* The time until the next try, when a chunk's process was busy or there was no RAM. */
#define SVMDEV_ORPHAN_RETRY_DELAY HZ

/*
 * Finds the first process whose pid is at least *@number, and sets *@number to that pid. Returns
 * its address space with a reference, or NULL if there is no such process.
 */
static struct mm_struct *svmdev_next_mm(int *number)
{
	struct task_struct *leader, *thread;
	struct mm_struct *mm;
	struct pid *pid;

	guard(rcu)();
	for (; (pid = find_ge_pid(*number, &init_pid_ns)); ++*number) {
		*number = pid_nr(pid);
		leader = pid_task(pid, PIDTYPE_TGID);
		if (!leader)
			continue;
		/* The leader may have exited before the others. */
		for_each_thread(leader, thread) {
			mm = get_task_mm(thread);
			if (mm)
				return mm;
		}
	}
	return NULL;
}

/* Evicts the chunk's pages from @mm, and subtracts them from @extent. It skips a busy process. */
static void svmdev_orphan_evict_from(struct svmdev_migrate_pfns *pfns, struct svmdev_extent *extent,
				     struct mm_struct *mm)
{
	long left;

	if (!mmap_read_trylock(mm))
		return;
	extent->mm = mm;
	left = svmdev_migrate_extent(pfns, extent, SVMDEV_CAUSE_EVICTION);
	mmap_read_unlock(mm);
	if (left >= 0)
		extent->pages = left;
}

/*
 * Tries the pids from *@number to below @end. Returns true once all pages are evicted, and leaves
 * *@number at the process that had the last of them.
 */
static bool svmdev_orphan_search(struct svmdev_migrate_pfns *pfns, struct svmdev_extent *extent,
				 int *number, int end)
{
	struct mm_struct *mm;

	for (; *number < end && (mm = svmdev_next_mm(number)); ++*number) {
		svmdev_orphan_evict_from(pfns, extent, mm);
		mmput_async(mm);
		cond_resched();
		if (!extent->pages)
			return true;
	}
	return false;
}

/* Most chunks are in the same process as the one before, so the search starts at *@number. */
static bool svmdev_orphan_evict(struct svmdev_migrate_pfns *pfns, struct svmdev_extent *extent,
				int *number)
{
	int first = *number;

	if (svmdev_orphan_search(pfns, extent, number, INT_MAX))
		return true;
	*number = 1;
	return svmdev_orphan_search(pfns, extent, number, first);
}

/* Evicts all orphans, or queues itself to try again. */
void svmdev_orphan_work(struct work_struct *work)
{
	struct svmdev_vram *vram =
		container_of(to_delayed_work(work), struct svmdev_vram, orphan_work);
	struct svmdev_migrate_pfns *pfns __free(kvfree) = kvmalloc_obj(*pfns);
	struct svmdev_extent extent;
	int number = 1;

	while (svmdev_vram_pick_orphan(vram, &extent)) {
		if (!pfns || !svmdev_orphan_evict(pfns, &extent, &number)) {
			queue_delayed_work(system_dfl_wq, &vram->orphan_work,
					   SVMDEV_ORPHAN_RETRY_DELAY);
			return;
		}
	}
}
