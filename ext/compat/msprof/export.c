#include "ext/compat/msprof/export.h"

#include "ext/compat/msprof/output.h"
#include "ext/compat/msprof/queries/database.sql.h"
#include "ext/compat/msprof/queries/summary.sql.h"
#include "ext/compat/msprof/queries/timeline.sql.h"
#include "loaders/base/folder.h"
#include "loaders/formats/ascend_raw/slices.h"
#include "loaders/read/json/json.h"

static const char *output_path(td_collection *collection, const char *name, const char *extension) {
    return td_msprof_format(collection->run, "%s/mindstudio_profiler_output/%s_%s.%s",
                            collection->path, name, collection->run->time, extension);
}

int td_msprof_check_summary(td_msprof *run) {
    const char **format = &run->options.format;
    if (!*format) *format = "csv";
    if (strcmp(*format, "csv") == 0 || strcmp(*format, "json") == 0) return SQLITE_OK;
    return td_fail(run->call->db.err, TD_MISUSE, "unknown format \"%.200s\"; use csv or json",
                   *format);
}

static int write_table(td_collection *collection, const char *name, const char *sql) {
    const char *format = collection->run->options.format;
    bool is_csv = strcmp(format, "csv") == 0;
    return td_collection_write(collection, output_path(collection, name, format),
                               is_csv ? TD_CSV_ROWS : TD_JSON_ROWS, sql, is_csv ? "\t" : "");
}

static int write_op_summary(td_collection *collection) {
    sqlite3_stmt *row = NULL;
    td_text columns = TD_NO_TEXT;
    int rc = td_db_query(&collection->db, metric_columns_sql, TD_EMPTY_TUPLE, &row);
    if (rc != SQLITE_ROW) return rc;
    rc = td_column_text(row, 0, &columns);
    const char *sql = td_msprof_format(collection->run, op_summary_sql, columns.data);
    td_db_stop(row);
    return rc == SQLITE_OK && sql ? write_table(collection, "op_summary", sql) : SQLITE_NOMEM;
}

int td_msprof_summary(td_collection *collection) {
    static const struct {
        const char *name, *sql;
    } tables[] = {
        {"op_statistic", op_statistic_sql},
        {"api_statistic", api_statistic_sql},
        {"communication_statistic", communication_statistic_sql},
        {"task_time", task_time_sql},
        {"step_trace", step_trace_sql},
        {"msprof_tx", msprof_tx_sql},
        {"memory_record", memory_record_sql},
        {"npu_module_mem", npu_module_mem_sql},
        {"operator_memory", operator_memory_sql},
    };
    int rc = td_collection_choose(collection);
    if (rc == SQLITE_OK) rc = write_op_summary(collection);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(tables); i++)
        rc = write_table(collection, tables[i].name, tables[i].sql);
    return rc;
}

static int read_switches(void *context, td_json *json, const td_json_value *member) {
    td_msprof *run = context;
    if (!td_text_is(member->key, "json_process") || member->type != TD_JSON_OBJECT)
        return td_json_reject(json, "%s",
                              "it may only hold \"json_process\", an object of switches");
    TD_JSON_EACH (lane, member) {
        if (lane->type != TD_JSON_BOOL)
            return td_json_reject(json, "the switch %.*s must be true or false",
                                  TD_QUOTE(lane->key));
        int rc = td_json_truth(lane)
                     ? SQLITE_OK
                     : td_strings_add(&run->switched_off, td_arena_copy(&run->arena, lane->key));
        if (rc != SQLITE_OK) return rc;
    }
    return SQLITE_OK;
}

int td_msprof_read_reports(td_msprof *run) {
    const char *path = run->options.reports;
    int rc =
        path ? td_json_read_members(path, NULL, read_switches, run, run->call->db.err) : SQLITE_OK;
    if (rc == SQLITE_OK || rc == SQLITE_NOMEM) return rc;
    td_error_name_file(run->call->db.err, path);
    return SQLITE_ERROR;
}

int td_msprof_timeline(td_collection *collection) {
    static const char *const files[] = {"msprof", "step_trace", "msprof_tx"};
    const td_strings *switched_off = &collection->run->switched_off;
    td_db *db = &collection->db;
    int rc = td_collection_choose(collection);
    if (rc == SQLITE_OK)
        rc = td_db_script(db, "%s%s%s%s%s%s%s", define_timeline_sql, add_host_items_sql,
                          add_device_items_sql, add_step_items_sql, add_overlap_items_sql,
                          add_counter_items_sql, number_processes_sql);
    for (size_t i = 0; rc == SQLITE_OK && i < switched_off->count; i++)
        rc = td_db_execute(db, switch_off_sql, TD_TUPLE(td_str(switched_off->items[i])));
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(files); i++)
        rc = td_collection_write(collection, output_path(collection, files[i], "json"),
                                 TD_JSON_ELEMENTS, timeline_file_sql, files[i]);
    return rc;
}

typedef struct session_file {
    td_db *db;
    int64_t device;
} session_file;

static int add_to_session(void *context, td_json *json, const td_json_value *member) {
    (void)json;
    const session_file *file = context;
    if (member->type == TD_JSON_OBJECT || member->type == TD_JSON_ARRAY) return SQLITE_OK;
    return td_db_execute(file->db, add_to_session_sql,
                         TD_TUPLE(td_int(file->device), td_txt(member->key), td_txt(member->text)));
}

/* A file that is missing or damaged only leaves its facts unknown. */
static int read_session(td_collection *collection, const char *folder) {
    static const char *const names[] = {"info.json", "start_info", "end_info"};
    session_file file = {.db = &collection->db};
    if (!td_raw_device_of(td_text_of(folder), &file.device)) return SQLITE_OK;
    for (size_t i = 0; i < TD_COUNT(names); i++) {
        td_error unread;
        const char *path = td_msprof_format(
            collection->run, file.device == TD_RAW_HOST ? "%s/%s/%s" : "%s/%s/%s.%lld",
            collection->path, folder, names[i], (long long)file.device);
        int rc =
            path ? td_json_read_members(path, NULL, add_to_session, &file, &unread) : SQLITE_NOMEM;
        if (rc != SQLITE_OK && rc != TD_DAMAGED && rc != TD_UNREADABLE && rc != TD_CUT) return rc;
    }
    return SQLITE_OK;
}

int td_msprof_database(td_collection *collection) {
    td_msprof *run = collection->run;
    td_folder listing;
    int rc = td_folder_list(&listing, td_text_of(collection->path), collection->db.err);
    if (rc == SQLITE_OK) rc = td_db_script(&collection->db, "%s", define_session_sql);
    for (size_t i = 0; rc == SQLITE_OK && i < listing.count; i++)
        rc = read_session(collection, listing.names[i]);
    td_folder_free(&listing);
    if (rc != SQLITE_OK) return rc;
    return td_collection_write_database(
        collection, td_msprof_format(run, "%s/msprof_%s.db", collection->path, run->time),
        td_msprof_format(run, "%s%s%s%s%s", define_database_sql, fill_session_tables_sql,
                         fill_host_tables_sql, fill_task_tables_sql,
                         fill_communication_tables_sql));
}
