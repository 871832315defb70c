# make test-install        installs, packages and builds copies of the project, in scratch folders
# make test-clang          runs `make test` with clang, and with the arithmetic of Apple silicon
# make test-chosen-sqlite  checks that the SQLite of .ci/with-sqlite is the one in use
# make test-wheel          checks the wheel and the portable archive, and runs them on glibc 2.28
# make test-arm64          cross-compiles, and runs those, the unit and golden tests under qemu-user
.PHONY: test-install test-clang test-chosen-sqlite test-wheel test-arm64

test-install: all static test-packages
	@.ci/install-packages install
	$(PYTEST) -n $(JOBS) --dist loadfile tests/install

test-clang: test-packages
	@.ci/install-packages clang
	$(MAKE) BUILD=$(BUILD)/clang CC=clang CPPFLAGS=-DTD_SOFT_WIDE test

# The golden tests also run through Python, as the shell may be older than the library.
test-chosen-sqlite: all test-packages
	$(PYTEST) tests/install/chosen_sqlite.py
	SQLITE3='$(PYTHON) tests/golden/python_shell.py' tests/golden/run $(BUILD)

test-wheel: wheel test-packages
	@.ci/install-packages install
	TRENDDB_DIST=$(DIST) TRENDDB_MACHINE=$(MACHINE) TRENDDB_SYSROOT=$(SYSROOT) \
	    $(PYTEST) tests/install/portable.py

QEMU := qemu-aarch64 -L $(ARM64)/root

test-arm64: arm64-packages
	+$(MAKE_FOR_ARM64) $(ARM64)/unit-tests test-wheel
	$(QEMU) $(ARM64)/unit-tests
	SQLITE3='$(QEMU) $(ARM64)/root/usr/bin/sqlite3' tests/golden/run $(ARM64)/portable
