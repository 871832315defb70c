/* The rows of one call of a table-valued function, kept in a private temporary database. On the
 * inner side of a join SQLite asks for them again and again, often by the values of some columns.
 */
#ifndef TD_KEPT_ROWS_H
#define TD_KEPT_ROWS_H
#include "loaders/base/db.h"

/* Bit n stands for column n, so only the first can be keys. */
typedef int td_key_columns;
enum { TD_MOST_KEY_COLUMNS = 31 };

/* A call that has been started. Its members are those of td_table_function. */
typedef struct td_running_call {
    int started; /* SQLITE_ROW or SQLITE_DONE */
    void *state;
    int columns;
    int (*next)(void *state);
    void (*column)(void *state, sqlite3_context *context, int column);
} td_running_call;

/* It starts out zeroed. */
typedef struct td_kept_rows {
    td_db db;
    sqlite3_stmt *search;
} td_kept_rows;

/* Takes all the rows of the call. */
int td_kept_rows_fill(td_kept_rows *kept, td_running_call *call, td_key_columns keys,
                      td_error *err);
/* Goes through the rows that may have `values` as their keys, in their order; SQLite checks each.
 * Both return SQLITE_ROW, with the columns in `search`, SQLITE_DONE or an error. */
int td_kept_rows_find(td_kept_rows *kept, sqlite3_value **values, td_error *err);
int td_kept_rows_next(td_kept_rows *kept);
void td_kept_rows_free(td_kept_rows *kept); /* leaves it zeroed */

#endif
