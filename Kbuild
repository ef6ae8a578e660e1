# SPDX-License-Identifier: GPL-2.0 OR MIT

obj-m := svmdev.o

svmdev-y := \
	kernel/svmdev_advice.o \
	kernel/svmdev_context.o \
	kernel/svmdev_debugfs.o \
	kernel/svmdev_drv.o \
	kernel/svmdev_event.o \
	kernel/svmdev_fault.o \
	kernel/svmdev_fdinfo.o \
	kernel/svmdev_inbound.o \
	kernel/svmdev_inflight.o \
	kernel/svmdev_inject.o \
	kernel/svmdev_ioctl.o \
	kernel/svmdev_log.o \
	kernel/svmdev_log_file.o \
	kernel/svmdev_log_format.o \
	kernel/svmdev_mirror.o \
	kernel/svmdev_mmu.o \
	kernel/svmdev_refusal.o \
	kernel/svmdev_role.o \
	kernel/svmdev_shared.o \
	kernel/svmdev_stream.o \
	kernel/svmdev_trace.o \
	kernel/svmdev_window.o \
	kernel/svmdev_worker.o \
	kernel/svmdev_worker_ioctl.o

svmdev-$(CONFIG_DEVICE_PRIVATE) += \
	kernel/svmdev_chunk.o \
	kernel/svmdev_migrate.o \
	kernel/svmdev_orphan.o \
	kernel/svmdev_place.o \
	kernel/svmdev_pool.o \
	kernel/svmdev_vram.o

svmdev-$(CONFIG_DRM_ACCEL_SVMDEV_KUNIT_TEST) += \
	kernel/tests/svmdev_advice_test.o \
	kernel/tests/svmdev_log_test.o \
	kernel/tests/svmdev_span_test.o

ccflags-y := -I$(src)/kernel -I$(src)/uapi -I$(srctree)/include/uapi/drm

# The rest serves kernel/svmdev_compat.h. $(call svmdev-has,NAME,HEADER,PATTERN) defines
# SVMDEV_HAS_NAME if the kernel's header has the pattern.
svmdev-has = $(shell grep -qw '$(3)' $(srctree)/include/linux/$(2) && echo -DSVMDEV_HAS_$(1))

ccflags-y += -include $(src)/kernel/svmdev_compat.h \
	$(call svmdev-has,FOLIO_FREE,memremap.h,folio_free) \
	$(call svmdev-has,HUGEPAGE_ARGUMENT,gfp.h,bool hugepage) \
	$(call svmdev-has,SYSTEM_DFL_WQ,workqueue.h,system_dfl_wq) \
	$(call svmdev-has,ZAP_SPECIAL_VMA_RANGE,mm.h,zap_special_vma_range)
