# SPDX-License-Identifier: GPL-2.0 OR MIT
# The OpenCL builtins: libclc's and our own, as an archive of small bitcode modules. They are the
# same for every processor, so a cross build shares their objects.

LIBCLC ?= /usr/lib/clc/nvptx64--.bc
BUILTINS := $(LIBEXEC)/builtins.a

builtins_src := lib/compiler/builtins
builtins_obj := $(NATIVE_BUILD)/obj/$(builtins_src)
builtins_parts := $(patsubst %.cl,$(NATIVE_BUILD)/obj/%.bc,$(wildcard $(builtins_src)/*.cl $(builtins_src)/image/*.cl))

# Without contraction, only mad() and fma() fuse, so the error analysis holds for what is written.
builtins_compile = $(call show,CLC) clang-22 -target spir64 -cl-std=CL3.0 -O2 -Wall -Wextra \
	-Wno-unused-parameter -ffp-contract=off -fno-vectorize -fno-slp-vectorize \
	-fno-unroll-loops -ffreestanding -Ilib -MMD -MP -emit-llvm -c $< -o $@

$(builtins_obj)/%.bc: $(builtins_src)/%.cl
	$(builtins_compile)

# $(call builtins_variant,FOLDER,WIDTH,PRECISION) compiles the folder once more.
define builtins_variant
builtins_parts += $(patsubst %.cl,$(NATIVE_BUILD)/obj/%-$(2)x$(3).bc,$(wildcard $(builtins_src)/$(1)/*.cl))
$(builtins_obj)/$(1)/%-$(2)x$(3).bc: $(builtins_src)/$(1)/%.cl
	$$(builtins_compile) -DWIDTH=$(2) -DPRECISION=$(3)
endef
$(foreach width,1 2 3 4 8 16, \
	$(eval $(call builtins_variant,vector,$(width),32)) \
	$(eval $(call builtins_variant,real,$(width),32)) \
	$(eval $(call builtins_variant,real,$(width),64)))

$(builtins_obj)/own.ll: $(builtins_parts) $(builtins_src)/exchange.ll
	$(call show,LINK) llvm-link-22 --suppress-warnings -S $^ -o $@

$(builtins_obj)/libclc.ll: $(LIBCLC)
	$(call show,DIS) llvm-dis-22 $< -o $@

$(builtins_obj)/builtins.a: $(builtins_src)/pack.py $(builtins_obj)/libclc.ll $(builtins_obj)/own.ll
	$(call show,PACK) python3 $^ $@

$(BUILTINS): $(builtins_obj)/builtins.a
	$(call show,CP) cp $< $@

all: $(BUILTINS)

# The GPU's own builtins are few, so each file is a member as it is.
PTX_BUILTINS := $(LIBEXEC)/ptx.a

$(NATIVE_BUILD)/obj/lib/compiler/target/ptx/builtins/%.bc: lib/compiler/target/ptx/builtins/%.cl
	$(builtins_compile) -funroll-loops -iquote lib/compiler

$(PTX_BUILTINS): $(patsubst %.cl,$(NATIVE_BUILD)/obj/%.bc,$(wildcard lib/compiler/target/ptx/builtins/*.cl))
	$(call show,PACK) rm -f $@ && llvm-ar-22 rcD --format=gnu $@ $^
