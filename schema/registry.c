#include "schema/registry.h"

#include "schema/columns.h"

#include <string.h>

const td_kind_spec td_kinds[TD_KIND_COUNT] = {
#define KIND(constant, number, name, metric, properties) [constant] = {name, metric, properties},
#include "schema/registry.def"
};

const td_table_spec td_tables[TD_TABLE_COUNT] = {
#define TABLE(constant, name, format, role, kind, flags)                                           \
    [constant] = {#name, format, role, kind, flags, TD_COLUMNS_OF_##name},
#include "schema/registry.def"
};

bool td_kind_has(td_kind kind, td_kind_property property) {
    return (unsigned)kind < TD_KIND_COUNT && (td_kinds[kind].properties & (int)property);
}

const td_column_spec *td_column_find(const td_table_spec *table, const char *name) {
    for (const td_column_spec *column = table->columns; column->name; column++)
        if (strcmp(column->name, name) == 0) return column;
    return NULL;
}

const char *td_event_column(const td_table_spec *table) {
    if (table->role == TD_BY_EVENT) return "id";
    return table->role == TD_BY_COLLECTIVE ? "collective_id" : NULL;
}
