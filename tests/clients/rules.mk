# Tests that need other programs: Datasette, JDBC, ODBC, pandas and Chromium.
.PHONY: test-clients
test-clients: all test-packages
	@.ci/install-packages clients
	datasette=$$(.ci/conda-tool datasette 'datasette<1') && DATASETTE=$$datasette \
	    $(PYTEST) tests/clients
