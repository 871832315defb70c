/* `export trend-db`: a trenddb file in the form that msprobe writes, for the Trend Analyzer. */
#include "ext/export/exporter.h"

#include "ext/compat/data2db/export.sql.h"
#include "ext/compat/data2db/output.h"
#include "loaders/base/path.h"
#include "loaders/base/settings.h"
#include "loaders/store/derive/overview.h"

#include <sys/stat.h>

enum { FIRST_STATISTIC = 4 };

typedef struct export_options {
    bool replace;
} export_options;

static int check_request(td_db *db, const char *path, td_text json) {
    static const td_setting settings[] = {{TD_SETTING(export_options, replace, td_read_flag)}};
    export_options options = {0};
    cJSON *document;
    int rc = td_settings_read(json, settings, TD_COUNT(settings), &options, &document, db->err);
    cJSON_Delete(document);

    struct stat status;
    if (rc != SQLITE_OK || stat(path, &status) != 0) return rc;
    if (td_path_same_file(path, sqlite3_db_filename(db->handle, "main")))
        return td_fail(db->err, SQLITE_ERROR, "%s is the database being exported", path);
    if (!S_ISREG(status.st_mode))
        return td_fail(db->err, SQLITE_ERROR, "%s is no file; give the name of the file to write",
                       path);
    if (options.replace || status.st_size == 0) return SQLITE_OK;
    return td_fail(db->err, SQLITE_ERROR, "%s exists; use the option replace to overwrite it",
                   path);
}

static int copy_table(td_db *from, const char *read_sql, td_db *to, const char *write_sql) {
    sqlite3_stmt *row = NULL;
    sqlite3_stmt *insert = NULL;
    int rc = td_db_prepare(to, write_sql, &insert);
    if (rc == SQLITE_OK) rc = td_db_query(from, read_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW) {
        rc = SQLITE_OK;
        for (int i = 0; rc == SQLITE_OK && i < sqlite3_column_count(row); i++)
            rc = td_db_check(to, sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i)));
        if (rc == SQLITE_OK) rc = td_db_finish(to, insert);
        if (rc == SQLITE_OK) rc = td_db_next(from, row);
    }
    return td_done(rc);
}

/* A profile's bytes and nanoseconds pass msprobe's limit in any healthy run. */
static int find_profile_metrics(td_db *db, td_map *ids) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, read_metrics_of_kind_sql, TD_TUPLE(td_int(TD_KIND_PROFILE)), &row);
    while (rc == SQLITE_ROW) {
        int64_t id = td_column_int(row, 0);
        rc = td_map_put(ids, TD_KEY(id), 0) ? td_db_next(db, row) : SQLITE_NOMEM;
    }
    td_db_stop(row);
    return td_done(rc);
}

static int copy_rows(td_db *db, const td_map *profile_metrics, td_output *output) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, read_rows_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW) {
        td_key key = {td_column_int(row, 0), td_column_int(row, 1), td_column_int(row, 2),
                      td_column_int(row, 3)};
        td_values values = {0};
        for (int i = 0; i < output->column_count; i++) {
            int column = FIRST_STATISTIC + (int)output->columns[i];
            if (sqlite3_column_type(row, column) != SQLITE_NULL)
                td_values_set(&values, output->columns[i], sqlite3_column_double(row, column));
        }
        td_output_clamp(&values, td_map_find(profile_metrics, TD_KEY(key.metric)) != NULL);
        rc = td_output_add(output, key, &values);
        if (rc == SQLITE_OK) rc = td_db_next(db, row);
    }
    return td_done(rc);
}

static int copy_all(td_db *db, const char *path, sqlite3_stmt *extent, const td_map *metrics,
                    td_buffer *result) {
    static const char *const tables[][2] = {
        {read_metrics_sql, write_metric_sql},
        {read_targets_sql, write_target_sql},
        {read_tags_sql, write_tag_sql},
        {read_tagging_sql, write_tagging_sql},
    };
    td_statistic_set statistics = 0;
    for (const td_statistic_set *some = td_map_first(metrics); some; some = td_map_next(some))
        statistics |= *some;

    td_output output;
    td_output_kind kind = td_column_int(extent, 3) ? TD_MONITOR_OUTPUT : TD_DUMP_OUTPUT;
    int rc = td_output_open(&output, path, kind, statistics, db->err);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(tables); i++)
        rc = copy_table(db, tables[i][0], &output.db, tables[i][1]);
    td_map profile_metrics = {0};
    if (rc == SQLITE_OK) rc = find_profile_metrics(db, &profile_metrics);
    if (rc == SQLITE_OK) rc = copy_rows(db, &profile_metrics, &output);
    td_map_free(&profile_metrics);
    if (rc == SQLITE_OK)
        rc = td_output_set_extent(&output,
                                  (td_extent){td_column_int(extent, 0), td_column_int(extent, 1),
                                              td_column_int(extent, 2)});
    if (rc == SQLITE_OK) rc = td_overview_set_metrics(&output.db, metrics);
    if (rc == SQLITE_OK) rc = td_output_commit(&output, result);
    td_output_close(&output);
    return rc;
}

int td_export_trend_db(td_db *db, const char *path, td_text options, td_buffer *files) {
    sqlite3_stmt *extent = NULL;
    int rc = check_request(db, path, options);

    if (rc == SQLITE_OK)
        rc = td_db_query(db, read_extent_sql,
                         TD_TUPLE(td_int(TD_KIND_MONITOR), td_int(TD_KIND_PROFILE)), &extent);
    if (rc == SQLITE_DONE) return td_fail(db->err, SQLITE_CORRUPT, "global_stats has lost its row");
    if (rc != SQLITE_ROW) return rc;

    td_map metrics = {0};
    rc = td_overview_gather(db, &metrics);
    if (rc == SQLITE_OK) rc = copy_all(db, path, extent, &metrics, files);
    td_map_free(&metrics);
    td_db_stop(extent);
    return rc;
}
