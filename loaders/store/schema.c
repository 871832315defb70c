#include "loaders/store/schema.h"

#include "loaders/base/identity.h"
#include "schema/001/1_trends.sql.h"
#include "schema/001/2_profile.sql.h"
#include "schema/001/3_checks.sql.h"
#include "schema/001/4_diagnosis.sql.h"
#include "schema/001/5_comparison.sql.h"

enum { CURRENT_FORMAT = 1 };

/* The scripts of a format take a file from the format before it to that one, and may only add. */
static const struct {
    int format;
    const char *sql;
} scripts[] = {
    {1, format_1_sql},           {1, format_1_profile_sql},    {1, format_1_checks_sql},
    {1, format_1_diagnosis_sql}, {1, format_1_comparison_sql},
};

static const char *file_name(td_db *db) {
    const char *path = sqlite3_db_filename(db->handle, "main");
    return path && *path ? path : "this database";
}

static int fail_foreign(td_db *db) {
    int64_t is_msprobe;
    int rc = td_db_select_int(db, "SELECT 1 FROM main.sqlite_schema WHERE name = 'trend_data'",
                              TD_EMPTY_TUPLE, &is_msprobe);
    if (rc != SQLITE_OK) return rc;
    return td_fail(db->err, SQLITE_ERROR, "%s is not a trenddb database: %s", file_name(db),
                   is_msprobe == 1 ? "it is in msprobe's form; load it into a new file"
                                   : "it holds something else; use a new or empty file");
}

/* The first query stays open, so that no other load can create the schema between the three. */
static int read_marks(td_db *db, int64_t *objects, int64_t *application, int64_t *version) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, "SELECT count(*) FROM main.sqlite_schema", TD_EMPTY_TUPLE, &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    *objects = td_column_int(row, 0);
    rc = td_db_select_int(db, "PRAGMA main.application_id", TD_EMPTY_TUPLE, application);
    if (rc == SQLITE_OK)
        rc = td_db_select_int(db, "PRAGMA main.user_version", TD_EMPTY_TUPLE, version);
    td_db_stop(row);
    return rc;
}

int td_schema_version(td_db *db, int64_t *version) {
    int64_t objects = 0;
    int64_t application = 0;
    *version = 0;
    int rc = read_marks(db, &objects, &application, version);
    if (rc == SQLITE_NOTADB)
        return td_fail(db->err, rc, "%s is not a database at all", file_name(db));
    if (rc != SQLITE_OK || (application == 0 && *version == 0 && objects == 0)) return rc;

    if (application != TD_APPLICATION_ID || *version < 1) return fail_foreign(db);
    if (*version <= CURRENT_FORMAT) return SQLITE_OK;
    return td_fail(db->err, SQLITE_ERROR,
                   "%s has format %lld, newer than this trenddb's %d; use a newer trenddb",
                   file_name(db), (long long)*version, CURRENT_FORMAT);
}

int td_schema_require(td_db *db) {
    int64_t version;
    int rc = td_schema_version(db, &version);
    if (rc != SQLITE_OK || version > 0) return rc;
    return td_fail(db->err, SQLITE_ERROR, "%s is empty: nothing has been loaded into it",
                   file_name(db));
}

int td_schema_update(td_db *db) {
    int64_t version;
    int rc = td_schema_version(db, &version);
    if (rc != SQLITE_OK || version == CURRENT_FORMAT) return rc;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(scripts); i++)
        if (scripts[i].format > version) rc = td_db_script(db, "%s", scripts[i].sql);
    if (rc != SQLITE_OK) return rc;
    return td_db_script(db, "PRAGMA main.application_id = %d; PRAGMA main.user_version = %d",
                        TD_APPLICATION_ID, CURRENT_FORMAT);
}
