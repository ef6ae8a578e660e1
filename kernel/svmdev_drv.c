// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module, its platform devices and the client's file. svmdev_drv.h has an overview. */

#include <drm/drm_accel.h>
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_managed.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/poll.h>
#include <linux/sizes.h>

#include "svmdev_context.h"
#include "svmdev_debugfs.h"
#include "svmdev_drv.h"
#include "svmdev_fdinfo.h"
#include "svmdev_inject.h"
#include "svmdev_ioctl.h"
#include "svmdev_place.h"

static unsigned int svmdev_device_count = 1;
module_param_named(devices, svmdev_device_count, uint, 0444);
MODULE_PARM_DESC(devices, "How many devices to make, up to 8 (default: 1)");

static unsigned int svmdev_vram_mib = 128;
module_param_named(vram_mib, svmdev_vram_mib, uint, 0444);
MODULE_PARM_DESC(vram_mib, "MiB of memory a device, with CONFIG_DEVICE_PRIVATE (default: 128)");

static int svmdev_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(filp->private_data);

	return IS_ERR(ctx) ? PTR_ERR(ctx) : svmdev_shared_mmap_client(&ctx->shared, vma);
}

/* A process that inherited the descriptor must not take the client's events. */
static ssize_t svmdev_read(struct file *filp, char __user *buffer, size_t count, loff_t *offset)
{
	struct svmdev_context *ctx = svmdev_context_of(filp->private_data);

	if (!ctx)
		return -ENXIO;
	if (ctx->mirror.mm != current->mm)
		return -EPERM;
	return svmdev_events_read(&ctx->events, filp, buffer, count, offset);
}

static __poll_t svmdev_poll(struct file *filp, poll_table *wait)
{
	__poll_t ready = drm_poll(filp, wait);
	struct svmdev_context *ctx = svmdev_context_of(filp->private_data);

	if (!ctx || !svmdev_events_are_closed(&ctx->events))
		return ready;
	/* The last event may have arrived between the first poll and the context's end. */
	return drm_poll(filp, NULL) | EPOLLHUP;
}

static void svmdev_close(struct svmdev_context *ctx)
{
	svmdev_context_end(ctx, DRM_SVMDEV_LOSS_CLOSED);
	if (current->mm == ctx->mirror.mm)
		svmdev_place_close(ctx);
}

/*
 * The file may be released long after the client is done with it. A forked child may hold the
 * descriptor, and a device fault that waits for userfaultfd holds the address space, and so the
 * shared mapping. End the context here instead, when the client closes a descriptor and either has
 * no mapping of the shared memory or has left its address space by exit or exec.
 */
static int svmdev_flush(struct file *filp, fl_owner_t table)
{
	struct svmdev_context *ctx = svmdev_context_of(filp->private_data);

	if (ctx && table == ctx->fd_table &&
	    (current->mm != ctx->mirror.mm || !svmdev_shared_client_has_mapping(&ctx->shared)))
		svmdev_close(ctx);
	return 0;
}

/* DRM frees a file's events before it calls postclose, so the context must end before that. */
static int svmdev_release(struct inode *inode, struct file *filp)
{
	struct svmdev_context *ctx = svmdev_context_of(filp->private_data);

	if (ctx) {
		svmdev_close(ctx);
		svmdev_context_put(ctx);
	}
	return drm_release(inode, filp);
}

static const struct file_operations svmdev_fops = {
	.owner = THIS_MODULE,
	.open = accel_open,
	.flush = svmdev_flush,
	.release = svmdev_release,
	.unlocked_ioctl = drm_ioctl,
	.poll = svmdev_poll,
	.read = svmdev_read,
	.llseek = noop_llseek,
	.mmap = svmdev_mmap,
	.show_fdinfo = drm_show_fdinfo,
	.fop_flags = FOP_UNSIGNED_OFFSET,
};

static const struct drm_driver svmdev_drm_driver = {
	.driver_features = DRIVER_COMPUTE_ACCEL,
	.fops = &svmdev_fops,
	.ioctls = svmdev_ioctls,
	.num_ioctls = ARRAY_SIZE(svmdev_ioctls),
	.show_fdinfo = svmdev_show_fdinfo,
	.name = KBUILD_MODNAME,
	.desc = "Virtual accelerator with shared virtual memory",
	.major = 1,
	.minor = 4,
};

static void svmdev_destroy_workqueue(struct drm_device *drm, void *queue)
{
	destroy_workqueue(queue);
}

static void svmdev_free_log(struct drm_device *drm, void *log)
{
	svmdev_log_fini(log);
}

static int svmdev_device_init(struct svmdev_device *sdev)
{
	int err;

	xa_init(&sdev->contexts);
	err = drmm_mutex_init(&sdev->drm, &sdev->lock);
	if (err)
		return err;

	svmdev_log_init(&sdev->log);
	err = drmm_add_action_or_reset(&sdev->drm, svmdev_free_log, &sdev->log);
	if (err)
		return err;

	sdev->teardown = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!sdev->teardown)
		return -ENOMEM;
	return drmm_add_action_or_reset(&sdev->drm, svmdev_destroy_workqueue, sdev->teardown);
}

static struct svmdev_vram *svmdev_platform_vram(struct platform_device *pdev)
{
	struct svmdev_vram **vram = dev_get_platdata(&pdev->dev);

	return vram ? *vram : NULL;
}

static int svmdev_probe(struct platform_device *pdev)
{
	struct svmdev_device *sdev;
	int err;

	sdev = devm_drm_dev_alloc(&pdev->dev, &svmdev_drm_driver, struct svmdev_device, drm);
	if (IS_ERR(sdev))
		return PTR_ERR(sdev);

	sdev->number = max(pdev->id, 0);
	sdev->vram = svmdev_platform_vram(pdev);
	err = svmdev_device_init(sdev);
	if (err)
		return err;

	platform_set_drvdata(pdev, sdev);
	err = drm_dev_register(&sdev->drm, 0);
	if (err)
		return err;

	svmdev_debugfs_init(sdev);
	return 0;
}

static void svmdev_remove(struct platform_device *pdev)
{
	struct svmdev_device *sdev = platform_get_drvdata(pdev);

	svmdev_context_unplug_all(sdev);
	/* Removing a debugfs file waits for its readers. */
	svmdev_log_close(&sdev->log);
	drm_dev_unplug(&sdev->drm);
	svmdev_inject_stop();
}

static struct platform_driver svmdev_platform_driver = {
	.probe = svmdev_probe,
	.remove = svmdev_remove,
	.driver.name = KBUILD_MODNAME,
};

static struct platform_device *svmdev_platform_devices[DRM_SVMDEV_DEVICES_MAX];

/*
 * The first device is named "svmdev", and the others "svmdev.1" and so on. Device memory belongs to
 * the platform device and outlasts an unbind, because processes may still have pages there.
 */
static int __init svmdev_add_device(unsigned int number)
{
	struct svmdev_vram *vram = svmdev_vram_create(number, (u64)svmdev_vram_mib * SZ_1M);
	const struct platform_device_info info = {
		.name = KBUILD_MODNAME,
		.id = number ?: PLATFORM_DEVID_NONE,
		.data = &vram,
		.size_data = sizeof(vram),
	};
	struct platform_device *pdev;

	if (IS_ERR(vram)) {
		pr_err(KBUILD_MODNAME ": cannot set up vram_mib=%u: %pe\n", svmdev_vram_mib, vram);
		return PTR_ERR(vram);
	}
	pdev = platform_device_register_full(&info);
	if (IS_ERR(pdev)) {
		svmdev_vram_destroy(vram);
		return PTR_ERR(pdev);
	}
	svmdev_platform_devices[number] = pdev;
	return 0;
}

static void svmdev_remove_devices(void)
{
	for (unsigned int i = 0; i < svmdev_device_count && svmdev_platform_devices[i]; i++) {
		struct svmdev_vram *vram = svmdev_platform_vram(svmdev_platform_devices[i]);

		platform_device_unregister(svmdev_platform_devices[i]);
		svmdev_vram_destroy(vram);
	}
}

/* A device maps its peers' memory, so register the driver only once all devices exist. */
static int __init svmdev_init(void)
{
	int err = 0;

	if (!svmdev_device_count || svmdev_device_count > DRM_SVMDEV_DEVICES_MAX) {
		pr_err(KBUILD_MODNAME ": devices=%u is not from 1 to %d\n", svmdev_device_count,
		       DRM_SVMDEV_DEVICES_MAX);
		return -EINVAL;
	}
	for (unsigned int number = 0; !err && number < svmdev_device_count; number++)
		err = svmdev_add_device(number);
	if (!err)
		err = platform_driver_register(&svmdev_platform_driver);
	if (err)
		svmdev_remove_devices();
	return err;
}

static void __exit svmdev_exit(void)
{
	platform_driver_unregister(&svmdev_platform_driver);
	svmdev_remove_devices();
}

module_init(svmdev_init);
module_exit(svmdev_exit);

MODULE_DESCRIPTION("Virtual accelerator with shared virtual memory");
MODULE_LICENSE("Dual MIT/GPL");
