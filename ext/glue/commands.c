/* The SQL functions behind the commands. */
#include "ext/compat/data2db/data2db.h"
#include "ext/export/export.h"
#include "ext/glue/command.h"
#include "ext/glue/functions.h"
#include "ext/glue/info.sql.h"
#include "loaders/load/load.h"
#include "loaders/merge/merge.h"
#include "loaders/remove/remove.h"
#include "loaders/store/reading.h"
#include "loaders/store/schema.h"
#include "loaders/store/transaction.h"

static int load(td_call *call) {
    td_options options;
    td_summary summary = {0};
    int rc = td_options_parse(&options, call->options, call->db.err);
    if (rc == SQLITE_OK)
        rc = td_load(&call->db, call->names[0], &options, call->progress, &summary, &call->result);
    td_summary_free(&summary);
    td_options_free(&options);
    return rc;
}

static int merge(td_call *call) {
    return td_merge(&call->db, call->names[0], call->options, call->progress, &call->result);
}

static int remove_rows(td_call *call) {
    return td_remove(&call->db, call->options, &call->result);
}

static int update_schema(td_db *db, void *version) {
    int rc = td_schema_update(db);
    return rc == SQLITE_OK ? td_schema_version(db, version) : rc;
}

static int info(td_call *call) {
    static const td_setting settings[] = {{TD_SETTING(td_scope, schema, td_read_string)}};
    td_scope scope = {0};
    cJSON *document = NULL;
    int64_t version = 0;
    int rc = td_settings_read(call->options, settings, TD_COUNT(settings), &scope, &document,
                              call->db.err);
    if (rc == SQLITE_OK) rc = td_schema_require(&call->db, scope.schema, &version);
    if (rc == SQLITE_OK) rc = td_reading_begin(&call->db, scope.schema);
    if (rc == SQLITE_OK) rc = td_answer_with_query(call, info_sql, TD_TUPLE(td_int(version)));
    cJSON_Delete(document);
    return rc;
}

static int export(td_call *call) {
    return td_export(&call->db, call->names[0], call->names[1], call->options, &call->result);
}

static int data2db(td_call *call) {
    td_data2db_request request = {call->names[0], call->names[1], call->options, call->progress};
    return td_data2db(&call->db, &request, &call->result);
}

static void sql_init(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    (void)argv;
    td_error err;
    td_db db = {.handle = sqlite3_context_db_handle(context), .err = &err};
    int64_t version = 0;
    int rc = td_atomically(&db, update_schema, &version);
    if (rc == SQLITE_OK)
        sqlite3_result_int64(context, version);
    else
        td_result_error(context, "trend_init", rc, &err);
}

int td_register_commands(sqlite3 *db, td_error *err) {
    static const td_scalar init = {"trend_init", 0, 0, TD_DIRECT, sql_init};
    static const td_sql_command commands[] = {
        {"trend_load", {"path"}, TD_WITH_PROGRESS, load},
        {"trend_merge", {"path"}, TD_WITH_PROGRESS, merge},
        {"trend_remove", {NULL}, TD_WITH_OPTIONS, remove_rows},
        {"trend_info", {NULL}, TD_WITH_OPTIONS, info},
        {"trend_export", {"kind", "path"}, TD_WITH_OPTIONS, export},
        {"trend_data2db", {"data folder", "output folder"}, TD_WITH_PROGRESS, data2db},
    };
    int rc = td_register_scalars(db, &init, 1, err);
    return rc == SQLITE_OK ? td_register_sql_commands(db, commands, TD_COUNT(commands), err) : rc;
}
