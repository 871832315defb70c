# make          builds build/trenddb.so and build/trenddb, or names the libraries that are missing
# make demo     loads the bundled run, prints a few queries and diagnoses it
# make test     runs the unit, golden and end-to-end tests; tests/*/rules.mk have further ones
# make lint     runs the formatters and linters
# make fuzz     fuzzes the parsers; see tests/fuzz/rules.mk
# make wheel    builds the wheel and the portable archive; see packaging/portable.mk
# make install  installs under PREFIX; packaging/rules.mk also has `uninstall`, `static` and `dist`
BUILD ?= build
CFLAGS ?= -O2 -g
# Debian's own Python can load SQLite extensions; many other builds cannot.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PYTEST = TRENDDB_BUILD=$(BUILD) PYTHONPATH=tests/support \
    $(PYTHON) -B -m pytest -q -rsfE -p no:cacheprovider
RUFF ?= ruff
BIOME ?= $$(.ci/conda-tool biome biome=2.4)

LANGUAGE := -std=c11 -D_XOPEN_SOURCE=700 -D_FILE_OFFSET_BITS=64 -I. -I$(BUILD)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Without contraction, a * b + c is rounded the same way on Arm as on x86.
CODE := -fPIC -fvisibility=hidden -ffp-contract=off -pthread
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) $(CODE) $(CPPFLAGS) $(CFLAGS)
# The libraries are listed in packaging/libraries. Only a program links SQLite itself.
LIBS := $(patsubst %,-l%,$(filter-out sqlite3,$(shell packaging/list-libraries names))) -lm

SYSTEM := $(shell uname -s)
ifeq ($(SYSTEM),Darwin)
EXTENSION := $(BUILD)/trenddb.dylib
LANGUAGE += -D_DARWIN_C_SOURCE
LIBS += -liconv
else
EXTENSION := $(BUILD)/trenddb.so
# The extension reaches SQLite only through its host; this catches a call that does not.
NO_UNDEFINED := -Wl,-z,defs
EXPORTS := -Wl,--version-script=packaging/exports.map
endif

files = $(sort $(shell find $(1) -name '$(2)'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call files,$(1),*.c))
CORE_OBJECTS := $(call objects,schema loaders ext)
CLI_OBJECTS := $(call objects,cli)
UNIT_OBJECTS := $(call objects,tests/unit)
ANALYSES := $(sort $(wildcard sql/analyses/*.sql sql/findings/*.sql))
SCHEMA_SCRIPTS := $(sort $(wildcard schema/[0-9]*/*.sql))
SQL_HEADERS := $(patsubst %,$(BUILD)/%.h,$(call files,schema sql loaders ext,*.sql)) \
    $(BUILD)/sql/catalog.h $(BUILD)/schema/scripts.h $(BUILD)/schema/columns.h
PAGE_HEADERS := $(BUILD)/ext/report/page.html.h $(BUILD)/ext/report/page.css.h
EMBEDDED := $(SQL_HEADERS) $(PAGE_HEADERS) $(BUILD)/ext/report/page.js.h
C_SOURCES := $(call files,schema loaders ext cli tests,*.c)
C_HEADERS := $(call files,schema loaders ext cli tests,*.h)

.PHONY: all demo test test-unit test-golden test-e2e lint clean build-packages test-packages
.DELETE_ON_ERROR:
.SECONDARY: $(EMBEDDED)

all: $(EXTENSION) $(BUILD)/trenddb

compile = @echo "CC $<" && mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
link = @echo "LD $@" && $(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^

$(EXTENSION): $(CORE_OBJECTS)
	$(link) -shared $(NO_UNDEFINED) $(EXPORTS) $(LIBS)

$(BUILD)/trenddb: $(CLI_OBJECTS) $(CORE_OBJECTS)
	$(link) -lsqlite3 $(LIBS)

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(CORE_OBJECTS)
	$(link) -lcunit -lsqlite3 $(LIBS)

$(BUILD)/%.o: %.c | $(EMBEDDED) $(BUILD)/libraries-found
	$(compile)

$(UNIT_OBJECTS): | test-packages

$(BUILD)/%.sql.h: %.sql schema/embed.awk schema/kinds.awk schema/registry.def
	@mkdir -p $(@D)
	@awk -f schema/kinds.awk -f schema/embed.awk schema/registry.def $< >$@

$(BUILD)/schema/columns.h: schema/registry.def $(SCHEMA_SCRIPTS) schema/columns.awk
	@mkdir -p $(@D)
	@awk -f schema/columns.awk schema/registry.def $(SCHEMA_SCRIPTS) >$@

$(BUILD)/sql/catalog.h: $(ANALYSES) sql/catalog.awk
	@mkdir -p $(@D)
	@awk -f sql/catalog.awk $(ANALYSES) >$@

$(BUILD)/schema/scripts.h: $(SCHEMA_SCRIPTS) schema/scripts.awk
	@mkdir -p $(@D)
	@awk -f schema/scripts.awk $(SCHEMA_SCRIPTS) >$@

$(PAGE_HEADERS): $(BUILD)/%.h: % schema/embed.awk
	@mkdir -p $(@D)
	@awk -v whole=$(subst .,_,$(<F)) -f schema/embed.awk $< >$@

# The modules of the report's script become one, without their imports.
$(BUILD)/ext/report/page.js.h: $(call files,ext/report/page,*.js) schema/embed.awk
	@mkdir -p $(@D)
	@awk '/^import / { skip = 1 } !skip; /;$$/ { skip = 0 }' $(filter %.js,$^) | \
	    awk -v whole=page_js -f schema/embed.awk >$@

$(BUILD)/libraries-found: packaging/libraries
	@packaging/check-libraries $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
	@mkdir -p $(@D) && touch $@

# Only these goals set up a fresh Debian machine. Building and installing never run apt or sudo.
ifneq ($(filter demo test test-% fuzz bench dist dist-deb wheel wheel-%,$(MAKECMDGOALS)),)
$(BUILD)/libraries-found: | build-packages
endif

build-packages:
	@.ci/install-packages build

test-packages: build-packages
	@.ci/install-packages test

demo: all
	@rm -f $(BUILD)/demo.trend.db
	$(BUILD)/trenddb load $(BUILD)/demo.trend.db tests/data/samples/nan-run
	@sqlite3 -bail -cmd '.load $(BUILD)/trenddb' $(BUILD)/demo.trend.db <tests/data/samples/demo.sql
	@echo
	$(BUILD)/trenddb diagnose $(BUILD)/demo.trend.db

test: test-unit test-golden test-e2e

test-unit: $(BUILD)/unit-tests
	$(BUILD)/unit-tests

test-golden: $(EXTENSION)
	tests/golden/run $(BUILD)

# `make test LIGHT=1` leaves out what measures memory, repeats the same code for statistics, or
# builds a copy of the project.
HEAVY := under_256_mb or bounded_memory or little_memory or test_large_input or fullest_page or \
    test_benchmark or test_diagnose_planted or test_stragglers_planted or test_new_format
E2E_TESTS ?= tests/e2e $(if $(LIGHT),-k 'not ($(HEAVY))')

test-e2e: all trial test-packages
	$(PYTEST) -n $(JOBS) --maxprocesses 8 $(E2E_TESTS)

include packaging/rules.mk $(wildcard tests/*/rules.mk)

# How far the analyzer follows a function's paths. Its own 225000 would take a third of CI's time.
ANALYZER_NODES ?= 30000

lint: $(EMBEDDED)
	clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)
	printf '%s\n' $(C_SOURCES) | xargs -P $(JOBS) -I {} clang-tidy --quiet {} -- $(LANGUAGE) \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
	shellcheck .ci/* packaging/deb packaging/source-archive packaging/*-libraries \
	    packaging/check-portable tests/golden/run tests/fuzz/run
	$(RUFF) check packaging python tests
	$(RUFF) format --check packaging python tests
	$(BIOME) check --error-on-warnings

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(CORE_OBJECTS) $(CLI_OBJECTS) $(UNIT_OBJECTS))
