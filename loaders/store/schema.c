#include "loaders/store/schema.h"

#include "loaders/base/identity.h"
#include "loaders/store/derive/bandwidth.h"
#include "loaders/store/derive/overview.h"
#include "loaders/store/rollup/recount.h"
#include "loaders/store/schema.sql.h"
#include "schema/scripts.h"

/* The scripts of a format take a file from the format before it to that one. They may add tables,
 * indexes and last columns, and replace views. SQLite refuses to drop a table or an index inside a
 * running query, which is where they run. */
static const struct {
    int format;
    const char *sql;
} scripts[] = {TD_SCRIPTS};

/* What tells whose file a database is. */
typedef struct marks {
    int64_t objects, application, version;
} marks;

static const char *file_name(td_db *db, const char *schema) {
    const char *path = sqlite3_db_filename(db->handle, schema);
    return path && *path ? path : "this database";
}

static int fail_foreign(td_db *db) {
    int64_t is_msprobe;
    int rc = td_db_select_int(db, "SELECT 1 FROM main.sqlite_schema WHERE name = 'trend_data'",
                              TD_EMPTY_TUPLE, &is_msprobe);
    if (rc != SQLITE_OK) return rc;
    return td_fail(db->err, SQLITE_ERROR, "%s is not a trenddb database: %s", file_name(db, "main"),
                   is_msprobe == 1 ? "it is in msprobe's form; load it into a new file"
                                   : "it holds something else; use a new or empty file");
}

static int refuse_newer(td_db *db, const char *schema, int64_t version) {
    if (version <= TD_CURRENT_FORMAT) return SQLITE_OK;
    return td_fail(db->err, SQLITE_ERROR,
                   "%s has format %lld, newer than this trenddb's %d; use a newer trenddb",
                   file_name(db, schema), (long long)version, TD_CURRENT_FORMAT);
}

static int read_pragma(td_db *db, const char *schema, const char *pragma, int64_t *value) {
    char *sql = sqlite3_mprintf("PRAGMA \"%w\".%s", schema, pragma);
    int rc = sql ? td_db_select_int(db, sql, TD_EMPTY_TUPLE, value) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return rc;
}

static int read_pragmas(td_db *db, const char *schema, marks *found) {
    int rc = read_pragma(db, schema, "application_id", &found->application);
    return rc == SQLITE_OK ? read_pragma(db, schema, "user_version", &found->version) : rc;
}

/* The first query stays open, so that no other load can create the schema between the three. */
static int read_marks(td_db *db, marks *found) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, "SELECT count(*) FROM main.sqlite_schema", TD_EMPTY_TUPLE, &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    found->objects = td_column_int(row, 0);
    rc = read_pragmas(db, "main", found);
    td_db_stop(row);
    return rc;
}

static bool is_ours(marks found) {
    return found.application == TD_APPLICATION_ID && found.version >= 1;
}

int td_schema_version(td_db *db, int64_t *version) {
    marks found = {0};
    int rc = read_marks(db, &found);
    *version = found.version;
    if (rc == SQLITE_NOTADB)
        return td_fail(db->err, rc, "%s is not a database at all", file_name(db, "main"));
    bool is_empty = found.application == 0 && found.version == 0 && found.objects == 0;
    if (rc != SQLITE_OK || is_empty) return rc;
    return is_ours(found) ? refuse_newer(db, "main", found.version) : fail_foreign(db);
}

static int require_attached(td_db *db, const char *schema, int64_t *version) {
    if (!sqlite3_db_filename(db->handle, schema))
        return td_fail(db->err, TD_MISUSE,
                       "no database is attached as \"%.200s\"; see PRAGMA database_list", schema);
    marks found = {0};
    int rc = read_pragmas(db, schema, &found);
    *version = found.version;
    if (rc != SQLITE_OK) return rc;
    if (is_ours(found)) return refuse_newer(db, schema, found.version);
    return td_fail(db->err, TD_MISUSE, "\"%.200s\" is not a trenddb database", schema);
}

int td_schema_require(td_db *db, const char *schema, int64_t *version) {
    if (schema) return require_attached(db, schema, version);
    int rc = td_schema_version(db, version);
    if (rc != SQLITE_OK || *version > 0) return rc;
    return td_fail(db->err, SQLITE_ERROR, "%s is empty: nothing has been loaded into it",
                   file_name(db, "main"));
}

int64_t td_schema_current(void) {
    return TD_CURRENT_FORMAT;
}

bool td_schema_is_current(int64_t version) {
    return version == TD_CURRENT_FORMAT;
}

static int run_scripts(td_db *db, int64_t from, int64_t to) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(scripts); i++)
        if (scripts[i].format > from && scripts[i].format <= to)
            rc = td_db_script(db, "%s", scripts[i].sql);
    return rc;
}

int td_model_open(td_db *model, int64_t version, td_error *err) {
    *model = (td_db){.err = err};
    int rc = sqlite3_open_v2(":memory:", &model->handle, SQLITE_OPEN_READWRITE, NULL);
    rc = td_db_check(model, rc);
    if (rc == SQLITE_OK) rc = run_scripts(model, 0, version);
    if (rc == SQLITE_OK) rc = td_db_script(model, "%s", note_before_sql);
    return rc == SQLITE_OK ? run_scripts(model, version, TD_CURRENT_FORMAT) : rc;
}

void td_model_close(td_db *model) {
    td_db_finalize(model);
    (void)sqlite3_close(model->handle); /* every statement has been finalized */
}

/* Fails if the user has made something of the name that a row of list_changes_sql gives. */
static int check_name_is_free(td_db *db, sqlite3_stmt *change) {
    td_text name, earlier, type;
    sqlite3_stmt *row = NULL;
    int rc = td_column_text(change, 0, &name);
    if (rc == SQLITE_OK) rc = td_column_text(change, 1, &earlier);
    if (rc == SQLITE_OK)
        rc = td_db_query(db, find_users_object_sql, TD_TUPLE(td_txt(name), td_txt(earlier)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, 0, &type);
    if (rc == SQLITE_OK)
        rc = td_fail(db->err, SQLITE_ERROR,
                     "format %d needs the name \"%s\", which your own %s has; give yours another",
                     TD_CURRENT_FORMAT, name.data, type.data);
    td_db_stop(row);
    return rc;
}

static int check_names_are_free(td_db *db, int64_t version) {
    td_db model;
    sqlite3_stmt *change = NULL;
    int rc = td_model_open(&model, version, db->err);
    if (rc == SQLITE_OK) rc = td_db_query(&model, list_changes_sql, TD_EMPTY_TUPLE, &change);
    while (rc == SQLITE_ROW) {
        rc = check_name_is_free(db, change);
        if (rc == SQLITE_OK) rc = td_db_next(&model, change);
    }
    td_model_close(&model);
    return td_done(rc);
}

static int migrate(td_db *db, int64_t version) {
    int rc = check_names_are_free(db, version);
    if (rc == SQLITE_OK) rc = run_scripts(db, version, TD_CURRENT_FORMAT);
    if (rc == SQLITE_OK && version < 2) rc = td_derive_bandwidth(db, 0);
    if (rc == SQLITE_OK && version < 2) rc = td_rollup_rebuild(db);
    if (rc == SQLITE_OK) rc = td_overview_update(db);
    if (rc != SQLITE_ERROR) return rc;
    return td_fail(db->err, rc, "%s stays in format %lld, in which it can still be read: %s",
                   file_name(db, "main"), (long long)version, db->err->message);
}

int td_schema_update(td_db *db) {
    int64_t version;
    int rc = td_schema_version(db, &version);
    if (rc != SQLITE_OK || td_schema_is_current(version)) return rc;
    rc = version > 0 ? migrate(db, version) : run_scripts(db, 0, TD_CURRENT_FORMAT);
    if (rc != SQLITE_OK) return rc;
    return td_db_script(db, "PRAGMA main.application_id = %d; PRAGMA main.user_version = %d",
                        TD_APPLICATION_ID, TD_CURRENT_FORMAT);
}
