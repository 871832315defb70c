# make fuzz                                runs each libFuzzer target for five minutes
# make fuzz FUZZ='npy pt' FUZZ_SECONDS=60  runs some of them, for another time
# What a target has learned stays in build/fuzz/corpus, and a finding goes to build/fuzz/findings.
FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 300
FUZZERS = $(FUZZ:%=$(BUILD)/%-fuzzer)
FUZZ_OBJECTS := $(call objects,tests/fuzz)
FUZZ_SUPPORT := $(filter-out %_fuzz.o,$(FUZZ_OBJECTS))

.PHONY: fuzz run-fuzzers test-seeds fuzz-seeds
.SECONDARY: $(FUZZ_OBJECTS)

fuzz:
	@.ci/install-packages build sanitizers
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g $(SANITIZE) -fsanitize=fuzzer-no-link' \
	    run-fuzzers

$(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%_fuzz.o $(FUZZ_SUPPORT) $(CORE_OBJECTS)
	$(link) -fsanitize=fuzzer -static-libsan -lsqlite3 $(LIBS)

fuzz-seeds: test-packages
	PYTHONPATH=tests/support $(PYTHON) -B tests/fuzz/seeds.py $(BUILD)/seeds

run-fuzzers: $(FUZZERS) fuzz-seeds
	tests/fuzz/run $(BUILD) $(FUZZ_SECONDS) $(FUZZ)

# Part of test-asan.
test-seeds: $(FUZZERS) fuzz-seeds
	tests/fuzz/run $(BUILD) 0 $(FUZZ)

-include $(FUZZ_OBJECTS:.o=.d)
