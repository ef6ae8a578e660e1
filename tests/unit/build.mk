# SPDX-License-Identifier: GPL-2.0 OR MIT

$(BUILD)/obj/tests/unit/ring.o $(BUILD)/obj/tests/unit/sandbox.o: TEST_FLAGS += $(LIB_INCLUDES)
$(BUILD)/tests/unit/cgroup: $(BUILD)/obj/libsvmdev/base/machine.o
$(BUILD)/tests/unit/contention: $(BUILD)/obj/libsvmdev/engine/contention.o
$(BUILD)/tests/unit/tuner: $(BUILD)/obj/libsvmdev/engine/tuner.o
$(BUILD)/tests/unit/sandbox: $(BUILD)/obj/libsvmdev/worker/sandbox.o
$(BUILD)/tests/unit/binary: $(patsubst %,$(BUILD)/obj/libsvmdev/binary/%.o,read code symbols write)
$(BUILD)/tests/unit/compiler-random: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/random/*.c))
