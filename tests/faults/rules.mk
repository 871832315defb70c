STARVED := malloc calloc realloc strdup realpath free opendir fopen64
STARVE_OBJECTS := $(call objects,tests/faults)

$(BUILD)/starve: $(STARVE_OBJECTS) $(CORE_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(STARVED:%=-Wl,--wrap=%) -o $@ $^ -lsqlite3 $(LIBS)

-include $(STARVE_OBJECTS:.o=.d)
