/* The input is a folder of any formats, which is loaded. Bad bytes may cost their files, but no
 * constraint may fail, nothing that is stored may be malformed, and a second load changes nothing.
 */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

static const char *const invariants[] = {
    "SELECT 1 FROM pragma_foreign_key_check",
    "SELECT NOT json_valid(args) FROM events WHERE args NOTNULL",
    "SELECT NOT json_valid(shape) FROM tensors WHERE shape NOTNULL",
    "SELECT dur_ns < 0 FROM events",
    "SELECT 0, * FROM trends",
    "SELECT 0, * FROM curves",
    "SELECT 0, * FROM ops",
    "SELECT 0, * FROM events",
    "SELECT 0, * FROM load_warnings",
};

/* No row may begin with a true value, or hold text that is not UTF-8. */
static void check(sqlite3 *db, const char *sql) {
    sqlite3_stmt *row = NULL;
    int rc = sqlite3_prepare_v2(db, sql, -1, &row, NULL);
    while (row && (rc = sqlite3_step(row)) == SQLITE_ROW && !sqlite3_column_int(row, 0))
        for (int column = 1; column < sqlite3_column_count(row); column++)
            REQUIRE(fuzz_is_utf8(td_text_of((const char *)sqlite3_column_text(row, column))));
    if (rc != SQLITE_DONE) (void)fprintf(stderr, "%s: %s\n", sql, sqlite3_errmsg(db));
    REQUIRE(rc == SQLITE_DONE && sqlite3_finalize(row) == SQLITE_OK);
}

/* Any other failure would be one of the project's own SQL. */
static void check_failure(sqlite3 *db) {
    td_text cause = td_text_of(sqlite3_errmsg(db));
    bool names_input = td_text_has(cause, "/folder");
    if (!names_input) (void)fprintf(stderr, "%s\n", cause.data);
    REQUIRE(names_input);
}

void fuzz(td_text input) {
    sqlite3 *db = fuzz_empty_database();
    char *load =
        sqlite3_mprintf("SELECT json_extract(trend_load(%Q), '$.loaded') > 0", fuzz_folder(input));
    if (sqlite3_exec(db, load, NULL, NULL, NULL) == SQLITE_OK) {
        for (size_t i = 0; i < TD_COUNT(invariants); i++)
            check(db, invariants[i]);
        check(db, load);
    } else {
        check_failure(db);
    }
    sqlite3_free(load);
}
