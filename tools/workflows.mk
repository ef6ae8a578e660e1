# SPDX-License-Identifier: GPL-2.0 OR MIT
# The commands that do their own set-up: they install the packages they lack, then build.

WORKFLOWS := demo test test-debug test-sanitize lint bench install
.PHONY: $(WORKFLOWS)

JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
BUILD_ENV = BUILD=$(abspath $(BUILD))

demo:
	@tools/install-packages demo
	@$(MAKE) $(JOBS) all PARTS='kernel lib examples'
	@$(BUILD_ENV) tools/svmdev-vm -- examples/demo

# TESTS chooses tests by name, as in TESTS='kselftest accel/svm'.
test:
	@tools/install-packages demo test
	@$(MAKE) $(JOBS) all
	@$(BUILD_ENV) tests/run $(TESTS)

test-debug:
	@tools/install-packages demo test debug
	@$(MAKE) $(JOBS) all debug-module
	@$(BUILD_ENV) tests/run --kernel debug $(TESTS)

test-sanitize:
	@tools/install-packages demo test
	@$(MAKE) $(JOBS) all PARTS=lib
	@$(MAKE) $(JOBS) sanitized BUILD=$(BUILD)/asan SANITIZE=address,undefined
	@$(MAKE) $(JOBS) sanitized BUILD=$(BUILD)/tsan SANITIZE=thread
	@$(BUILD_ENV) tests/run --sanitized asan --sanitized tsan $(TESTS)

lint:
	@tools/install-packages demo test lint
	@$(MAKE) $(JOBS) --keep-going --output-sync lint-files

bench:
	@tools/install-packages demo test
	@$(MAKE) $(JOBS) all
	@$(BUILD_ENV) tests/bench/run

# The shell reads these from the environment, so they may hold any character.
install: export PREFIX := $(PREFIX)
install: export DESTDIR := $(DESTDIR)
install:
	@$(MAKE) $(JOBS) all PARTS=lib
	@$(BUILD_ENV) VERSION=$(VERSION) tools/install
