# SPDX-License-Identifier: GPL-2.0 OR MIT
# svmdev-info, svmdev-gdb, and the man pages, which come from the headers and from each tool's --help.

# Debian's linux-kbuild has Linux's script, and spares an install the download of a kernel.
KERNEL_DOC ?= $(firstword $(wildcard /usr/lib/linux-kbuild-*/scripts/kernel-doc))
MAN := $(BUILD)/share/man

all: $(BUILD)/bin/svmdev-info $(BUILD)/bin/svmdev-gdb $(MAN)/man1/svmdev-gdb.1 \
	$(MAN)/man1/svmdev-info.1 $(MAN)/man1/svmdev-vm.1 \
	$(MAN)/man2 $(MAN)/man3 $(MAN)/man7/svmdev.7

$(BUILD)/bin/svmdev-info: tools/svmdev-info.c $(BUILD)/lib/libsvmdev.so $(PUBLIC_HEADERS)
	$(call show,CC) $(CC) $(filter-out -MMD -MP,$(COMMON_FLAGS)) -I$(BUILD)/include $(CFLAGS) \
		$(LDFLAGS) $< -o $@ -L$(BUILD)/lib -lsvmdev -Wl,-rpath,'$$ORIGIN/../lib'

$(BUILD)/bin/svmdev-gdb: tools/svmdev-gdb
	$(call show,CP) cp $< $@

# $(call help_page,SUMMARY)
help_page = $(call show,MAN) help2man --no-info --source 'svmdev $(VERSION)' \
	--version-string $(VERSION) --name '$(1)' --output $@ $<

$(MAN)/man1/svmdev-info.1: $(BUILD)/bin/svmdev-info
	$(call help_page,list the devices of svmdev)

$(MAN)/man1/svmdev-gdb.1: $(BUILD)/bin/svmdev-gdb
	$(call help_page,debug kernels that run on the accel device)

$(MAN)/man1/svmdev-vm.1: tools/svmdev-vm tools/vm/options.py
	$(call help_page,run a command in a guest that has the svmdev module)

$(MAN)/man2: uapi/svmdev_accel.h tools/man-pages
	$(call show,MAN) tools/man-pages $(KERNEL_DOC) $< $@

$(MAN)/man3: lib/include/svmdev.h tools/man-pages
	$(call show,MAN) tools/man-pages $(KERNEL_DOC) $< $@

$(MAN)/man7/svmdev.7: Documentation/svmdev.7
	$(call show,CP) cp $< $@
