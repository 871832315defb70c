/* The rows of a query as CSV or JSON. `missing` is the text for NULL, or NULL to leave it that. */
#ifndef TD_ROWS_H
#define TD_ROWS_H
#include "loaders/base/db.h"

int td_write_csv_header(td_buffer *out, sqlite3_stmt *row);
int td_write_csv_row(td_buffer *out, sqlite3_stmt *row, const char *missing);
/* An object on a line of its own, as an element of an array. */
int td_write_json_row(td_buffer *out, sqlite3_stmt *row, bool is_first, const char *missing);

#endif
