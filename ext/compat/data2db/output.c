#include "ext/compat/data2db/output.h"

#include "ext/compat/data2db/output.sql.h"
#include "ext/export/text_file.h"
#include "loaders/records/clamp.h"
#include "loaders/store/insert/bulk.h"

#include <stdlib.h>

enum { ROWS_AT_ONCE = 4096 };

struct td_output_row {
    td_key key;
    td_values values;
};

static void choose_columns(td_output *output, td_output_kind kind, td_statistic_set statistics) {
    static const td_statistic monitor_order[] = {TD_NORM,  TD_MIN,  TD_MAX,
                                                 TD_ZEROS, TD_NANS, TD_MEAN};
    for (td_statistic i = 0; i < TD_ANALYZER_STATISTICS; i++) {
        bool is_moved = kind == TD_MONITOR_OUTPUT && i < TD_COUNT(monitor_order);
        td_statistic statistic = is_moved ? monitor_order[i] : i;
        if (statistics & TD_BIT(statistic)) output->columns[output->column_count++] = statistic;
    }
}

static int create_file(td_output *output, const char *path) {
    int rc = td_staged_file_begin(&output->file, path);
    if (rc != SQLITE_OK) return rc;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    rc = sqlite3_open_v2(output->file.temporary, &output->db.handle, flags, NULL);
    if (rc != SQLITE_CANTOPEN) return td_db_check(&output->db, rc);
    return td_fail(output->db.err, rc, "%s: cannot be created: %s", output->file.path,
                   strerror(sqlite3_system_errno(output->db.handle)));
}

int td_output_open(td_output *output, const char *path, td_output_kind kind,
                   td_statistic_set statistics, td_error *err) {
    *output = (td_output){
        .db.err = err,
        .targets = td_targets_make(&output->db, TD_RULE_DATA2DB),
        .waiting = malloc(ROWS_AT_ONCE * sizeof *output->waiting),
    };
    choose_columns(output, kind, statistics);
    int rc = output->waiting ? create_file(output, path) : SQLITE_NOMEM;
    if (rc == SQLITE_OK)
        rc =
            td_db_script(&output->db, "%s%s", msprobe_schema_sql,
                         kind == TD_DUMP_OUTPUT ? dump_global_stats_sql : monitor_global_stats_sql);
    for (int i = 0; rc == SQLITE_OK && i < output->column_count; i++)
        rc = td_db_script(&output->db, "ALTER TABLE trend_data ADD %s REAL DEFAULT NULL",
                          td_statistic_name(output->columns[i]));
    return rc;
}

static void bind_row(td_binder *binder, const void *rows, size_t index) {
    const td_output *output = rows;
    const struct td_output_row *row = &output->waiting[index];
    td_bind_key(binder, &row->key);
    for (int i = 0; i < output->column_count; i++) {
        if (row->values.numbers & TD_BIT(output->columns[i]))
            td_bind_double(binder, row->values.of[output->columns[i]]);
        else
            td_bind_null(binder);
    }
}

static int insert_waiting(td_output *output) {
    td_bulk bulk = {"trend_data", {TD_KEY_COLUMNS}, bind_row, output, .first_wins = true};
    for (int i = 0; i < output->column_count; i++)
        td_bulk_column(&bulk, td_statistic_name(output->columns[i]));
    int rc = td_bulk_insert(&output->db, &bulk, output->waiting_count);
    output->waiting_count = 0;
    return rc;
}

void td_output_clamp(td_values *values, bool only_infinities) {
    for (td_statistic statistic = 0; statistic < TD_STATISTICS; statistic++)
        if ((values->numbers & TD_BIT(statistic)) &&
            (!only_infinities || isinf(values->of[statistic])))
            values->of[statistic] = td_clamp(values->of[statistic]);
}

int td_output_add(td_output *output, td_key key, const td_values *values) {
    output->waiting[output->waiting_count++] = (struct td_output_row){key, *values};
    return output->waiting_count == ROWS_AT_ONCE ? insert_waiting(output) : SQLITE_OK;
}

int td_output_add_named(td_output *output, const td_row *row) {
    td_values values = row->values;
    td_output_clamp(&values, false);
    td_key key = {.rank = row->rank, .step = row->step};
    int rc = td_targets_metric_id(&output->targets, row->metric.name, &key.metric);
    if (rc == SQLITE_OK)
        rc = td_targets_id(&output->targets, &row->target, row->metric, &key.target);
    return rc == SQLITE_OK ? td_output_add(output, key, &values) : rc;
}

int td_output_set_extent(td_output *output, td_extent extent) {
    return td_db_execute(
        &output->db, set_extent_sql,
        TD_TUPLE(td_int(extent.max_rank), td_int(extent.min_step), td_int(extent.max_step)));
}

int td_output_commit(td_output *output, td_buffer *result) {
    int64_t rows = 0;
    int rc = insert_waiting(output);
    if (rc == SQLITE_OK)
        rc =
            td_db_select_int(&output->db, "SELECT count(*) FROM trend_data", TD_EMPTY_TUPLE, &rows);
    if (rc == SQLITE_OK) rc = td_db_script(&output->db, "COMMIT");
    if (rc == SQLITE_OK) rc = td_list_file(result, output->file.path, rows);
    return rc == SQLITE_OK ? td_staged_file_commit_database(&output->file, output->db.err) : rc;
}

void td_output_close(td_output *output) {
    td_targets_forget(&output->targets);
    td_db_finalize(&output->db);
    /* It has been committed and renamed by now, or else is not wanted. */
    (void)sqlite3_close(output->db.handle);
    td_staged_file_end(&output->file);
    free(output->waiting);
}
