# make bench                        runs the whole benchmark; see docs/performance.md
# make bench BENCH='dump --runs 1'  runs a part of it; BENCH=--help lists the choices
DUCKDB ?= $$(.ci/conda-tool duckdb duckdb-cli=1.5)

.PHONY: bench
bench: all test-packages
	@duckdb="$(DUCKDB)" && torch="$(TORCH)" && \
	    $(PYTHON) -B tests/bench/bench.py --build $(BUILD) --duckdb "$$duckdb" \
	        --torch "$${torch:+$$torch/bin/python}" $(BENCH)
