/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Gives older kernels the interfaces of Linux 7.3, for which the driver is written.
 *
 * Kbuild includes this ahead of each source file, so no other file knows of it and a Linux tree
 * needs no copy. Kbuild also searches the kernel's headers, and defines the SVMDEV_HAS_ names.
 */
#ifndef SVMDEV_COMPAT_H
#define SVMDEV_COMPAT_H

#include <linux/memremap.h>
#include <linux/migrate.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

/* The flags are optional, and GFP_KERNEL by default. */
#ifndef kmalloc_obj
#define svmdev_gfp(zero, gfp, ...)     ((zero) | (gfp))
#define svmdev_alloc(alloc, size, ...) alloc(size, svmdev_gfp(0, ##__VA_ARGS__, GFP_KERNEL))
#define kmalloc_obj(object, ...)       svmdev_alloc(kmalloc, sizeof(object), ##__VA_ARGS__)
#define kzalloc_obj(object, ...)       svmdev_alloc(kzalloc, sizeof(object), ##__VA_ARGS__)
#define kvmalloc_obj(object, ...)      svmdev_alloc(kvmalloc, sizeof(object), ##__VA_ARGS__)
#define kzalloc_objs(object, count, ...) \
	svmdev_alloc(kzalloc, array_size(count, sizeof(object)), ##__VA_ARGS__)
#endif

#ifdef SVMDEV_HAS_HUGEPAGE_ARGUMENT
#undef vma_alloc_folio
#define vma_alloc_folio(...) alloc_hooks(vma_alloc_folio_noprof(__VA_ARGS__, false))
#endif

#ifndef SVMDEV_HAS_ZAP_SPECIAL_VMA_RANGE
#define zap_special_vma_range zap_vma_ptes
#endif

#ifndef SVMDEV_HAS_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

/* An older kernel splits each huge page that migrates, so the driver never sees one. */
#ifndef MIGRATE_PFN_COMPOUND
#define MIGRATE_PFN_COMPOUND		   0
#define MIGRATE_VMA_SELECT_COMPOUND	   0
#define zone_device_folio_init(folio, ...) zone_device_page_init(folio_page(folio, 0))
#endif

#ifndef SVMDEV_HAS_FOLIO_FREE
/*
 * The callback was page_free(), and took a page. This renames the driver's function where it is
 * defined, and gives its name to a wrapper of the old type.
 */
#define folio_free page_free
#define svmdev_vram_folio_free(...)                           \
	svmdev_compat_folio_free(__VA_ARGS__);                \
	static void svmdev_vram_folio_free(struct page *page) \
	{                                                     \
		svmdev_compat_folio_free(page_folio(page));   \
	}                                                     \
	static void svmdev_compat_folio_free(__VA_ARGS__)
#endif

/*
 * Older kernels keep dumpability in the mm. The driver asks only about the current task, or holds
 * task_lock(), so task->mm cannot change.
 */
#ifdef SUID_DUMP_USER
#define TASK_DUMPABLE_OWNER		   SUID_DUMP_USER
#define task_exec_state_get_dumpable(task) get_dumpable((task)->mm)
#else
#include <linux/sched/exec_state.h>

/* Linux has this function but does not export it. tools/add-to-linux adds the export. */
#define task_exec_state_get_dumpable svmdev_compat_get_dumpable
static inline enum task_dumpable svmdev_compat_get_dumpable(struct task_struct *task)
{
	guard(rcu)();
	return READ_ONCE(rcu_dereference(task->exec_state)->dumpable);
}
#endif

#endif
