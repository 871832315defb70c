#include "loaders/base/sql_token.h"

#include "loaders/base/text.h"

static bool is_of_word(char c) {
    bool is_ascii_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    return is_ascii_letter || td_is_digit(c) || c == '_' || (unsigned char)c >= 0x80;
}

const char *td_sql_skip_word(const char *sql) {
    while (is_of_word(*sql))
        sql++;
    return sql;
}

static const char *skip_past(const char *sql, const char *closing) {
    const char *found = strstr(sql, closing);
    return found ? found + strlen(closing) : sql + strlen(sql);
}

const char *td_sql_skip_token(const char *sql) {
    switch (*sql) {
    case '\'':
    case '"':
    case '`':
        return skip_past(sql + 1, (const char[]){*sql, '\0'});
    case '[':
        return skip_past(sql + 1, "]");
    case '-':
        return sql[1] == '-' ? skip_past(sql + 2, "\n") : sql + 1;
    case '/':
        return sql[1] == '*' ? skip_past(sql + 2, "*/") : sql + 1;
    default:
        return is_of_word(*sql) ? td_sql_skip_word(sql) : sql + 1;
    }
}
