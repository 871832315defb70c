# make test-spark  runs python/spark on a local cluster of two executors
# make lint-spark  checks its types against those of Spark
# SPARK names a conda environment with the packages below; by default one is made.
SPARK ?= $(abspath build/tools/spark)
SPARK_PACKAGES := 'python=3.12' 'pyspark=4.1' 'openjdk=17' pytest mypy

.PHONY: test-spark lint-spark
test-spark: all | $(SPARK)/bin/spark-submit
	PATH='$(SPARK)/bin':$$PATH PYTHONPATH=tests/support:python/spark TRENDDB_BUILD=$(BUILD) \
	    python -B -m pytest -q -p no:cacheprovider tests/spark

lint-spark: | $(SPARK)/bin/spark-submit
	$(SPARK)/bin/mypy --config-file tests/spark/mypy.ini python/spark

$(SPARK)/bin/spark-submit:
	@command -v micromamba >/dev/null || \
	    { echo "Install micromamba to fetch Spark from conda-forge, or set SPARK" >&2; exit 1; }
	micromamba create -q -y -p '$(SPARK)' -c conda-forge $(SPARK_PACKAGES)
