#include "tests/fuzz/curves.h"

#include <stdio.h>

/* None may give a row. */
static const char *const violations[] = {
    "SELECT 1 FROM pragma_foreign_key_check",
    "SELECT 1 FROM curves WHERE attempt ISNULL OR is_nan <> (value ISNULL)",
    "SELECT 1 WHERE (SELECT count(*) FROM curves) <> (SELECT count(*) FROM curve_points)",
    ("SELECT 1 WHERE (SELECT count(*) FROM curve_points WHERE is_latest AND samples ISNULL)"
     " <> (SELECT count(*) FROM trends WHERE metric = 'curve')"),
    "SELECT 1 WHERE (SELECT total(rows) FROM sources) <> (SELECT count(*) FROM trend_data)",
};

static void require_no_row(sqlite3 *db, const char *sql) {
    sqlite3_stmt *row = NULL;
    REQUIRE(sqlite3_prepare_v2(db, sql, -1, &row, NULL) == SQLITE_OK);
    int rc = sqlite3_step(row);
    if (rc != SQLITE_DONE) (void)fprintf(stderr, "%s\n", sql);
    REQUIRE(rc == SQLITE_DONE && sqlite3_finalize(row) == SQLITE_OK);
}

static int require_utf8(void *context, int count, char **cells, char **names) {
    (void)context, (void)count, (void)names;
    REQUIRE(fuzz_is_utf8(td_text_of(cells[0])));
    return 0;
}

static void load(sqlite3 *db, const char *path, const char *format, bool follows) {
    char *sql = sqlite3_mprintf("SELECT trend_load(%Q, json_object('format', %Q, 'allow_empty', "
                                "json('true'), 'follow', json(%Q)))",
                                path, format, follows ? "true" : "false");
    int rc = sqlite3_exec(db, sql, NULL, NULL, NULL);
    bool blames_file = rc != SQLITE_OK && strstr(sqlite3_errmsg(db), path);
    if (rc != SQLITE_OK && !blames_file) (void)fprintf(stderr, "%s\n", sqlite3_errmsg(db));
    REQUIRE(rc == SQLITE_OK || blames_file);
    sqlite3_free(sql);
}

/* A file of an odd size is followed: its first half is loaded, and then the rest. */
void fuzz_curves(const char *name, const char *format, td_text contents) {
    sqlite3 *db = fuzz_empty_database();
    bool follows = contents.size % 2;
    if (follows)
        load(db, fuzz_file(name, (td_text){contents.data, contents.size / 2}), format, true);
    load(db, fuzz_file(name, contents), format, follows);
    for (size_t i = 0; i < TD_COUNT(violations); i++)
        require_no_row(db, violations[i]);
    const char *names = "SELECT name FROM curve_series UNION SELECT target FROM trends";
    REQUIRE(sqlite3_exec(db, names, require_utf8, NULL, NULL) == SQLITE_OK);
}
