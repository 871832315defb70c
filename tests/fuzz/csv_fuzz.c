/* The input is a CSV file. Each record must be what a plain reading of RFC 4180 finds at its
 * offset, with nothing but line ends between two. As a table, it must give rows of UTF-8 or a
 * refusal. */
#include "loaders/read/csv/table.h"
#include "tests/fuzz/fuzz.h"

static bool take(td_text *rest, char c) {
    return td_text_cut_prefix(rest, (const char[]){c, '\0'});
}

static void skip_line_ends(td_text *rest) {
    while (take(rest, '\r') || take(rest, '\n')) {
    }
}

/* Takes the spelling of `cell` off `rest`. */
static void take_cell(td_text *rest, td_text cell, char separator) {
    bool is_quoted = take(rest, '"');
    for (const char *at = cell.data; at < td_text_end(cell); at++) {
        REQUIRE(*at != '\0' && take(rest, *at));
        REQUIRE(is_quoted || (*at != separator && *at != '\n' && *at != '\r'));
        REQUIRE(!is_quoted || *at != '"' || take(rest, '"'));
    }
    REQUIRE(!is_quoted || take(rest, '"'));
}

static void take_record(td_text *rest, const td_csv *csv) {
    for (size_t i = 0; i < csv->count; i++) {
        REQUIRE(i == 0 || take(rest, csv->separator));
        take_cell(rest, csv->cells[i], csv->separator);
    }
    REQUIRE(csv->lacks_line_end ? rest->size == 0 : take(rest, '\r') || take(rest, '\n'));
}

static void check_records(const char *path, td_text input, char separator) {
    td_csv csv;
    td_error err = {TD_NO_OFFSET, ""};
    td_text rest = input;
    td_text_cut_prefix(&rest, "\xEF\xBB\xBF");
    int rc = td_csv_open(&csv, path, NULL, &err);
    bool is_plain = !csv.input.bytes.unpacker && !csv.input.decoder;
    csv.separator = separator;
    while (is_plain && rc == SQLITE_OK && (rc = td_csv_next(&csv)) == SQLITE_ROW) {
        skip_line_ends(&rest);
        REQUIRE(rest.data == input.data + csv.offset);
        take_record(&rest, &csv);
        rc = SQLITE_OK;
    }
    skip_line_ends(&rest);
    REQUIRE(rc != SQLITE_DONE || rest.size == 0);
    if (rc != SQLITE_OK && rc != SQLITE_DONE) fuzz_require_refusal(rc, &err);
    td_csv_close(&csv);
}

static bool is_header(td_text head) {
    return td_header_has(head, "name,step");
}

static void check_row(td_table *table) {
    REQUIRE(table->csv.count >= (size_t)table->width);
    for (int column = 0; column < table->width; column++) {
        size_t size = td_table_cell(table, column).size;
        td_table_mend_number(table, column);
        REQUIRE(td_table_cell(table, column).size == size);
        REQUIRE(fuzz_is_utf8(td_table_cell(table, column)) && fuzz_is_utf8(table->names[column]));
    }
}

static void check_table(const char *path) {
    td_table table;
    td_error err = {TD_NO_OFFSET, ""};
    int rc = td_table_open(&table, path, is_header, NULL, &err);
    if (rc == SQLITE_OK)
        while ((rc = td_table_next(&table)) == SQLITE_ROW)
            check_row(&table);
    if (rc != SQLITE_DONE) fuzz_require_refusal(rc, &err);
    td_table_close(&table);
}

void fuzz(td_text input) {
    const char *path = fuzz_file("input.csv", input);
    check_records(path, input, ",;\t"[input.size % 3]);
    check_table(path);
}
