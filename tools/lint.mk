# SPDX-License-Identifier: GPL-2.0 OR MIT
# Each check of each file leaves a stamp, so a second run looks only at what has changed.

LINT := $(BUILD)/lint
LINUX_SCRIPTS := $(KERNELS)/source/scripts

ifneq ($(filter lint-files,$(MAKECMDGOALS)),)
# FILES may name files and folders.
FILES ?= .ci examples kernel lib tests tools uapi
override FILES := $(call from_top,$(FILES))
$(foreach name,$(FILES),$(if $(wildcard $(name)),,$(error FILES names $(name), which is not there)))
LINTED := $(patsubst ./%,%,$(shell find $(FILES) -type f))
endif

# $(call holding,PATTERN): the files that have such a line.
holding = $(if $(LINTED),$(shell grep -IlE '$(1)' $(LINTED)))

LINT_C := $(filter %.c %.h %.cl %.clcpp,$(LINTED))
LINT_CXX := $(filter %.cpp %.hpp,$(LINTED))
LINT_SHELL := $(call holding,^(\#!.*[/ ](ba)?sh$$|\# shellcheck shell=))
LINT_PYTHON := $(sort $(filter %.py,$(LINTED)) $(call holding,^\#!.*python))
LINT_KERNEL := $(filter kernel/% uapi/%,$(LINT_C))

.PHONY: lint-files
lint-files: $(foreach file,$(LINT_C) $(LINT_CXX),$(LINT)/$(file).format $(LINT)/$(file).includes) \
	$(LINT_C:%=$(LINT)/%.checkpatch) $(LINT_SHELL:%=$(LINT)/%.shellcheck) \
	$(patsubst %,$(LINT)/%.kernel-doc,$(LINT_KERNEL) $(filter lib/include/%,$(LINT_C))) \
	$(if $(LINT_KERNEL),$(LINT)/sparse) \
	$(patsubst %,$(LINT)/%.tidy,$(filter lib/%.c lib/%.cpp tools/%.c,$(LINT_C) $(LINT_CXX))) \
	$(patsubst %,$(LINT)/%.mypy,$(filter-out tools/vm/% tests/runner/% tests/scripts/%,$(LINT_PYTHON))) \
	$(if $(filter tools/vm/%,$(LINT_PYTHON)),$(LINT)/tools/svmdev-vm.mypy) \
	$(if $(filter tests/runner/%,$(LINT_PYTHON)),$(LINT)/tests/run.mypy)
	@echo 'lint: $(words $(sort $(LINT_C) $(LINT_CXX) $(LINT_SHELL) $(LINT_PYTHON))) files are clean'

# $(call check,COMMAND) is a whole recipe. It shows what the command said only if it fails.
check = $(if $(V),,@)mkdir -p $(@D) && { $(1); } >$@.log 2>&1 && \
	mv $@.log $@ || { cat $@.log; false; }

$(LINT)/%.format: % .clang-format
	$(call check,clang-format-22 --dry-run -Werror $<)

$(LINT)/%.checkpatch: % $(wildcard tools/checkpatch*) $(LINUX_SOURCE)
	$(call check,tools/checkpatch $(LINUX_SCRIPTS)/checkpatch.pl $<)

$(LINT)/%.includes: % tools/check-includes
	$(call check,tools/check-includes $<)

$(LINT)/%.shellcheck: %
	$(call check,shellcheck --external-sources --source-path=SCRIPTDIR $<)

$(LINT)/%.kernel-doc: % $(LINUX_SOURCE)
	$(call check,$(LINUX_SCRIPTS)/kernel-doc -none $(DOC_WARNINGS) -Werror $<)
DOC_WARNINGS = -Wall
# <svmdev.h> says once how all its calls fail.
$(LINT)/lib/%.kernel-doc: DOC_WARNINGS = -Wshort-desc -Wcontents-before-sections

# mypy follows a program's imports.
$(LINT)/%.mypy: % $(wildcard tools/vm/*.py tests/runner/*.py)
	$(call check,MYPYPATH=$(<D) mypy --strict --cache-dir=$@.cache $<)

# sparse cannot follow guard(), so lockdep alone checks that locks balance.
# Device memory's files compile against the stock kernel too, though they would not link.
$(LINT)/sparse: $(MODULE_SOURCES) $(STOCK_KERNEL)
	+$(call check,$(call kbuild,$(KERNELS)/stock/build,$(LINT)/kbuild) C=2 W=1 \
		CONFIG_DEVICE_PRIVATE=y KCFLAGS='-Werror -DCONFIG_DEVICE_PRIVATE' \
		CF='-Wsparse-error -Wno-context' svmdev.o)

$(LINT)/%.tidy: % .clang-tidy $(filter uapi/%.h lib/%.h,$(shell find uapi lib))
	$(call check,clang-tidy-22 --quiet $(TIDY_CHECKS) $< -- $(filter-out -M%,$(TIDY_FLAGS)))
TIDY_FLAGS = $(LIB_FLAGS)
$(LINT)/lib/compiler/%.tidy: TIDY_FLAGS = $(COMMON_FLAGS) $(COMPILER_FLAGS)
$(LINT)/lib/worker/%.tidy: TIDY_FLAGS = $(LIB_FLAGS) -DWORKER_PATH='""'
$(LINT)/lib/compiler/%.cpp.tidy: TIDY_FLAGS = $(COMPILER_CXX_FLAGS) $(COMPILER_FLAGS)
# LLVM keeps a node's operands in front of the node, which this check takes for a read out of bounds.
$(LINT)/lib/compiler/%.cpp.tidy: TIDY_CHECKS = --checks=-clang-analyzer-security.ArrayBound
