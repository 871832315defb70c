#include "cli/result_set.h"

#include "cli/terminal.h"
#include "cli/text_table.h"
#include "ext/export/rows.h"
#include "ext/export/text_file.h"
#include "loaders/read/json/json_write.h"

#include <math.h>
#include <unistd.h>

typedef struct printer {
    sqlite3_stmt *statement;
    int columns;
    int64_t rows; /* that were printed so far */
    bool is_terminal;
    td_buffer cell, line;
    td_text_table table;
} printer;

static void add_hexadecimal(td_buffer *out, td_text bytes) {
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.size; i++) {
        td_buffer_add_char(out, digits[(unsigned char)bytes.data[i] >> 4]);
        td_buffer_add_char(out, digits[bytes.data[i] & 0xF]);
    }
}

static bool is_number(int type) {
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* Puts the text of a value into `self->cell`, with `infinity` for that. NULL has no text. */
static int read_cell(printer *self, int column, int type, const char *infinity) {
    sqlite3_stmt *row = self->statement;
    double real = type == SQLITE_FLOAT ? sqlite3_column_double(row, column) : 0;
    self->cell.size = 0;
    if (isinf(real)) {
        td_buffer_add_string(&self->cell, real < 0 ? "-" : "");
        td_buffer_add_string(&self->cell, infinity);
    } else if (is_number(type)) {
        if (td_write_column(&self->cell, row, column) != SQLITE_OK) return SQLITE_NOMEM;
    } else if (type == SQLITE_TEXT) {
        td_text text;
        if (td_column_text(row, column, &text) != SQLITE_OK) return SQLITE_NOMEM;
        td_buffer_add(&self->cell, text);
    } else if (type == SQLITE_BLOB) {
        const char *bytes = sqlite3_column_blob(row, column);
        size_t size = (size_t)sqlite3_column_bytes(row, column);
        if (!bytes && size > 0) return SQLITE_NOMEM;
        add_hexadecimal(&self->cell, (td_text){bytes, size});
    }
    return td_buffer_status(&self->cell);
}

/* A program gets the text as it is, and a terminal no control characters. */
static int print_line(printer *self) {
    if (self->line.failed) return SQLITE_NOMEM;
    if (self->is_terminal)
        td_print_lines(td_buffer_text(&self->line));
    else
        fwrite(self->line.data, 1, self->line.size, stdout);
    self->line.size = 0;
    return SQLITE_OK;
}

static int begin_table(printer *self) {
    int rc = td_text_table_open(&self->table, self->columns);
    for (int column = 0; rc == SQLITE_OK && column < self->columns; column++) {
        const char *name = sqlite3_column_name(self->statement, column);
        rc = name ? td_text_table_add(&self->table, td_text_of(name), false) : SQLITE_NOMEM;
    }
    return rc;
}

static int add_table_row(printer *self) {
    int rc = SQLITE_OK;
    for (int column = 0; rc == SQLITE_OK && column < self->columns; column++) {
        int type = sqlite3_column_type(self->statement, column);
        rc = read_cell(self, column, type, "Inf");
        td_text text = type == SQLITE_NULL ? td_text_of("NULL") : td_buffer_text(&self->cell);
        if (rc == SQLITE_OK) rc = td_text_table_add(&self->table, text, is_number(type));
    }
    return rc;
}

static int end_table(printer *self) {
    td_text_table_print(&self->table);
    return SQLITE_OK;
}

static int begin_csv(printer *self) {
    int rc = td_write_csv_header(&self->line, self->statement);
    return rc == SQLITE_OK ? print_line(self) : rc;
}

static int add_csv_row(printer *self) {
    for (int column = 0; column < self->columns; column++) {
        int type = sqlite3_column_type(self->statement, column);
        int rc = read_cell(self, column, type, "Inf");
        if (rc != SQLITE_OK) return rc;
        /* Readers pass over an empty line, so a row of one empty cell needs its quotes. */
        if (self->columns == 1 && self->cell.size == 0)
            td_buffer_add_string(&self->line, "\"\"");
        else if (is_number(type))
            td_buffer_add(&self->line, td_buffer_text(&self->cell));
        else
            td_write_csv_text(&self->line, td_buffer_text(&self->cell));
        td_buffer_add_char(&self->line, column + 1 < self->columns ? ',' : '\n');
    }
    return print_line(self);
}

static int begin_json(printer *self) {
    td_buffer_add_char(&self->line, '[');
    return print_line(self);
}

static int add_json_row(printer *self) {
    td_buffer_add_string(&self->line, self->rows > 0 ? ",{" : "{");
    for (int column = 0; column < self->columns; column++) {
        const char *name = sqlite3_column_name(self->statement, column);
        int type = sqlite3_column_type(self->statement, column);
        int rc = name ? read_cell(self, column, type, "9e999") : SQLITE_NOMEM;
        if (rc != SQLITE_OK) return rc;
        td_json_write_bytes(&self->line, td_text_of(name));
        td_buffer_add_char(&self->line, ':');
        if (type == SQLITE_NULL)
            td_buffer_add_string(&self->line, "null");
        else if (is_number(type))
            td_buffer_add(&self->line, td_buffer_text(&self->cell));
        else
            td_json_write_bytes(&self->line, td_buffer_text(&self->cell));
        td_buffer_add_char(&self->line, column + 1 < self->columns ? ',' : '}');
    }
    return print_line(self);
}

static int end_json(printer *self) {
    td_buffer_add_string(&self->line, "]\n");
    return print_line(self);
}

static const struct layout {
    int (*begin)(printer *);
    int (*add_row)(printer *);
    int (*end)(printer *); /* may be NULL */
} layouts[] = {
    [TD_TABLE] = {begin_table, add_table_row, end_table},
    [TD_CSV] = {begin_csv, add_csv_row, NULL},
    [TD_JSON] = {begin_json, add_json_row, end_json},
};

/* `step` is the result of the first step. */
static int print_rows(printer *self, const struct layout *layout, int step) {
    int rc = layout->begin(self);
    for (; rc == SQLITE_OK && step == SQLITE_ROW && !ferror(stdout); self->rows++) {
        rc = layout->add_row(self);
        if (rc == SQLITE_OK) step = sqlite3_step(self->statement);
    }
    if (rc != SQLITE_OK || ferror(stdout)) return rc;
    if (step != SQLITE_DONE) return step;
    return layout->end ? layout->end(self) : SQLITE_OK;
}

int td_print_result_set(sqlite3_stmt *statement, td_layout layout) {
    int step = sqlite3_step(statement);
    /* Some pragmas give rows that have no columns. */
    int columns = sqlite3_column_count(statement);
    while (columns == 0 && step == SQLITE_ROW)
        step = sqlite3_step(statement);
    if (step != SQLITE_ROW && step != SQLITE_DONE) return step;
    if (columns == 0) return SQLITE_OK;

    printer self = {
        .statement = statement, .columns = columns, .is_terminal = isatty(STDOUT_FILENO)};
    int rc = print_rows(&self, &layouts[layout], step);
    td_buffer_free(&self.cell);
    td_buffer_free(&self.line);
    td_text_table_free(&self.table);
    return rc;
}
