#include "cli/text_table.h"

#include "cli/terminal.h"

#include <stdlib.h>
#include <wchar.h>

enum { BATCH_ROWS = 1000, BATCH_BYTES = 1 << 20, GAP = 2 };

/* The part of the table's text that is still to be printed. */
typedef struct td_table_cell {
    size_t start, end;
    bool aligns_right;
} cell;

/* Moves `text` past a character, or else a byte. Returns its width, or -1 if it is not printable.
 */
static int take_character(td_text *text) {
    mbstate_t state = {0};
    wchar_t character = 0;
    size_t size = mbrtowc(&character, text->data, text->size, &state);
    bool is_valid = size > 0 && size <= text->size;
    *text = td_text_between(text->data + (is_valid ? size : 1), td_text_end(*text));
    return is_valid ? wcwidth(character) : -1;
}

static size_t width_of(td_text line) {
    size_t width = 0;
    while (line.size > 0) {
        int character = take_character(&line);
        width += character < 0 ? 1 : (size_t)character;
    }
    return width;
}

static void repeat(char character, size_t count) {
    while (count-- > 0)
        putchar(character);
}

static td_text take_line(const td_text_table *table, cell *from) {
    td_text rest = {td_buffer_text(&table->text).data + from->start, from->end - from->start};
    td_text line = td_text_take_first(&rest, '\n');
    from->start = from->end - rest.size;
    return line;
}

/* Prints the next line of each cell, with no spaces at the end. Returns whether any has more. */
static bool print_line(const td_text_table *table, cell *row) {
    bool has_more = false;
    size_t spaces = 0;
    for (size_t column = 0; column < table->columns; column++) {
        td_text line = take_line(table, &row[column]);
        size_t padding = table->widths[column] - width_of(line);
        if (row[column].aligns_right) spaces += padding;
        if (line.size > 0) {
            repeat(' ', spaces);
            td_print_lines(line);
            spaces = 0;
        }
        spaces += GAP + (row[column].aligns_right ? 0 : padding);
        has_more |= row[column].start < row[column].end;
    }
    putchar('\n');
    return has_more;
}

static void print_rule(const td_text_table *table) {
    for (size_t column = 0; column < table->columns; column++) {
        if (column > 0) repeat(' ', GAP);
        repeat('-', table->widths[column]);
    }
    putchar('\n');
}

void td_text_table_print(td_text_table *table) {
    for (size_t first = 0; first < table->count; first += table->columns) {
        for (bool has_more = true; has_more;)
            has_more = print_line(table, &table->cells[first]);
        if (!table->has_printed_header) print_rule(table);
        table->has_printed_header = true;
    }
    table->count = 0;
    table->text.size = 0;
}

int td_text_table_open(td_text_table *table, int columns) {
    table->columns = (size_t)columns;
    table->widths = calloc(table->columns, sizeof *table->widths);
    return table->widths ? SQLITE_OK : SQLITE_NOMEM;
}

int td_text_table_add(td_text_table *table, td_text text, bool aligns_right) {
    size_t start = table->text.size;
    td_buffer_add(&table->text, text);
    if (table->text.failed || !TD_RESERVE(table->cells, table->capacity, table->count + 1))
        return SQLITE_NOMEM;

    size_t *widest = &table->widths[table->count % table->columns];
    while (text.data) {
        size_t width = width_of(td_text_take_first(&text, '\n'));
        if (width > *widest) *widest = width;
    }
    table->cells[table->count++] = (cell){start, table->text.size, aligns_right};
    bool is_full = table->count / table->columns >= BATCH_ROWS || table->text.size >= BATCH_BYTES;
    if (is_full && table->count % table->columns == 0) td_text_table_print(table);
    return SQLITE_OK;
}

void td_text_table_free(td_text_table *table) {
    free(table->widths);
    free(table->cells);
    td_buffer_free(&table->text);
}
