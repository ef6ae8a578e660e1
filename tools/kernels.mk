# SPDX-License-Identifier: GPL-2.0 OR MIT
# Links from $(KERNELS) into the cache that tools/get-kernel fills. svmdev-vm follows them, so it
# boots the kernel that the module was built for.

KERNELS := $(BUILD)/kernels
STOCK_KERNEL := $(KERNELS)/stock.linked
DEBUG_KERNEL := $(KERNELS)/debug.linked
# Debian's backports: 'latest', and each series that tools/get-kernel knows.
BACKPORTS := latest 7.3 7.2
BACKPORT_KERNELS := $(BACKPORTS:%=$(KERNELS)/%.linked)
LINUX_SOURCE := $(KERNELS)/source.linked

$(STOCK_KERNEL) $(DEBUG_KERNEL) $(BACKPORT_KERNELS) $(LINUX_SOURCE): $(KERNELS)/%.linked:
	@mkdir -p $(@D) && folder=$$(tools/get-kernel --arch $(ARCH) $*) && ln -sfn "$$folder" $(@D)/$* && touch $@

$(DEBUG_KERNEL): tools/debug.config

# The cache may be deleted at any time.
$(foreach link,$(addprefix $(KERNELS)/,stock debug $(BACKPORTS) source), \
	$(if $(realpath $(link)),,$(link).linked)): FORCE
