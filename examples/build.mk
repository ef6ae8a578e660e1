# SPDX-License-Identifier: GPL-2.0 OR MIT
# The examples see only what an install would offer.

# The MPI example is built with mpicc, as its comment shows.
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(filter-out examples/mpi.c,$(wildcard examples/*.c)))
EXAMPLES += $(BUILD)/examples/scene
EXAMPLE_LIBS = -L$(BUILD)/lib -lsvmdev -Wl,-rpath,'$$ORIGIN/../lib'

all: $(EXAMPLES)

$(BUILD)/examples/howto $(BUILD)/examples/forgot-map: EXAMPLE_LIBS = -lOpenCL
$(BUILD)/examples/uring: EXAMPLE_LIBS += -luring

$(BUILD)/examples/%: examples/%.c $(BUILD)/lib/libsvmdev.so $(PUBLIC_HEADERS)
	$(call show,CC) $(CC) $(filter-out -MMD -MP,$(COMMON_FLAGS)) -I$(BUILD)/include \
		$(SANITIZE_FLAGS) $(CFLAGS) $(LDFLAGS) $< -o $@ $(EXAMPLE_LIBS)

$(BUILD)/examples/scene: examples/scene.cpp examples/shapes.hpp $(BUILD)/lib/libsvmdev.so \
		$(PUBLIC_HEADERS)
	$(call show,CXX) $(CXX) -Wall -I$(BUILD)/include -Wa,-Iexamples $(SANITIZE_FLAGS) $(CFLAGS) \
		$(LDFLAGS) $< -o $@ $(EXAMPLE_LIBS)
