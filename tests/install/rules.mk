# make test-install     installs, packages and builds copies of the project, all in scratch folders
# make test-clang       builds with clang, and with the arithmetic that Apple silicon gets
# make test-new-sqlite  runs tests in conda-forge's SQLite; NEW_SQLITE_TESTS=tests/e2e runs all
# make test-arm64       cross-compiles, and runs the unit and golden tests under qemu-user
.PHONY: test-install test-clang test-new-sqlite test-arm64

test-install: all static test-packages
	@.ci/install-packages install
	$(PYTEST) -n $(JOBS) --dist loadfile tests/install

test-clang: test-packages
	@.ci/install-packages clang
	$(MAKE) BUILD=$(BUILD)/clang CC=clang CPPFLAGS=-DTD_SOFT_WIDE test-unit test-golden \
	    test-new-sqlite

# Those that depend most on SQLite: its transactions, its planner and its functions.
NEW_SQLITE_TESTS ?= $(patsubst %,tests/e2e/test_%.py,atomicity command diagnose first_nonfinite \
    merge plain_file profile_communication profile_export reloading report statistics)

test-new-sqlite: all test-packages
	shell=$$(.ci/conda-tool --ignore-path sqlite3 'sqlite>=3.50') && \
	    prefix=$${shell%/bin/sqlite3} && \
	    export PATH="$$prefix/bin:$$PATH" LD_PRELOAD="$$prefix/lib/libsqlite3.so.0" && \
	    $(PYTHON) -c 'import sqlite3; assert sqlite3.sqlite_version_info >= (3, 50)' && \
	    tests/golden/run $(BUILD) && $(PYTEST) -n $(JOBS) $(NEW_SQLITE_TESTS)

ARM64 := $(BUILD)/arm64
ARM64_LIBRARIES := $(ARM64)/root/usr/lib/aarch64-linux-gnu
QEMU := qemu-aarch64 -L $(ARM64)/root

$(ARM64_LIBRARIES)/libz.so.1: .ci/arm64-libraries packaging/libraries
	rm -rf $(ARM64)/root
	.ci/arm64-libraries $(ARM64)/root
	@touch $@

test-arm64: $(ARM64_LIBRARIES)/libz.so.1
	@.ci/install-packages build arm64
	$(MAKE) BUILD=$(ARM64) CC=aarch64-linux-gnu-gcc CPPFLAGS='-isystem $(ARM64)/root/usr/include' \
	    LDFLAGS='-L$(ARM64_LIBRARIES) -Wl,-rpath-link,$(ARM64_LIBRARIES)' all $(ARM64)/unit-tests
	$(QEMU) $(ARM64)/unit-tests
	SQLITE3='$(QEMU) $(ARM64)/root/usr/bin/sqlite3' tests/golden/run $(ARM64)
