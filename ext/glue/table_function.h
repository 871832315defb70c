/* Table-valued functions. One virtual-table module serves them all. */
#ifndef TD_TABLE_FUNCTION_H
#define TD_TABLE_FUNCTION_H
#include "loaders/base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { TD_MOST_TABLE_ARGUMENTS = 4 };

typedef struct td_table_function {
    const char *name;
    /* A CREATE TABLE with the arguments last, as HIDDEN columns. It must be WITHOUT ROWID, with a
     * key that includes them: SQLite merges the rows of OR terms by that key. */
    const char *declaration;
    int columns, least_arguments, most_arguments;
    const char *needs; /* the arguments, for the message when some are missing */
    int safety;        /* SQLITE_VTAB_INNOCUOUS or SQLITE_VTAB_DIRECTONLY */
    bool is_quick;     /* a call costs less than keeping its rows for the next would */
    int usual_rows;    /* if they are many; SQLite then indexes what is joined with them */
    const void *data;  /* for `start` to use */

    /* The state starts out zeroed. `start` and `next` return SQLITE_ROW, SQLITE_DONE or an error;
     * `arguments` has NULL for those not given, and lives until `stop`, which follows each start.
     */
    size_t state_size;
    int (*start)(void *state, const struct td_table_function *function, sqlite3 *db,
                 sqlite3_value **arguments, td_error *err);
    int (*next)(void *state);
    void (*column)(void *state, sqlite3_context *context, int column);
    void (*stop)(void *state);
} td_table_function;

/* `function` must outlive the connection. */
int td_register_table_function(sqlite3 *db, const td_table_function *function, td_error *err);

#endif
