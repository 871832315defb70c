/* Prints the rows of any statement, in bounded memory. Numbers read back exactly, and a blob is
 * shown in hexadecimal. */
#ifndef TD_CLI_RESULT_SET_H
#define TD_CLI_RESULT_SET_H
#include "loaders/base/buffer.h"

#include <sqlite3.h>

typedef enum td_layout { TD_TABLE, TD_CSV, TD_JSON } td_layout;

/* Steps the statement to its end, or until standard output fails. One without columns prints
 * nothing. Returns a result code of SQLite. */
int td_print_result_set(sqlite3_stmt *statement, td_layout layout);

#endif
