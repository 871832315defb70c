#include "ext/compare/output/workbook.h"

#include "loaders/base/number.h"

#include <math.h>
#include <stdlib.h>
#include <xlsxwriter.h>

enum {
    SHEET_ROWS = 1000000, /* as in msprobe; Excel's limit is a little higher */
    CELL_BYTES = 32767,   /* Excel's limit, which it counts in characters */
    NUMBER_SIZE = 15,     /* an integer with more digits would lose some */
};

static int check(td_workbook *self, lxw_error error) {
    if (error == LXW_NO_ERROR) return SQLITE_OK;
    if (error == LXW_ERROR_MEMORY_MALLOC_FAILED) return SQLITE_NOMEM;
    return td_fail(self->err, SQLITE_IOERR, "%s: %s", self->path, lxw_strerror(error));
}

/* Moves the first cell of `line` to `cell`, without its quotes. */
static void take_cell(td_text *line, td_buffer *cell) {
    const char *at = line->data, *end = td_text_end(*line);
    bool is_quoted = false;
    cell->size = 0;
    for (; at < end && (is_quoted || (*at != ',' && *at != '\n')); at++) {
        bool is_second_quote = !is_quoted && at > line->data;
        if (*at != '"' || is_second_quote) td_buffer_add_char(cell, *at);
        if (*at == '"') is_quoted = !is_quoted;
    }
    *line = td_text_between(at < end ? at + 1 : end, end);
}

static bool is_number(td_text text, double *number) {
    if (text.size > NUMBER_SIZE && td_text_is_digits(text)) return false;
    return td_parse_double(text, number) && isfinite(*number);
}

/* A string in a workbook is never taken for a formula, so it needs no apostrophe. */
static int write_string(td_workbook *self, lxw_col_t column) {
    td_buffer *cell = &self->cell;
    if (cell->size > CELL_BYTES)
        cell->size = td_text_utf8_prefix((td_text){cell->data, CELL_BYTES});
    const char *text = td_buffer_string(cell);
    if (!text) return SQLITE_NOMEM;
    if (text[0] == '\'' && text[1] && strchr("=+-@\t\r", text[1])) text++;
    return check(self, worksheet_write_string(self->sheet, self->row, column, text, NULL));
}

static int write_cell(td_workbook *self, lxw_col_t column) {
    double number = 0;
    bool is_checksum = self->checksum_columns >> column & 1;
    if (is_checksum || !is_number(td_buffer_text(&self->cell), &number))
        return write_string(self, column);
    return check(self, worksheet_write_number(self->sheet, self->row, column, number, NULL));
}

static int write_row(td_workbook *self, td_text line) {
    int rc = SQLITE_OK;
    for (lxw_col_t column = 0; rc == SQLITE_OK && line.size > 0; column++) {
        take_cell(&line, &self->cell);
        if (self->row == 0 && td_text_ends_with(td_buffer_text(&self->cell), "MD5"))
            self->checksum_columns |= UINT64_C(1) << column;
        rc = self->cell.failed ? SQLITE_NOMEM : write_cell(self, column);
    }
    self->row++;
    return rc;
}

static int begin_sheet(td_workbook *self) {
    self->sheet = workbook_add_worksheet(self->book, NULL);
    if (!self->sheet) return check(self, LXW_ERROR_CREATING_TMPFILE);
    worksheet_freeze_panes(self->sheet, 1, 0);
    self->row = 0;
    return write_row(self, td_buffer_text(&self->header));
}

int td_workbook_open(td_workbook *self, const td_staged_file *file, td_text header, td_error *err) {
    lxw_workbook_options options = {.constant_memory = true, .tmpdir = getenv("TMPDIR")};
    *self = (td_workbook){.path = file->path, .err = err};
    td_buffer_add(&self->header, header);
    if (!self->header.failed) self->book = workbook_new_opt(file->temporary, &options);
    return self->book ? begin_sheet(self) : SQLITE_NOMEM;
}

int td_workbook_add(td_workbook *self, td_text line) {
    int rc = self->row > SHEET_ROWS ? begin_sheet(self) : SQLITE_OK;
    return rc == SQLITE_OK ? write_row(self, line) : rc;
}

int td_workbook_finish(td_workbook *self) {
    lxw_workbook *book = self->book;
    self->book = NULL;
    return check(self, workbook_close(book));
}

void td_workbook_free(td_workbook *self) {
    /* Only closing it releases the library's temporary files. What it writes is not wanted. */
    if (self->book) (void)workbook_close(self->book);
    td_buffer_free(&self->header);
    td_buffer_free(&self->cell);
    *self = (td_workbook){0};
}
