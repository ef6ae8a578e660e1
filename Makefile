# SPDX-License-Identifier: GPL-2.0 OR MIT
# Each folder's build.mk holds its own rules. $(BUILD) has the layout of an installed tree.

VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
SYSCONFDIR ?= $(PREFIX)/etc
# The folders that 'all' builds.
PARTS := kernel lib tools examples tests

# $(call from_top,PATHS) drops the checkout's own path, which may have spaces.
from_top = $(strip $(subst $() $(CURDIR)/, ,$() $(1)))

override BUILD := $(call from_top,$(BUILD))
ifneq ($(words $(BUILD))$(findstring :,$(BUILD)),1)
$(error make cannot take a space or a colon in BUILD='$(BUILD)')
endif

# ARCH=arm64 on x86-64 cross-builds into $(BUILD)/arm64.
NATIVE_ARCH := $(patsubst aarch64,arm64,$(shell uname -m))
ARCH := $(NATIVE_ARCH)
MACHINE := $(ARCH:arm64=aarch64)
NATIVE_BUILD := $(BUILD)
ifneq ($(ARCH),$(NATIVE_ARCH))
include tools/cross.mk
endif

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wmissing-prototypes -Wvla \
	    -Wno-missing-field-initializers
# Newer OpenCL headers have command buffers only among their beta extensions. On arm64, GCC would
# fuse multiplications with additions, and so round otherwise than on x86-64.
COMMON_FLAGS := -std=gnu11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 -DCL_ENABLE_BETA_EXTENSIONS \
		-ffp-contract=off $(WARNINGS) -MMD -MP

# For example SANITIZE=address,undefined. It covers the library and its tests.
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)

# The programs and files that the library finds beside itself.
LIBEXEC := $(BUILD)/lib/svmdev

MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean FORCE

all:

# $(call show,VERB) starts a recipe line: it prints a short line in place of the command.
show = $(if $(V),,@printf '  %-7s %s\n' '$(1)' '$@';) mkdir -p $(@D) &&

include tools/workflows.mk

# A workflow first installs the tools that these files call as they are read.
ifneq ($(filter-out $(WORKFLOWS) clean,$(or $(MAKECMDGOALS),all)),)
include tools/kernels.mk
include $(foreach part,$(PARTS),$(wildcard $(part)/build.mk $(part)/*/build.mk))
include tools/lint.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
endif

clean:
	rm -rf $(BUILD)
