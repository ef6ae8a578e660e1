# SPDX-License-Identifier: GPL-2.0 OR MIT
# Builds for another processor, with its headers and libraries from tools/get-root.

ifneq ($(NATIVE_ARCH) $(ARCH),x86_64 arm64)
$(error ARCH=$(ARCH): the only cross build is that for arm64, on x86-64)
endif

override BUILD := $(BUILD)/$(ARCH)
SYSROOT := $(or $(shell tools/get-kernel --arch $(ARCH) root),$(error there is no Debian for $(ARCH)))/root
# svmdev-vm follows this link, so that its guest has the libraries that the programs were linked with.
$(shell mkdir -p $(BUILD) && ln -sfn $(SYSROOT) $(BUILD)/root)
SYSROOT_LIBS := $(SYSROOT)/usr/lib/$(MACHINE)-linux-gnu

CROSS_FLAGS := --sysroot=$(SYSROOT) -L$(SYSROOT_LIBS) -Wl,-rpath-link,$(SYSROOT_LIBS)
CC := $(MACHINE)-linux-gnu-gcc $(CROSS_FLAGS)
CXX := $(MACHINE)-linux-gnu-g++ $(CROSS_FLAGS)

# The man pages are made by running the tools.
PARTS := kernel lib examples tests
