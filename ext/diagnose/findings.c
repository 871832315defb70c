/* trend_findings: the rows of trend_diagnose as JSON, which it can also keep. */
#include "ext/diagnose/findings.sql.h"
#include "ext/glue/command.h"
#include "ext/glue/functions.h"
#include "loaders/store/reading.h"
#include "loaders/store/transaction.h"

typedef struct request {
    bool save;
    td_scope scope;
} request;

static int keep(td_db *db, void *call) {
    td_text findings = td_buffer_text(&((td_call *)call)->result);
    int rc = td_db_execute(db, "DELETE FROM main.findings", TD_EMPTY_TUPLE);
    return rc == SQLITE_OK ? td_db_execute(db, save_findings_sql, TD_TUPLE(td_txt(findings))) : rc;
}

/* A selection that holds nothing must not pass for a clean result. */
static int require_data(td_call *call, const td_scope *scope) {
    td_db db = {.handle = call->db.handle, .err = call->db.err};
    int64_t has_data = 1;
    int rc = td_reading_begin_as(&db, "main", scope);
    if (rc == SQLITE_OK && scope->ranks.count + scope->steps.count > 0)
        rc = td_db_select_int(&db, "SELECT 1 FROM main.coverage", TD_EMPTY_TUPLE, &has_data);
    td_db_finalize(&db);
    if (rc != SQLITE_OK || has_data == 1) return rc;
    return td_fail(db.err, SQLITE_ERROR, "there is no data of the chosen ranks and steps");
}

static int answer(td_call *call, const request *wanted) {
    const char *schema = wanted->scope.schema;
    if (wanted->save && schema && sqlite3_stricmp(schema, "main") != 0)
        return td_fail(call->db.err, TD_MISUSE, "option save: only the main database is written");
    int rc = require_data(call, &wanted->scope);
    if (rc == SQLITE_OK)
        rc = td_answer_with_query(call, list_findings_sql, TD_TUPLE(td_txt(call->options)));
    return rc == SQLITE_OK && wanted->save ? td_atomically(&call->db, keep, call) : rc;
}

static int findings(td_call *call) {
    static const td_setting settings[] = {{TD_SETTING(request, save, td_read_flag)},
                                          TD_SCOPE_SETTINGS(request, scope)};
    request wanted = {0};
    cJSON *document = NULL;
    int rc = td_settings_read(call->options, settings, TD_COUNT(settings), &wanted, &document,
                              call->db.err);
    if (rc == SQLITE_OK) rc = answer(call, &wanted);
    td_scope_free(&wanted.scope);
    cJSON_Delete(document);
    return rc;
}

int td_register_findings(sqlite3 *db, td_error *err) {
    static const td_sql_command command = {"trend_findings", {NULL}, TD_WITH_OPTIONS, findings};
    return td_register_sql_commands(db, &command, 1, err);
}
