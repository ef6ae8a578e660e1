# SPDX-License-Identifier: GPL-2.0 OR MIT
# The commands that do their own set-up: they install the packages they lack, then build.

WORKFLOWS := demo test test-arm64 test-debug test-latest test-long test-sanitize lint lint-deb bench install \
	uninstall bundle deb kselftest-install record
.PHONY: $(WORKFLOWS)

JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
BUILD_ENV = BUILD="$$(realpath $(BUILD))"

demo:
	@tools/install-packages demo
	@$(MAKE) $(JOBS) all PARTS='kernel lib examples'
	@$(BUILD_ENV) tools/svmdev-vm -- examples/demo

# TESTS chooses tests by name, as in TESTS='kselftest accel/svm'.
test:
	@tools/install-packages demo test bundle
	@$(MAKE) $(JOBS) all
	@$(BUILD_ENV) tests/run $(TESTS)

test-arm64:
	@tools/install-packages demo test cross
	@$(MAKE) $(JOBS) all ARCH=arm64
	@$(BUILD_ENV) tests/run --arm64 $(TESTS)

test-debug:
	@tools/install-packages demo test debug
	@$(MAKE) $(JOBS) all debug-module
	@$(BUILD_ENV) tests/run --kernel debug $(TESTS)

test-long:
	@tools/install-packages demo test debug
	@$(MAKE) $(JOBS) all debug-module
	@$(BUILD_ENV) tests/run --long $(TESTS)

test-latest:
	@tools/install-packages demo test
	@$(MAKE) $(JOBS) all latest-module
	@$(BUILD_ENV) tests/run --kernel latest $(TESTS)

test-sanitize:
	@tools/install-packages demo test
	@$(MAKE) $(JOBS) all PARTS=lib
	@$(MAKE) $(JOBS) sanitized BUILD=$(BUILD)/asan SANITIZE=address,undefined
	@$(MAKE) $(JOBS) sanitized BUILD=$(BUILD)/tsan SANITIZE=thread
	@$(BUILD_ENV) tests/run --sanitized asan --sanitized tsan $(TESTS)

lint:
	@tools/install-packages demo test lint
	@$(MAKE) $(JOBS) --keep-going --output-sync lint-files

lint-deb: deb
	@tools/install-packages lint-deb
	lintian --allow-root --fail-on error,warning $(BUILD)/deb/*.deb $(BUILD)/deb/*.dsc

record:
	@tools/install-packages demo
	@$(MAKE) $(JOBS) all PARTS='kernel lib'
	@$(BUILD_ENV) tests/released/surface --record

bench:
	@tools/install-packages demo test debug
	@$(MAKE) $(JOBS) all debug-module
	@$(BUILD_ENV) tests/bench/run

# The shell reads these from the environment, so it never parses them.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export SYSCONFDIR := $(SYSCONFDIR)
install uninstall: export DESTDIR := $(DESTDIR)
kselftest-install: export INSTALL_PATH ?= $(BUILD)/kselftest_install

# A packager, who sets DESTDIR, brings the tools. So may a user of another system.
install:
	@[ "$$DESTDIR" ] || tools/install-packages demo || echo 'Going on without them.'
	@$(MAKE) $(JOBS) all PARTS='lib tools'
	@$(BUILD_ENV) VERSION=$(VERSION) tools/install

uninstall:
	@tools/install --undo

bundle:
	@tools/install-packages demo bundle
	@$(MAKE) $(JOBS) all PARTS='kernel lib tools'
	@$(BUILD_ENV) VERSION=$(VERSION) tools/bundle/make-bundle

deb:
	@tools/install-packages demo deb
	@mkdir -p $(BUILD)
	@$(BUILD_ENV) VERSION=$(VERSION) tools/make-debs

kselftest-install:
	@tools/install-packages demo
	@$(MAKE) $(JOBS) kselftests
	@$(BUILD_ENV) tools/install-kselftests
