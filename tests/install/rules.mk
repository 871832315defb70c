# make test-install     installs, packages and builds copies of the project, all in scratch folders
# make test-clang       builds with clang, and with the arithmetic that Apple silicon gets, and
#                       makes CLANG_TESTS in that build
# make test-old-sqlite  runs the golden and end-to-end tests on SQLite 3.37; SQLITE_TESTS chooses some
# make test-new-sqlite  does the same on conda-forge's newest SQLite
# make test-arm64       cross-compiles, and runs the unit and golden tests under qemu-user
.PHONY: test-install test-clang test-old-sqlite test-new-sqlite test-arm64

test-install: all static test-packages
	@.ci/install-packages install
	$(PYTEST) -n $(JOBS) --dist loadfile tests/install

CLANG_TESTS ?= test

test-clang: test-packages
	@.ci/install-packages clang
	$(MAKE) BUILD=$(BUILD)/clang CC=clang CPPFLAGS=-DTD_SOFT_WIDE $(CLANG_TESTS)

SQLITE_TESTS ?= tests/e2e

# The golden tests also run through Python, as the shell may be older than the library.
test-old-sqlite test-new-sqlite: test-%-sqlite: all trial test-packages
	.ci/with-sqlite $* env $(PYTEST) tests/install/chosen_sqlite.py
	.ci/with-sqlite $* tests/golden/run $(BUILD)
	SQLITE3='$(PYTHON) tests/golden/python_shell.py' .ci/with-sqlite $* tests/golden/run $(BUILD)
	.ci/with-sqlite $* env $(PYTEST) -n $(JOBS) --maxprocesses 8 $(SQLITE_TESTS)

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
