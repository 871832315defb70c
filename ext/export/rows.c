#include "ext/export/rows.h"

#include "ext/export/text_file.h"
#include "loaders/read/json/json_write.h"

int td_write_csv_header(td_buffer *out, sqlite3_stmt *row) {
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        const char *name = sqlite3_column_name(row, column);
        if (!name) return SQLITE_NOMEM;
        td_write_csv_text(out, td_text_of(name));
        td_buffer_add_char(out, column + 1 < sqlite3_column_count(row) ? ',' : '\n');
    }
    return SQLITE_OK;
}

int td_write_csv_row(td_buffer *out, sqlite3_stmt *row, const char *missing) {
    int rc = SQLITE_OK;
    for (int column = 0; rc == SQLITE_OK && column < sqlite3_column_count(row); column++) {
        int type = sqlite3_column_type(row, column);
        td_text text;
        if (column > 0) td_buffer_add_char(out, ',');
        if (type == SQLITE_NULL)
            td_buffer_add(out, td_text_of(missing));
        else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
            rc = td_write_column(out, row, column);
        else if ((rc = td_column_text(row, column, &text)) == SQLITE_OK)
            td_write_csv_text(out, text);
    }
    td_buffer_add_char(out, '\n');
    return rc;
}

int td_write_json_row(td_buffer *out, sqlite3_stmt *row, bool is_first, const char *missing) {
    int rc = SQLITE_OK;
    td_buffer_add_string(out, is_first ? "\n{" : ",\n{");
    for (int column = 0; rc == SQLITE_OK && column < sqlite3_column_count(row); column++) {
        const char *name = sqlite3_column_name(row, column);
        if (!name) return SQLITE_NOMEM;
        td_json_write_key(out, td_text_of(name));
        if (missing && sqlite3_column_type(row, column) == SQLITE_NULL)
            td_json_write_string(out, td_text_of(missing));
        else
            rc = td_write_column(out, row, column);
    }
    td_buffer_add_char(out, '}');
    return rc;
}
