#include "ext/glue/qualifier.h"

#include "loaders/base/sql_token.h"
#include "loaders/base/text.h"

#define SPACES " \t\n\f\r"

enum { LONGEST_SCHEMA = 256 };

static bool is_blank(td_text token) {
    return strchr(SPACES, token.data[0]) || td_text_starts_with(token, "--") ||
           td_text_starts_with(token, "/*");
}

static td_text unquoted(td_text token) {
    bool is_quoted = token.size >= 2 && strchr("\"'`[", token.data[0]);
    return is_quoted ? (td_text){token.data + 1, token.size - 2} : token;
}

/* Without arguments in `rest`, the name before the dot may be a table's, before its column. */
static bool is_other_schema(sqlite3 *db, td_text name, const char *rest) {
    char schema[LONGEST_SCHEMA];
    sqlite3_snprintf(sizeof schema, schema, "%.*s", (int)name.size, name.data);
    bool has_arguments = rest[strspn(rest, SPACES)] == '(';
    /* temp holds no run, so it cannot be mistaken for one. */
    if (td_text_is_nocase(name, "main") || td_text_is_nocase(name, "temp")) return false;
    return has_arguments || sqlite3_db_filename(db, schema);
}

static int check_statement(sqlite3 *db, const char *sql, const char *function, td_error *err) {
    td_text before_last = td_text_of("");
    td_text last = before_last;
    while (*sql) {
        td_text token = td_text_between(sql, td_sql_skip_token(sql));
        sql = td_text_end(token);
        if (is_blank(token)) continue;
        td_text schema = unquoted(before_last);
        if (td_text_is(last, ".") && td_text_is_nocase(unquoted(token), function) &&
            is_other_schema(db, schema, sql))
            return td_fail(err, TD_MISUSE,
                           "SQLite ignores the \"%.*s.\" before it; "
                           "write %s('{\"schema\": \"%.*s\"}')",
                           TD_QUOTE(schema), function, TD_QUOTE(schema));
        before_last = last;
        last = token;
    }
    return SQLITE_OK;
}

int td_refuse_qualifier(sqlite3 *db, const char *function, td_error *err) {
    int rc = SQLITE_OK;
    for (sqlite3_stmt *statement = sqlite3_next_stmt(db, NULL); rc == SQLITE_OK && statement;
         statement = sqlite3_next_stmt(db, statement)) {
        const char *sql = sqlite3_stmt_busy(statement) ? sqlite3_sql(statement) : NULL;
        if (sql) rc = check_statement(db, sql, function, err);
    }
    return rc;
}
