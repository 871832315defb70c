# Tests that need other programs: Datasette, JDBC, ODBC, pandas, Chromium and Firefox.
.PHONY: test-clients
test-clients: all test-packages
	@.ci/install-packages clients
	datasette=$$(.ci/conda-tool datasette 'datasette<1') && \
	    geckodriver=$$(.ci/conda-tool geckodriver) && \
	    DATASETTE=$$datasette GECKODRIVER=$$geckodriver $(PYTEST) tests/clients
