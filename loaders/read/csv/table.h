/* A CSV file with a header. Columns are found by name, and every row has a cell for each.
 * It may have been through a spreadsheet, and gained a title, semicolons and decimal commas. */
#ifndef TD_TABLE_H
#define TD_TABLE_H
#include "loaders/base/arena.h"
#include "loaders/read/csv/csv.h"
#include "loaders/read/lenient/decimal_comma.h"
#include "loaders/read/lenient/header.h"

enum { TD_NO_COLUMN = -1 };

typedef struct td_table {
    td_csv csv;
    td_text *names;
    int width;
    int least_width;    /* if set, a row with so many cells is taken, though it lacks the rest */
    bool may_end_empty; /* if set, a last cell that is empty or missing is no sign of a cut */
    bool has_decimal_commas; /* any cell may have one */
    td_decimal_marks marks;
    td_arena arena; /* callers may allocate from it what lives as long as the table */
} td_table;

/* Reads the header: the first line that `is_header` takes, or else the first of all.
 * Call td_table_close whatever the result. */
int td_table_open(td_table *table, const char *path, td_header_test *is_header, td_meter *meter,
                  td_error *err);
/* Returns SQLITE_ROW, SQLITE_DONE or an error. Rows of empty cells are skipped. */
int td_table_next(td_table *table);
/* Whether the row is a spreadsheet's totals. `name_column` names what other rows are about. */
bool td_table_is_totals(const td_table *table, int name_column);
void td_table_close(td_table *table);

/* By td_header_name_is. TD_NO_COLUMN if there is none. */
int td_table_find(const td_table *table, const char *name);
/* As above, but a missing column is an error. */
int td_table_require(td_table *table, const char *name, int *column);

/* Takes off surrounding spaces, and the quotes that they hid from the reader, as in `1, "a"`. */
td_text td_table_trim(td_text cell);

/* Trimmed. TD_NO_TEXT for TD_NO_COLUMN. */
static inline td_text td_table_cell(const td_table *table, int column) {
    if (column == TD_NO_COLUMN || (size_t)column >= table->csv.count) return TD_NO_TEXT;
    td_text cell = table->csv.cells[column];
    bool is_tight = cell.size > 0 && cell.data[0] > ' ' && cell.data[cell.size - 1] > ' ';
    return is_tight ? cell : td_table_trim(cell);
}

/* For a cell that should be a number and is none: if it has a decimal comma, turns that into a
 * point and returns true. From then on this is done to all cells, as it is from the start where
 * commas do not separate them. */
bool td_table_mend_number(td_table *table, int column);

/* Fails because a cell is not `expected`, such as "a number": with TD_CUT if the file ends in
 * that cell, else with TD_DAMAGED. */
int td_table_reject(td_table *table, int column, const char *expected);

#endif
