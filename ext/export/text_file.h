/* Writes a text file under a temporary name, so that a failure leaves whatever was at its path. */
#ifndef TD_TEXT_FILE_H
#define TD_TEXT_FILE_H
#include "loaders/base/db.h"
#include "loaders/base/staged_file.h"

#include <stdio.h>

typedef struct td_text_file {
    td_buffer text; /* append to it, and call td_text_file_drain now and then */
    td_staged_file staged;
    FILE *stream;
    td_error *err;
} td_text_file;

/* Refuses to overwrite a database, or an input of `db`. Close it whatever the result. */
int td_text_file_open(td_text_file *file, td_db *db, const char *path);
int td_text_file_drain(td_text_file *file);
/* Puts the file in its place, and adds {"path", "rows"} to the JSON list in `files`. */
int td_text_file_commit(td_text_file *file, int64_t rows, td_buffer *files);
void td_text_file_close(td_text_file *file);

/* Appends a cell. A spreadsheet would run text that begins like a formula, so that gets an
 * apostrophe. */
void td_write_csv_text(td_buffer *out, td_text text);
/* Appends a column's value as JSON. */
int td_write_column(td_buffer *out, sqlite3_stmt *row, int column);
/* Adds {"path", "rows"} to the JSON list in `files`, and makes room to end the list. Call it before
 * the file is replaced, so that nothing can fail after. */
int td_list_file(td_buffer *files, const char *path, int64_t rows);

#endif
