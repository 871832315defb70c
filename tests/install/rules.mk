# make test-install     installs, packages and builds copies of the project, all in scratch folders
# make test-clang       builds with clang, and with the arithmetic that Apple silicon gets, and
#                       makes CLANG_TESTS in that build
# make test-old-sqlite  runs the golden and end-to-end tests on SQLite 3.37; SQLITE_TESTS chooses some
# make test-new-sqlite  does the same on conda-forge's newest SQLite
# make test-wheel       checks the wheel and the portable archive, and runs them on glibc 2.28
# make test-arm64       cross-compiles, and runs those, the unit and golden tests under qemu-user
.PHONY: test-install test-clang test-old-sqlite test-new-sqlite test-wheel test-arm64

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

test-wheel: wheel test-packages
	@.ci/install-packages install
	TRENDDB_DIST=$(DIST) TRENDDB_MACHINE=$(MACHINE) TRENDDB_SYSROOT=$(SYSROOT) \
	    $(PYTEST) tests/install/portable.py

QEMU := qemu-aarch64 -L $(ARM64)/root

test-arm64: arm64-packages
	+$(MAKE_FOR_ARM64) $(ARM64)/unit-tests test-wheel
	$(QEMU) $(ARM64)/unit-tests
	SQLITE3='$(QEMU) $(ARM64)/root/usr/bin/sqlite3' tests/golden/run $(ARM64)/portable
