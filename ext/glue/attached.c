#include "ext/glue/attached.h"

#include "loaders/base/identity.h"

int td_attached_require(td_db *db, const char *schema) {
    if (!schema || !sqlite3_db_filename(db->handle, schema))
        return td_fail(db->err, TD_MISUSE,
                       "no database is attached as \"%.200s\"; see PRAGMA database_list",
                       schema ? schema : "");
    int64_t application = 0;
    char *sql = sqlite3_mprintf("PRAGMA \"%w\".application_id", schema);
    int rc = sql ? td_db_select_int(db, sql, TD_EMPTY_TUPLE, &application) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (rc != SQLITE_OK || application == TD_APPLICATION_ID) return rc;
    return td_fail(db->err, TD_MISUSE, "\"%.200s\" is not a trenddb database", schema);
}

int td_attached_query(td_db *db, const char *sql, const char *const *schemas, td_tuple arguments,
                      sqlite3_stmt **row) {
    sqlite3_str *builder = sqlite3_str_new(db->handle);
    for (td_text rest = td_text_of(sql); rest.data;) {
        td_text plain = td_text_take_first(&rest, '{');
        sqlite3_str_append(builder, plain.data, (int)plain.size);
        if (!rest.data) break;
        td_text number = td_text_take_first(&rest, '}');
        sqlite3_str_appendf(builder, "\"%w\"", schemas[number.data[0] - '1']);
    }
    char *query = sqlite3_str_finish(builder);
    int rc = query ? td_db_query(db, query, arguments, row) : SQLITE_NOMEM;
    sqlite3_free(query);
    return rc;
}
