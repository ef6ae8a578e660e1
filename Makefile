# SPDX-License-Identifier: GPL-2.0 OR MIT
# Each folder's build.mk holds its own rules. $(BUILD) has the layout of an installed tree.

VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wmissing-prototypes -Wvla
COMMON_FLAGS := -std=gnu11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=300 $(WARNINGS) -MMD -MP

# For example SANITIZE=address,undefined. It covers the library and its tests.
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)

# The programs and files that the library finds beside itself.
LIBEXEC := $(BUILD)/lib/svmdev

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean FORCE

all:

# $(call show,VERB) starts a recipe line: it prints a short line in place of the command.
show = $(if $(V),,@printf '  %-7s %s\n' '$(1)' '$@';) mkdir -p $(@D) &&

include $(wildcard tools/build.mk kernel/build.mk lib/build.mk lib/*/build.mk examples/build.mk)
include $(wildcard tests/build.mk tests/*/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

clean:
	rm -rf $(BUILD)
