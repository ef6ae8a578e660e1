/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The fixture of the mirror's behaviours. Each runs twice: the second time in device memory. */
#ifndef KSELFTEST_SUPPORT_MIRROR_H
#define KSELFTEST_SUPPORT_MIRROR_H

#include "fixture.h"
#include "vram.h"

static bool in_vram;

/* clang-format off */
FIXTURE(mirror) {};
FIXTURE_VARIANT(mirror) { bool in_vram; };
FIXTURE_VARIANT_ADD(mirror, ram) { false };
FIXTURE_VARIANT_ADD(mirror, vram) { true };
/* clang-format on */

FIXTURE_SETUP(mirror)
{
	in_vram = variant->in_vram;
	if (in_vram && !vram_size())
		SKIP(return, NO_VRAM);
	device_open(dev);
}

FIXTURE_TEARDOWN(mirror)
{
	device_close(dev);
}

/* These functions move pages in the second run only. This one is for those that may not stay. */
static inline void *offer(void *address, size_t pages)
{
	if (in_vram)
		to_vram(dev, address, pages);
	return address;
}

static inline void *place(void *address, size_t pages)
{
	offer(address, pages);
	REQUIRE(count_in_vram(dev, address, pages) == (in_vram ? pages : 0));
	return address;
}

static inline void *offer_in_vain(void *address, size_t pages)
{
	offer(address, pages);
	REQUIRE(!count_in_vram(dev, address, pages));
	return address;
}

static inline void take_back(void *address, size_t pages)
{
	if (in_vram)
		to_ram(dev, address, pages);
}

#endif
