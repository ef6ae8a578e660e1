# SPDX-License-Identifier: GPL-2.0 OR MIT

LLVM_CONFIG ?= llvm-config-22
LLVM_PREFIX := $(shell $(LLVM_CONFIG) --prefix 2>/dev/null)

COMPILER := $(LIBEXEC)/svmdev-cc
COMPILER_FLAGS := -Ilib -iquote lib/compiler -isystem $(LLVM_PREFIX)/include
COMPILER_CXX_FLAGS := -std=c++17 -fno-exceptions -fno-rtti -DNDEBUG -Wall -MMD -MP

# Of clang's own headers, kernels get OpenCL's and those of freestanding C.
clang_include := $(LLVM_PREFIX)/lib/clang/22/include
clang_headers := $(patsubst $(clang_include)/%,$(LIBEXEC)/include/%,$(wildcard $(addprefix \
	$(clang_include)/,opencl-c*.h std*.h __std*.h float.h __float*.h limits.h iso646.h)))
clang_libraries := CodeGen Frontend Options Serialization Parse Sema APINotes Edit \
	AnalysisLifetimeSafety Analysis ASTMatchers AST Support Lex Basic

SPIRV_GRAMMARS ?= /usr/include/spirv/unified1
SPIRV_NAMES := $(BUILD)/obj/spirv-names.c

# Of the processors' back ends, the compiler has that of its own.
llvm_back_end := $(if $(filter arm64,$(ARCH)),aarch64codegen,x86codegen)
other_target := lib/compiler/target/$(filter-out $(ARCH),x86_64 arm64)
compiler_sources := $(filter-out %/runtime.c $(other_target)/%,$(call sources_in,compiler binary)) \
		    $(SPIRV_NAMES)
compiler_objects := $(compiler_sources:%.c=$(BUILD)/obj/svmdev-cc/%.o) \
		    $(addprefix $(BUILD)/obj/svmdev-cc/lib/compiler/,support/llvm_extras.o front/clang.o)

include lib/compiler/builtins/build.mk

$(BUILD)/obj/svmdev-cc/%.o: %.c
	$(call show,CC) $(CC) $(COMMON_FLAGS) $(COMPILER_FLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/obj/svmdev-cc/%.o: %.cpp
	$(call show,CXX) $(CXX) $(COMPILER_CXX_FLAGS) $(COMPILER_FLAGS) -O1 -c $< -o $@

$(SPIRV_NAMES): lib/compiler/front/spirv/names.py $(SPIRV_GRAMMARS)/spirv.core.grammar.json \
		$(SPIRV_GRAMMARS)/extinst.opencl.std.100.grammar.json
	$(call show,GEN) python3 $^ >$@

# LLVM's own DWARF is large, and stops Debian 12's valgrind. Empty this to debug the compiler.
COMPILER_STRIP ?= -Wl,--strip-debug

# Loading and relocating the shared libLLVM would take longer than compiling a small kernel.
# A bundle puts the shared libraries beside the program.
$(COMPILER): $(compiler_objects) | $(BUILTINS) $(PTX_BUILTINS) $(LIBEXEC)/runtime.o $(clang_headers)
	$(call show,LD) $(CC) $(LDFLAGS) -B$(LLVM_PREFIX)/bin -fuse-ld=lld -no-pie -Wl,--gc-sections \
		$(COMPILER_STRIP) \
		$^ -L$(SYSROOT)$(LLVM_PREFIX)/lib $(clang_libraries:%=-lclang%) \
		$$($(LLVM_CONFIG) --link-static --libs $(llvm_back_end) nvptxcodegen passes linker \
			bitwriter irreader frontenddriver frontendhlsl coverage option) \
		-Wl,-Bstatic -lstdc++ -Wl,-Bdynamic -static-libgcc -lz -lzstd -lm \
		-Wl,-rpath,'$$ORIGIN' -o $@

$(LIBEXEC)/include/%: $(clang_include)/%
	$(call show,COPY) cp $< $@

$(LIBEXEC)/runtime.o: lib/compiler/target/$(ARCH)/runtime.c lib/compiler/target/cpu/runtime.h
	$(call show,CC) $(LLVM_PREFIX)/bin/clang --target=$(MACHINE)-linux-gnu -O2 $(WARNINGS) \
		-iquote lib/compiler -ffreestanding -fPIE -fno-stack-protector -fasynchronous-unwind-tables \
		-c $< -o $@

all: $(COMPILER)
