# make test-python  tests the Python package, with PyTorch
# make lint-python  checks its types
# TORCH names a conda environment with the packages below; by default one is made.
TORCH_PACKAGES := 'python=3.12' pytorch-cpu numpy pip pytest mypy
TORCH ?= $$(.ci/conda-package torch $(TORCH_PACKAGES))

.PHONY: test-python lint-python
test-python: all
	torch=$(TORCH) && TRENDDB_BUILD=$(BUILD) \
	    "$$torch/bin/python" -B -m pytest -q -rsfE -p no:cacheprovider tests/python

lint-python:
	torch=$(TORCH) && "$$torch/bin/mypy" --strict --cache-dir build/mypy-cache python/trenddb
