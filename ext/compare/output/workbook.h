/* Writes the lines of a CSV as the rows of an Excel workbook, in constant memory. */
#ifndef TD_WORKBOOK_H
#define TD_WORKBOOK_H
#include "loaders/base/buffer.h"
#include "loaders/base/staged_file.h"

/* It starts out zeroed. */
typedef struct td_workbook {
    struct lxw_workbook *book;
    struct lxw_worksheet *sheet;
    uint32_t row;              /* the next of `sheet` */
    uint64_t checksum_columns; /* a bit for each; their cells are text even if all digits */
    td_buffer header, cell;
    const char *path;
    td_error *err;
} td_workbook;

/* Each sheet will begin with `header`, which has at most 64 cells. Call td_workbook_free whatever
 * the result. */
int td_workbook_open(td_workbook *self, const td_staged_file *file, td_text header, td_error *err);
/* The cells of `line` are as td_write_csv_text writes them, and a line feed follows the last. */
int td_workbook_add(td_workbook *self, td_text line);
/* Writes the temporary file. */
int td_workbook_finish(td_workbook *self);
void td_workbook_free(td_workbook *self); /* leaves it zeroed */

#endif
