/* The SQL functions that the queries of sql/msprof/ call. Only a collection's own connection has
 * them. */
#include "ext/functions.h"
#include "ext/msprof/msprof.h"
#include "loaders/base/number.h"
#include "sql/msprof/database.sql.h"

static void stamp(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    if (sqlite3_value_type(argv[0]) == SQLITE_NULL) return;
    long long ns = sqlite3_value_int64(argv[0]);
    unsigned long long size = ns < 0 ? 0 - (unsigned long long)ns : (unsigned long long)ns;
    char text[sizeof "-9223372036854775.808"];
    sqlite3_snprintf(sizeof text, text, "%s%llu.%03llu", ns < 0 ? "-" : "", size / 1000,
                     size % 1000);
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

/* NULL for what is no number, such as N/A. */
static void nanoseconds(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text text;
    int64_t ns;
    if (td_argument_text(argv[0], &text) != SQLITE_OK)
        sqlite3_result_error_nomem(context);
    else if (text.data && td_parse_scaled(td_text_trim(text), 3, &ns))
        sqlite3_result_int64(context, ns);
}

static void string_id(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_db *db = sqlite3_user_data(context);
    td_text text;
    int64_t id = 0;
    int rc = td_argument_text(argv[0], &text);
    td_tuple string = TD_TUPLE(text.data ? td_txt(text) : td_str("N/A"));
    if (rc == SQLITE_OK) rc = td_db_select_int(db, find_string_sql, string, &id);
    if (rc == SQLITE_OK && id == TD_NO_INT) {
        rc = td_db_execute(db, add_string_sql, string);
        id = sqlite3_last_insert_rowid(db->handle);
    }
    if (rc == SQLITE_OK)
        sqlite3_result_int64(context, id);
    else
        sqlite3_result_error_code(context, rc);
}

int td_msprof_add_functions(td_db *db) {
    static const td_scalar pure[] = {{"stamp", 1, 1, TD_PURE, stamp},
                                     {"nanoseconds", 1, 1, TD_PURE, nanoseconds}};
    int rc = td_register_scalars(db->handle, pure, TD_COUNT(pure), db->err);
    if (rc != SQLITE_OK) return rc;
    return td_db_check(db,
                       sqlite3_create_function(db->handle, "string_id", 1, SQLITE_UTF8 | TD_DIRECT,
                                               db, string_id, NULL, NULL));
}
