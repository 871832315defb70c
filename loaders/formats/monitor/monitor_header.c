#include "loaders/formats/monitor/monitor_header.h"

static const char *const spellings[] = {"name", "module_name", "param_name"};

static bool has_any(td_text head, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (td_header_has(head, names[i])) return true;
    return false;
}

/* A name column alone is not enough, since a title line such as "Name,run 7" has one too. */
bool td_monitor_is_header(td_text head) {
    static const char *const others[] = {"step", "vpp_stage", "scope", "norm",
                                         "max",  "min",       "mean"};
    return has_any(head, spellings, TD_COUNT(spellings)) && has_any(head, others, TD_COUNT(others));
}

static int find_name(td_monitor_header *header, td_table *table) {
    for (size_t i = 0; i < TD_COUNT(spellings); i++) {
        header->name = td_table_find(table, spellings[i]);
        if (header->name != TD_NO_COLUMN) return SQLITE_OK;
    }
    return td_table_require(table, spellings[0], &header->name);
}

static bool is_label(const td_monitor_header *header, int column) {
    return column == header->vpp_stage || column == header->name || column == header->step ||
           column == header->micro_step || column == header->scope || column == header->shape ||
           column == header->dtype;
}

/* It becomes a part of a target's name, which must not depend on the header's letter case. */
static td_text spell_suffix(td_text suffix) {
    static const char *const known[] = {"input", "output", "input_grad", "output_grad"};
    for (size_t i = 0; i < TD_COUNT(known); i++)
        if (td_header_name_is(suffix, td_text_of(known[i]))) return td_text_of(known[i]);
    return suffix;
}

static td_tensor_columns *find_tensor(td_monitor_header *header, td_text suffix) {
    suffix = spell_suffix(suffix);
    for (int i = 0; i < header->tensor_count; i++)
        if (td_text_equal(header->tensors[i].suffix, suffix)) return &header->tensors[i];
    if (header->tensor_count == TD_MOST_TENSORS_IN_LINE) return NULL;
    header->tensors[header->tensor_count].suffix = suffix;
    return &header->tensors[header->tensor_count++];
}

static td_statistic find_statistic(td_text name) {
    td_statistic statistic = 0;
    while (statistic < TD_STATISTICS &&
           !td_header_name_is(name, td_text_of(td_statistic_name(statistic))))
        statistic++;
    return statistic;
}

static bool add_statistic(td_monitor_header *header, td_text name, int column) {
    td_statistic statistic = find_statistic(td_text_take_last(&name, '.'));
    td_tensor_columns *tensor = statistic == TD_NO_STATISTIC ? NULL : find_tensor(header, name);
    if (!tensor || tensor->count == TD_STATISTICS) return false;
    tensor->statistics[tensor->count].column = column;
    tensor->statistics[tensor->count++].statistic = statistic;
    return true;
}

int td_monitor_header_read(td_monitor_header *header, td_table *table, bool is_v2) {
    *header = (td_monitor_header){
        .vpp_stage = td_table_find(table, "vpp_stage"),
        .step = td_table_find(table, "step"),
        .micro_step = td_table_find(table, "micro_step"),
        .scope = TD_NO_COLUMN,
        .shape = td_table_find(table, "shape"),
        .dtype = td_table_find(table, "dtype"),
        .unknown = td_arena_alloc(&table->arena, (size_t)table->width * sizeof(int)),
    };
    int rc = header->unknown ? find_name(header, table) : SQLITE_NOMEM;
    if (rc == SQLITE_OK && is_v2) rc = td_table_require(table, "scope", &header->scope);
    if (rc != SQLITE_OK) return rc;

    for (int column = 0; column < table->width; column++)
        if (!is_label(header, column) && !add_statistic(header, table->names[column], column))
            header->unknown[header->unknown_count++] = column;
    if (header->tensor_count == 0) header->tensor_count = 1;
    return SQLITE_OK;
}
