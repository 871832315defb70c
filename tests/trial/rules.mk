# A trenddb of the future, in $(BUILD)/trial: one more format, analysis and finding, each one file
# here. The end-to-end tests check with it that today's files will stay readable.
TRIAL := $(BUILD)/trial
TRIAL_SCRIPTS := $(wildcard tests/trial/[0-9]*/*.sql)
TRIAL_ANALYSES := $(wildcard tests/trial/analyses/*.sql tests/trial/findings/*.sql)
TRIAL_HEADERS := $(TRIAL)/schema/scripts.h $(TRIAL)/sql/catalog.h \
    $(patsubst %,$(BUILD)/%.h,$(TRIAL_SCRIPTS) $(TRIAL_ANALYSES))
TRIAL_CHANGED := loaders/store/schema.o ext/glue/analyses.o
TRIAL_OBJECTS := $(TRIAL_CHANGED:%=$(TRIAL)/%)
TRIAL_CORE := $(TRIAL_OBJECTS) $(filter-out $(TRIAL_CHANGED:%=$(BUILD)/%),$(CORE_OBJECTS))

.PHONY: trial
trial: $(TRIAL)/$(notdir $(EXTENSION)) $(TRIAL)/trenddb

$(TRIAL)/schema/scripts.h: $(SCHEMA_SCRIPTS) $(TRIAL_SCRIPTS) schema/scripts.awk
	@mkdir -p $(@D)
	@awk -f schema/scripts.awk $(filter %.sql,$^) >$@

$(TRIAL)/sql/catalog.h: $(ANALYSES) $(TRIAL_ANALYSES) sql/catalog.awk
	@mkdir -p $(@D)
	@awk -f sql/catalog.awk $(filter %.sql,$^) >$@

$(TRIAL_OBJECTS): $(TRIAL)/%.o: %.c $(BUILD)/%.o $(TRIAL_HEADERS)
	$(compile) -iquote $(TRIAL)

$(TRIAL)/$(notdir $(EXTENSION)): $(TRIAL_CORE)
	$(link) -shared $(NO_UNDEFINED) $(LIBS)

$(TRIAL)/trenddb: $(CLI_OBJECTS) $(TRIAL_CORE)
	$(link) -lsqlite3 $(LIBS)
