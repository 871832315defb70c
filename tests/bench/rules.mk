# make bench                        runs the whole benchmark; see docs/performance.md
# make bench BENCH='dump --runs 1'  runs a part of it; BENCH=--help lists the choices
DUCKDB ?= $(or $(shell command -v duckdb),$(BUILD)/duckdb/bin/duckdb)

.PHONY: bench
bench: all $(filter $(BUILD)/%,$(DUCKDB)) | test-packages
	@$(PYTHON) -B tests/bench/bench.py --build $(BUILD) --duckdb '$(DUCKDB)' $(BENCH)

$(BUILD)/duckdb/bin/duckdb:
	@command -v micromamba >/dev/null || \
	    { echo "Install DuckDB or micromamba, or run: make bench DUCKDB=" >&2; exit 1; }
	micromamba create -q -y -p $(abspath $(BUILD))/duckdb -c conda-forge 'duckdb-cli=1.5' >&2
