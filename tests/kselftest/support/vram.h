/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Device memory, as the tests use it. */
#ifndef KSELFTEST_SUPPORT_VRAM_H
#define KSELFTEST_SUPPORT_VRAM_H

#include "device.h"

#define NO_VRAM	  "the device has no memory, which needs CONFIG_DEVICE_PRIVATE"
#define NO_MODULE "SVMDEV_VM_MODULE names no module to load with less device memory"

/* In pages, and of all clients. */
size_t vram_size(void);
size_t vram_used(void);
/* Loads the module anew, once nothing uses it. Returns false if its file is not known. */
bool reload_module(const char *parameters);

/* These start at the page that holds @address. */
void to_vram(struct device *device, void *address, size_t pages);
void to_ram(struct device *device, void *address, size_t pages);
void advise_pages(struct device *device, void *address, size_t pages, uint32_t advice);
size_t count_in_vram(struct device *device, void *address, size_t pages);

#endif
