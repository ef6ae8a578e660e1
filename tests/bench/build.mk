# SPDX-License-Identifier: GPL-2.0 OR MIT

BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

all: $(if $(SYSROOT),,$(BENCHMARKS))

$(BUILD)/obj/tests/bench/machine.o: TEST_FLAGS += -march=native -fopenmp
$(BUILD)/tests/bench/machine: TEST_LIBS += -fopenmp

$(BUILD)/obj/tests/bench/peers.o: TEST_FLAGS += $(KSELFTEST_FLAGS)

$(BENCHMARKS): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_SUPPORT) $(BUILD)/lib/libsvmdev.so
	$(call show,LD) $(CC) $(LDFLAGS) $(filter %.o,$^) $(TEST_LIBS) -o $@
