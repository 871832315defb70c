#include "loaders/read/csv/table.h"

#include "loaders/read/lenient/totals.h"

enum { LONGEST_HEADER = 128 << 10 };

static int fail_cut(td_table *table) {
    return td_input_more(&table->csv.input, table->csv.err);
}

/* The cells up to the last that is not empty: some writers end each line with a spare comma. */
static int filled_width(const td_csv *csv) {
    size_t width = csv->count;
    while (width > 0 && td_text_trim(csv->cells[width - 1]).size == 0)
        width--;
    return (int)width;
}

td_text td_table_trim(td_text cell) {
    td_text trimmed = td_text_trim(cell);
    td_text inner = trimmed;
    bool is_quoted = trimmed.data != cell.data && td_text_cut_prefix(&inner, "\"") &&
                     td_text_cut_suffix(&inner, "\"") && !td_text_has(inner, "\"");
    return is_quoted ? inner : trimmed;
}

static int next_filled(td_csv *csv) {
    int rc;
    do {
        rc = td_csv_next(csv);
    } while (rc == SQLITE_ROW && filled_width(csv) == 0);
    return rc;
}

static void go_to_header(td_csv *csv, td_header_test *is_header) {
    td_text line = td_header_find(td_input_window(&csv->input), is_header);
    td_csv_skip_to(csv, line.data);
    csv->separator = td_header_separator(line);
}

int td_table_open(td_table *table, const char *path, td_header_test *is_header, td_meter *meter,
                  td_error *err) {
    *table = (td_table){0};
    td_csv *csv = &table->csv;
    int rc = td_csv_open(csv, path, meter, err);
    if (rc != SQLITE_OK) return rc;
    go_to_header(csv, is_header);
    table->has_decimal_commas = csv->separator != ',';
    rc = next_filled(csv);
    if (rc == SQLITE_DONE) return fail_cut(table);
    if (rc != SQLITE_ROW) return rc;

    if (td_input_offset(&csv->input, csv->input.at) - csv->offset > LONGEST_HEADER)
        return td_csv_reject(csv, "the header is longer than %d KB", LONGEST_HEADER >> 10);
    int width = filled_width(csv);
    table->names = td_arena_alloc(&table->arena, (size_t)width * sizeof *table->names);
    if (!table->names) return SQLITE_NOMEM;
    for (; table->width < width; table->width++) {
        td_text name = td_table_cell(table, table->width);
        if (!td_arena_keep(&table->arena, &name)) return SQLITE_NOMEM;
        if (name.size > 0 && td_table_find(table, name.data) != TD_NO_COLUMN)
            return td_csv_reject(csv, "two columns are called \"%.*s\"", TD_QUOTE(name));
        table->names[table->width] = name;
    }
    return SQLITE_OK;
}

static int next_row(td_table *table) {
    td_csv *csv = &table->csv;
    int rc = next_filled(csv);
    if (rc != SQLITE_ROW) return rc;
    if (csv->count == (size_t)table->width) {
        bool ends_at_comma = csv->lacks_line_end && filled_width(csv) < table->width;
        return ends_at_comma && !table->may_end_empty ? fail_cut(table) : rc;
    }
    bool is_short = csv->count < (size_t)table->width;
    bool is_enough = table->least_width > 0 && csv->count >= (size_t)table->least_width;
    if (is_short && csv->lacks_line_end && !(is_enough && table->may_end_empty))
        return fail_cut(table);
    if (is_short && is_enough) return SQLITE_ROW;
    if (!is_short && filled_width(csv) <= table->width) return SQLITE_ROW;
    return td_csv_reject(csv, "%zu cells, but the header has %d", csv->count, table->width);
}

static bool replace_decimal_comma(td_table *table, int column) {
    td_text cell = td_table_cell(table, column);
    if (cell.size == 0) return false;
    td_csv *csv = &table->csv;
    td_record_place place = {csv->line, csv->offset};
    const char *comma = td_decimal_find_comma(&table->marks, cell, place);
    if (comma) csv->input.data[comma - csv->input.data] = '.';
    return comma != NULL;
}

static void replace_decimal_commas(td_table *table, int except) {
    for (int column = 0; column < table->width; column++)
        if (column != except && td_decimal_suits_column(table->names[column]))
            replace_decimal_comma(table, column);
}

bool td_table_mend_number(td_table *table, int column) {
    if (!replace_decimal_comma(table, column)) return false;
    if (!table->has_decimal_commas) replace_decimal_commas(table, column);
    table->has_decimal_commas = true;
    return true;
}

int td_table_next(td_table *table) {
    int rc = next_row(table);
    if (rc == SQLITE_ROW && table->has_decimal_commas) replace_decimal_commas(table, TD_NO_COLUMN);
    if (rc != SQLITE_DONE && rc != TD_CUT) return rc;
    int verdict = td_decimal_check_marks(&table->marks, table->csv.separator, table->csv.err);
    return verdict == SQLITE_OK ? rc : verdict;
}

bool td_table_is_totals(const td_table *table, int name_column) {
    return td_is_totals_row(td_table_cell(table, name_column), table->csv.cells, table->csv.count);
}

void td_table_close(td_table *table) {
    td_csv_close(&table->csv);
    td_arena_free(&table->arena);
}

int td_table_find(const td_table *table, const char *name) {
    for (int column = 0; column < table->width; column++)
        if (td_header_name_is(table->names[column], td_text_of(name))) return column;
    return TD_NO_COLUMN;
}

int td_table_require(td_table *table, const char *name, int *column) {
    *column = td_table_find(table, name);
    if (*column != TD_NO_COLUMN) return SQLITE_OK;
    if (table->csv.lacks_line_end) return fail_cut(table);
    if (table->width == 1)
        return td_csv_reject(
            &table->csv,
            "expected column names with commas, semicolons or tabs between, not \"%.*s\"",
            TD_QUOTE(table->names[0]));
    return td_csv_reject(&table->csv, "the header has no column \"%s\"", name);
}

int td_table_reject(td_table *table, int column, const char *expected) {
    td_csv *csv = &table->csv;
    if (csv->lacks_line_end && (size_t)column == csv->count - 1) return fail_cut(table);
    return td_csv_reject(csv, "column \"%.*s\" holds \"%.*s\", which is not %s",
                         TD_QUOTE(table->names[column]), TD_QUOTE(csv->cells[column]), expected);
}
