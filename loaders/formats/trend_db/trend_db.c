/* A *.trend.db that msprobe's data2db wrote. */
#include "loaders/base/identity.h"
#include "loaders/base/number.h"
#include "loaders/formats/format.h"
#include "loaders/formats/trend_db/trend_db.sql.h"
#include "loaders/names/dump_key.h"
#include "loaders/names/tags.h"
#include "loaders/read/database.h"
#include "loaders/records/clamp.h"

#include <float.h>

enum { RANK, STEP, VPP_STAGE, MICRO_STEP, METRIC, TARGET, FIRST_OTHER };

typedef struct trend_db {
    td_task *task;
    td_database file;
    sqlite3_stmt *row;
    int columns[TD_STATISTICS]; /* 0 for a statistic that the file lacks */
    td_renamer renamer;
} trend_db;

/* Such a file in a folder is leftover output, so it is loaded only when the user names it. */
static bool matches(const td_candidate *file) {
    return td_text_starts_with(file->head, TD_SQLITE_MAGIC);
}

static int locate(td_text path, const td_options *options, td_job *job) {
    (void)options;
    job->origin = path;
    return SQLITE_OK;
}

static td_kind kind_of(td_text metric) {
    if (td_text_ends_with(metric, "_time") || td_text_is(metric, "memory")) return TD_KIND_PROFILE;
    if (td_text_is(metric, td_direction_word(TD_DEBUG))) return TD_KIND_DEBUG;
    for (td_direction direction = TD_FORWARD; direction <= TD_NO_DIRECTION; direction++)
        if (td_text_is(metric, td_direction_word(direction))) return TD_KIND_DUMP;
    return td_text_is(metric, "recompute") ? TD_KIND_DUMP : TD_KIND_MONITOR;
}

static int reject(const trend_db *source, int column, const char *expected) {
    return td_fail(source->task->err, TD_DAMAGED, "row %lld of trend_data: %s is not %s",
                   (long long)source->task->records + 1, sqlite3_column_name(source->row, column),
                   expected);
}

static int read_int(const trend_db *source, int column, int64_t *value) {
    bool is_integer = sqlite3_column_type(source->row, column) == SQLITE_INTEGER;
    *value = sqlite3_column_int64(source->row, column);
    if (is_integer && *value > -TD_INT_LIMIT && *value < TD_INT_LIMIT) return SQLITE_OK;
    return reject(source, column, "a whole number");
}

static int read_name(const trend_db *source, int column, td_text *name) {
    int rc = td_column_text(source->row, column, name);
    if (rc != SQLITE_OK || (name->data && td_text_utf8_prefix(*name) == name->size)) return rc;
    return reject(source, column, "a name");
}

static int read_statistic(trend_db *source, td_statistic statistic, td_values *values) {
    int column = source->columns[statistic];
    int type = column ? sqlite3_column_type(source->row, column) : SQLITE_NULL;
    if (type == SQLITE_NULL) return SQLITE_OK;
    if (type != SQLITE_FLOAT && type != SQLITE_INTEGER) return reject(source, column, "a number");

    double value = sqlite3_column_double(source->row, column);
    td_values_set(values, statistic, td_unclamp(value));
    /* An early importer wrote DBL_MAX for both infinity and null. */
    if (fabs(value) != TD_CLAMP_LIMIT && value != DBL_MAX) return SQLITE_OK;
    return td_task_warn(source->task, TD_WARN_CLAMPED, TD_NO_OFFSET,
                        "msprobe clamped some values; load the dump or monitor files for the "
                        "true ones");
}

static int read_row(trend_db *source) {
    const td_options *options = source->task->options;
    td_row row = td_row_make(0, 0, (td_metric){0});
    int rc = read_int(source, RANK, &row.rank);
    if (rc == SQLITE_OK) rc = read_int(source, STEP, &row.step);
    if (rc == SQLITE_OK) rc = read_name(source, METRIC, &row.metric.name);
    if (rc == SQLITE_OK) rc = read_name(source, TARGET, &row.item.name);
    if (rc == SQLITE_OK) rc = read_int(source, VPP_STAGE, &row.target.vpp_stage);
    if (rc == SQLITE_OK) rc = read_int(source, MICRO_STEP, &row.target.micro_step);
    for (td_statistic statistic = 0; rc == SQLITE_OK && statistic < TD_STATISTICS; statistic++)
        rc = read_statistic(source, statistic, &row.values);
    row.target.name = row.item.name;
    if (rc == SQLITE_OK)
        rc = td_mapping_apply(&options->mapping, &source->renamer, &row.target.name);
    if (rc != SQLITE_OK) return rc;

    row.step += source->task->job->step_offset;
    row.metric.kind = kind_of(row.metric.name);
    if (row.metric.kind == TD_KIND_MONITOR || td_dump_key_is_module(row.item.name))
        row.item.layer = td_layer_of(row.target.name);
    td_row_judge(&row);
    if (td_options_select(options, row.item.name)) return td_task_add_row(source->task, &row);
    td_task_leave_out(source->task);
    return SQLITE_OK;
}

static int start_rows(trend_db *source) {
    td_db *db = &source->file.db;
    int64_t application;
    int rc = td_db_select_int(db, "PRAGMA application_id", TD_EMPTY_TUPLE, &application);
    if (rc == SQLITE_OK && application == TD_APPLICATION_ID)
        return td_fail(db->err, TD_DAMAGED, "it is a trenddb database; use ATTACH to query it");
    if (rc == SQLITE_OK) rc = td_db_prepare(db, msprobe_rows_sql, &source->row);
    if (rc == SQLITE_ERROR)
        return td_fail(db->err, rc, "it is no trend database of msprobe's: %s", db->err->message);

    for (int column = FIRST_OTHER; rc == SQLITE_OK && column < sqlite3_column_count(source->row);
         column++) {
        const char *name = sqlite3_column_name(source->row, column);
        if (!name) return SQLITE_NOMEM;
        td_statistic statistic = td_statistic_find(td_text_of(name));
        if (statistic != TD_NO_STATISTIC) source->columns[statistic] = column;
    }
    return rc;
}

static int load(td_task *task) {
    trend_db source = {.task = task};
    int rc = td_database_open(&source.file, td_job_path(task->job), task->meter, task->err);
    if (rc == SQLITE_OK) rc = start_rows(&source);
    while (rc == SQLITE_OK && (rc = td_db_next(&source.file.db, source.row)) == SQLITE_ROW)
        rc = read_row(&source);
    td_renamer_free(&source.renamer);
    td_database_close(&source.file);
    return td_database_fault(td_done(rc));
}

const td_format td_trend_db_format = {
    .name = "trend-db", .family = "trend-db", .matches = matches, .locate = locate, .load = load};
