# Installing and packaging; see docs/install.md.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
OBJCOPY ?= objcopy

# Folders may have any name. sh and zsh leave the ~ of PREFIX=~/.local as it is.
at_home = $(if $(filter ~ ~/%,$(firstword $(1))),$(subst ^~,$(HOME),^$(1)),$(1))
quoted = '$(subst ','\'',$(1))'
staged = $(call quoted,$(call at_home,$(DESTDIR))$(call at_home,$(1)))
for_sed = $(subst |,\|,$(subst &,\&,$(call at_home,$(1))))

VERSION := $(shell awk -F '"' '/define TD_VERSION /{ print $$2 }' ext/trenddb.h)
STATIC_OBJECTS := $(patsubst $(BUILD)/%,$(BUILD)/static/%,$(CORE_OBJECTS))
MANUAL := $(wildcard docs/*.md docs/*.png docs/*.yaml)
FILLED_IN := $(addprefix $(BUILD)/,trenddb.pc trenddb.1 trenddb_spark.py)

.PHONY: static install uninstall dist dist-source dist-deb

static: $(BUILD)/libtrenddb.a

# With SQLITE_CORE the code calls SQLite directly, and not through its host's table.
$(STATIC_OBJECTS): LANGUAGE += -DSQLITE_CORE
$(STATIC_OBJECTS): $(BUILD)/static/%.o: %.c | $(EMBEDDED) $(BUILD)/libraries-found
	$(compile)

# One object, in which only the entry point is global. Apple's linker sees to that by itself.
$(BUILD)/libtrenddb.a: $(STATIC_OBJECTS)
	@echo "AR $@"
	@$(CC) -r -nostdlib -o $(BUILD)/static/trenddb.o $^
ifneq ($(SYSTEM),Darwin)
	@$(OBJCOPY) --localize-hidden $(BUILD)/static/trenddb.o
endif
	@$(AR) rcs $@ $(BUILD)/static/trenddb.o

# These name the folders, which may differ from one `make install` to the next. They are
# removed first, since the last one may have been root's.
.PHONY: $(FILLED_IN)
fill_in = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBS@|-pthread $(LIBS)|' \
    $(foreach name,LIBDIR INCLUDEDIR DATADIR,-e $(call quoted,s|@$(name)@|$(call for_sed,$($(name)))|))

$(BUILD)/trenddb.pc: packaging/trenddb.pc.in | static
	@rm -f $@
	@$(fill_in) $< >$@

$(BUILD)/trenddb.1: docs/trenddb.1.in $(BUILD)/trenddb
	@rm -f $@
	@$(fill_in) $< | awk -v program='$(BUILD)/trenddb' -f packaging/man.awk >$@

installed_extension = $(call for_sed,$(LIBDIR))/$(notdir $(EXTENSION))
$(BUILD)/trenddb_spark.py: python/spark/trenddb_spark.py | static
	@rm -f $@
	@sed $(call quoted,s|^EXTENSION = .*|EXTENSION = Path("$(installed_extension)")|) $< | \
	    sed 's|^REGISTRY = .*|REGISTRY = HERE / "registry.def"|' >$@

# `install` and `uninstall` each say what $(call place,MODE,FOLDER,FILES) does.
define installed_files
	$(call place,755,$(BINDIR),$(BUILD)/trenddb)
	$(call place,644,$(LIBDIR),$(EXTENSION) $(BUILD)/libtrenddb.a)
	$(call place,644,$(LIBDIR)/pkgconfig,$(BUILD)/trenddb.pc)
	$(call place,644,$(INCLUDEDIR),ext/trenddb.h)
	$(call place,644,$(DATADIR)/man/man1,$(BUILD)/trenddb.1)
	$(call place,644,$(DATADIR)/trenddb,docs/datasette.yaml)
	$(call place,644,$(DATADIR)/trenddb/spark,$(BUILD)/trenddb_spark.py $(wildcard python/spark/*.sql))
	$(call place,644,$(DATADIR)/trenddb/spark,schema/registry.def)
	$(call place,644,$(DATADIR)/doc/trenddb,README.md LICENSE)
	$(call place,644,$(DATADIR)/doc/trenddb/docs,$(MANUAL))
endef

install: place = umask 022 && mkdir -p $(call staged,$(2)) && \
    install -m $(1) $(3) $(call staged,$(2))
install: all static $(FILLED_IN)
	$(installed_files)

uninstall: place = rm -f $(foreach file,$(notdir $(3)),$(call staged,$(2)/$(file)))
uninstall:
	$(installed_files)
	@cd $(call staged,$(DATADIR)) 2>/dev/null && \
	    rmdir doc/trenddb/docs doc/trenddb trenddb/spark trenddb || true

dist: dist-source dist-deb

dist-source:
	@packaging/source-archive $(VERSION) $(BUILD)/dist

dist-deb: all static
	@.ci/install-packages dist
	@MAKE='$(MAKE)' packaging/deb $(VERSION) $(BUILD)/dist

include packaging/portable.mk

-include $(STATIC_OBJECTS:.o=.d)
