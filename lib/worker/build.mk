# SPDX-License-Identifier: GPL-2.0 OR MIT
# The worker is a static musl program, as static glibc cannot run at a high address. The first
# stage, which has no C library, carries it.

MUSL_LIB ?= $(SYSROOT)/usr/lib/$(MACHINE)-linux-musl
MUSL_INCLUDE ?= $(SYSROOT)/usr/include/$(MACHINE)-linux-musl
WORKER_OBJ := $(BUILD)/obj/worker
WORKER_SOURCES := $(filter-out %/boot.c,$(call sources_in,worker engine format)) \
		  lib/base/probe.c lib/binary/code.c lib/binary/symbols.c
# The kernel's headers come last, for the ones that musl lacks.
WORKER_FLAGS = $(COMMON_FLAGS) $(LIB_INCLUDES) -nostdinc \
	       -isystem $(MUSL_INCLUDE) -isystem $(shell $(CC) -print-file-name=include) \
	       -idirafter $(SYSROOT)/usr/include/$(MACHINE)-linux-gnu -idirafter $(SYSROOT)/usr/include
# GCC would call libgcc for atomics, in a way that only glibc supports.
WORKER_FLAGS += $(if $(filter arm64,$(ARCH)),-mno-outline-atomics)

all: $(LIBEXEC)/svmdev-worker $(LIBEXEC)/svmdev-worker.symbols

# For svmdev-gdb.
$(LIBEXEC)/svmdev-worker.symbols: $(WORKER_OBJ)/carried
	$(call show,CP) install -m 644 $< $@

$(WORKER_OBJ)/%.o: lib/%.c
	$(call show,CC) $(CC) $(WORKER_FLAGS) -fPIE $(CFLAGS) -c $< -o $@

$(WORKER_OBJ)/carried: $(WORKER_SOURCES:lib/%.c=$(WORKER_OBJ)/%.o)
	$(call show,LD) $(CC) -static-pie -nostdlib -Wl,--gc-sections,--strip-debug -o $@ \
		$(MUSL_LIB)/rcrt1.o $(MUSL_LIB)/crti.o $^ $(MUSL_LIB)/libc.a -lgcc $(MUSL_LIB)/crtn.o

$(LIBEXEC)/svmdev-worker: lib/worker/boot.c $(WORKER_OBJ)/carried
	$(call show,LD) $(CC) $(WORKER_FLAGS) -MF $(WORKER_OBJ)/boot.d -O2 -ffreestanding -fno-pie \
		-fno-stack-protector -static -nostdlib -DWORKER_PATH='"$(WORKER_OBJ)/carried"' $< -o $@
