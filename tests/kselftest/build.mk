# SPDX-License-Identifier: GPL-2.0 OR MIT
# The driver's tests use raw ioctls and a worker of their own, and nothing of the library.

KSELFTESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/kselftest/*.c))
KSELFTEST_WORKER := $(BUILD)/tests/kselftest/support/worker
KSELFTEST_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o, \
	$(filter-out %/worker.c,$(wildcard tests/kselftest/support/*.c)))
KSELFTEST_FLAGS = -Iuapi $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libdrm)) \
	-Wno-missing-field-initializers -Wno-missing-prototypes

.PHONY: kselftests
all: kselftests
kselftests: $(KSELFTESTS)

# A sanitizer's shadow memory would take the place of the aperture.
$(BUILD)/obj/tests/kselftest/%.o: SANITIZE_FLAGS :=
$(BUILD)/obj/tests/kselftest/%.o: TEST_FLAGS += $(KSELFTEST_FLAGS)
$(BUILD)/obj/tests/kselftest/support/worker.o: TEST_FLAGS += -ffreestanding -fPIE -fno-stack-protector

$(KSELFTESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(KSELFTEST_SUPPORT) | $(KSELFTEST_WORKER)
	$(call show,LD) $(CC) $(LDFLAGS) $^ -Wl,--as-needed -luring -pthread -o $@

# Its address is APERTURE_START in support/command.h.
$(KSELFTEST_WORKER): $(BUILD)/obj/tests/kselftest/support/worker.o
	$(call show,LD) $(CC) -nostdlib -static -Wl,--no-relax,-Ttext-segment=0x200000000000 $< -o $@
