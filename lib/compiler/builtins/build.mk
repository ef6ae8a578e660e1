# SPDX-License-Identifier: GPL-2.0 OR MIT
# The OpenCL builtins: libclc's and our own, as an archive of small bitcode modules.

LIBCLC ?= /usr/lib/clc/nvptx64--.bc
BUILTINS := $(LIBEXEC)/builtins.a

builtins_src := lib/compiler/builtins
builtins_obj := $(BUILD)/obj/$(builtins_src)
builtins_widths := 1 2 3 4 8 16
builtins_vector := $(basename $(notdir $(wildcard $(builtins_src)/vector/*.cl)))
builtins_parts := $(patsubst %.cl,$(BUILD)/obj/%.bc,$(wildcard $(builtins_src)/*.cl)) \
	$(foreach n,$(builtins_widths),$(builtins_vector:%=$(builtins_obj)/width$(n)/%.bc))

# Without contraction, only mad() and fma() fuse, so the error analysis holds for what is written.
builtins_compile = $(call show,CLC) clang-22 -target spir64 -cl-std=CL3.0 -O2 -Wall -Wextra \
	-Wno-unused-parameter -ffp-contract=off -fno-vectorize -fno-slp-vectorize \
	-fno-unroll-loops -MMD -MP -emit-llvm -c $< -o $@

$(builtins_obj)/%.bc: $(builtins_src)/%.cl
	$(builtins_compile)

define builtins_width_rule
$(builtins_obj)/width$(1)/%.bc: $(builtins_src)/vector/%.cl
	$$(builtins_compile) -DWIDTH=$(1)
endef
$(foreach n,$(builtins_widths),$(eval $(call builtins_width_rule,$(n))))

$(builtins_obj)/own.ll: $(builtins_parts) $(builtins_src)/exchange.ll
	$(call show,LINK) llvm-link-22 --suppress-warnings -S $^ -o $@

$(builtins_obj)/libclc.ll: $(LIBCLC)
	$(call show,DIS) llvm-dis-22 $< -o $@

$(BUILTINS): $(builtins_src)/pack.py $(builtins_obj)/libclc.ll $(builtins_obj)/own.ll
	$(call show,PACK) python3 $^ $@

all: $(BUILTINS)
