# make test-memory  fails each allocation in turn; TRENDDB_TRIALS=0 tries all of SQLite's too
# make test-asan    runs most tests and the fuzz seeds under AddressSanitizer and UBSan
# make test-tsan    runs threaded loads under ThreadSanitizer
# They need Linux: GNU's linker, and a sanitizer that can be preloaded into Python.
.PHONY: test-memory test-asan test-tsan asan-suite tsan-suite

STARVED := malloc calloc realloc strdup realpath free opendir fopen64
STARVE_OBJECTS := $(call objects,tests/faults)

$(BUILD)/starve: $(STARVE_OBJECTS) $(CORE_OBJECTS)
	$(link) $(STARVED:%=-Wl,--wrap=%) -lsqlite3 $(LIBS)

test-memory: all $(BUILD)/starve test-packages
	$(PYTEST) -n $(JOBS) tests/faults

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
ASAN_RUNTIME = $(shell clang -print-file-name=libclang_rt.asan-$(shell uname -m).so)

# Also left out: what tries SQL and the manual, through C that the other tests have run.
UNSANITIZED = $(HEAVY) or every_analysis_answers or test_analysis_options or test_lookups or \
    _growth or test_scorecard or test_docs
ASAN_TESTS ?= tests/e2e -k 'not ($(UNSANITIZED))'

test-asan:
	@.ci/install-packages build sanitizers
	$(MAKE) BUILD=$(BUILD)/asan CC=clang CFLAGS='-O1 -gline-tables-only $(SANITIZE)' \
	    LDFLAGS='-shared-libasan -Wl,-rpath,$(dir $(ASAN_RUNTIME))' asan-suite

# An abort cannot pass for an expected exit status. Python and the shell do not free all that they
# hold, so among the programs that tests start, only the command looks for leaks (trenddb.asan).
asan-suite: export ASAN_OPTIONS := abort_on_error=1
asan-suite: export UBSAN_OPTIONS := abort_on_error=1:print_stacktrace=1
WITH_ASAN = export LD_PRELOAD=$(ASAN_RUNTIME) \
    ASAN_OPTIONS='abort_on_error=1:detect_leaks=0:include_if_exists=$(CURDIR)/tests/faults/%b.asan'

asan-suite: all trial test-unit test-seeds
	$(WITH_ASAN) && tests/golden/run $(BUILD) && $(PYTEST) --capture=sys -n $(JOBS) $(ASAN_TESTS)

test-tsan: build-packages
	$(MAKE) BUILD=$(BUILD)/tsan CC=gcc CFLAGS='-O1 -g1 -fsanitize=thread' tsan-suite

tsan-suite: all test-packages
	LD_PRELOAD=$$($(CC) -print-file-name=libtsan.so) TSAN_OPTIONS=halt_on_error=1 \
	    $(PYTEST) --capture=sys tests/e2e/load/test_threads.py

-include $(STARVE_OBJECTS:.o=.d)
