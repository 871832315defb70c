/* Prints any text in aligned columns, under a header. Widths follow the locale's LC_CTYPE. A long
 * table is printed in batches, so its columns may widen further down. */
#ifndef TD_CLI_TEXT_TABLE_H
#define TD_CLI_TEXT_TABLE_H
#include "loaders/base/buffer.h"

/* It starts out zeroed. */
typedef struct td_text_table {
    size_t columns;
    size_t *widths;
    struct td_table_cell *cells; /* those that are not printed yet, row by row */
    size_t count, capacity;
    td_buffer text; /* of those cells */
    bool has_printed_header;
} td_text_table;

int td_text_table_open(td_text_table *table, int columns);
/* Adds the next cell; the first row is the header. A cell may have several lines. */
int td_text_table_add(td_text_table *table, td_text text, bool aligns_right);
/* Prints the rows that are left. */
void td_text_table_print(td_text_table *table);
void td_text_table_free(td_text_table *table);

#endif
