/* Just enough of SQL's syntax to find the names in a statement. */
#ifndef TD_SQL_TOKEN_H
#define TD_SQL_TOKEN_H

/* Each returns the end of what starts at `sql`. A word may be empty. */
const char *td_sql_skip_word(const char *sql);
/* A word, a quoted text or name, a comment, or else one character. `sql` must not be empty. */
const char *td_sql_skip_token(const char *sql);

#endif
