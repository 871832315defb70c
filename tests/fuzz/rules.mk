# make fuzz                              runs each libFuzzer target for five minutes
# make fuzz FUZZ='npy pt' FUZZ_SECONDS=60  runs some of them, for another time
# make test-fuzz                         runs each on its seeds only
# What a target has learned stays in build/fuzz/corpus, and a finding goes to build/fuzz/findings.
FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 300
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_fuzz.c,$(wildcard tests/fuzz/*.c)))

.PHONY: fuzz test-fuzz fuzz-targets
.PRECIOUS: $(BUILD)/%.o

$(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%_fuzz.o $(FUZZ_SUPPORT) $(CORE_OBJECTS)
	@echo "LD $@"
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ -lsqlite3 $(LIBS)

fuzz-targets: test-packages
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ:%=$(FUZZ_BUILD)/%-fuzzer)
	PYTHONPATH=tests/e2e $(PYTHON) -B tests/fuzz/seeds.py $(FUZZ_BUILD)/seeds

fuzz: fuzz-targets
	tests/fuzz/run $(FUZZ_BUILD) -max_total_time=$(FUZZ_SECONDS) $(FUZZ)

test-fuzz: fuzz-targets
	tests/fuzz/run $(FUZZ_BUILD) -runs=0 $(FUZZ)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)
