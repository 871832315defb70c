/* The kind of comparison for two paths that hold profiles. */
#include "ext/compare/kind.h"
#include "ext/compare/profiles.sql.h"
#include "ext/glue/functions.h"
#include "loaders/read/json/json_write.h"
#include "loaders/store/reading.h"

#define PROFILE_FORMAT "profile"

typedef struct request {
    td_scope scope;
    int64_t threads;
    td_call *call;
    const td_path_database *golden;
} request;

static int holds_profiles(td_path_database *side, bool *holds) {
    return td_path_database_holds(side, "SELECT 1 FROM main.event_totals", PROFILE_FORMAT, holds);
}

static int compare_databases(td_db *db, void *context) {
    enum { CHANGES, HAS_BOTH };
    request *self = context;
    td_buffer *result = &self->call->result;
    sqlite3_stmt *row = NULL;
    td_text changes;
    int rc = td_path_database_attach(self->golden, db, "other");
    if (rc == SQLITE_OK) rc = td_register_analyses(db->handle, db->err);
    if (rc == SQLITE_OK)
        rc = td_db_query(db, summarize_profiles_sql, TD_TUPLE(td_txt(self->call->options)), &row);
    if (rc != SQLITE_ROW) return rc;
    rc = td_column_int(row, HAS_BOTH) == 1
             ? td_column_text(row, CHANGES, &changes)
             : td_fail(db->err, SQLITE_ERROR,
                       "one side has no profile of the chosen ranks and steps");
    if (rc == SQLITE_OK) {
        td_json_write_key(result, td_text_of("changes"));
        td_buffer_add(result, changes);
        td_buffer_add_char(result, '}');
    }
    td_db_stop(row);
    return rc == SQLITE_OK && !td_buffer_string(result) ? SQLITE_NOMEM : rc;
}

static int compare_profiles(td_call *call, td_path_database sides[TD_SIDES]) {
    static const td_setting settings[] = {
        TD_SCOPE_SETTING(offsetof(request, scope), ranks, td_read_ranges),
        TD_SCOPE_SETTING(offsetof(request, scope), steps, td_read_ranges),
        {TD_SETTING(request, threads, td_read_integer), .least = 1, .most = 1024},
    };
    request self = {.call = call, .golden = &sides[TD_GOLDEN]};
    cJSON *document = NULL;
    int rc = td_settings_read(call->options, settings, TD_COUNT(settings), &self, &document,
                              call->db.err);
    td_options options = {.format = PROFILE_FORMAT, .threads = self.threads};
    if (rc == SQLITE_OK) rc = td_path_databases_load(sides, TD_SIDES, &options, call->progress);
    if (rc == SQLITE_OK) {
        td_path_databases_write_loads(sides, TD_SIDES, &call->result);
        rc = td_path_database_run(&sides[TD_TARGET], compare_databases, &self);
    }
    td_scope_free(&self.scope);
    cJSON_Delete(document);
    return rc;
}

const td_comparison_kind td_profile_comparison = {"profiles", holds_profiles, compare_profiles};
