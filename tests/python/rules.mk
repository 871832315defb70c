# make test-python  installs the wheel outside the checkout, and tests that with PyTorch
# make lint-python  checks the types of the package and of its build backend
# TORCH names a conda environment with the packages below; by default one is made.
TORCH ?= $(abspath build/tools/torch)
TORCH_PACKAGES := 'python=3.12' pytorch-cpu numpy pip pytest mypy
PYTHON_TESTS ?= $(abspath tests/python)

.PHONY: test-python lint-python
test-python: wheel | $(TORCH)/bin/torchrun
	site=$$(mktemp -d) && trap 'rm -rf "$$site"' EXIT && \
	    $(TORCH)/bin/python -m pip install -q --root-user-action ignore --no-index \
	        --find-links $(DIST) --only-binary trenddb --target "$$site" trenddb==$(VERSION) && \
	    cd "$$site" && PATH="$$site/bin:$$PATH" TRENDDB_INSTALLED="$$site" TRENDDB_BUILD=$(PORTABLE) \
	    $(TORCH)/bin/python -B -m pytest -q -rsfE -p no:cacheprovider $(PYTHON_TESTS)

lint-python: | $(TORCH)/bin/torchrun
	$(TORCH)/bin/mypy --strict --cache-dir build/mypy-cache python/trenddb packaging/wheel_builder.py

$(TORCH)/bin/torchrun:
	@.ci/conda-package torch $(TORCH_PACKAGES) >/dev/null
