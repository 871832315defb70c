/* The row of totals that a user of a spreadsheet adds below a table. */
#ifndef TD_TOTALS_ROW_H
#define TD_TOTALS_ROW_H
#include "loaders/base/text.h"

/* `name` is the trimmed cell that names what a row is about. A row of totals has a label such as
 * "Total" there, or nothing there and the label in another of its `cells`. */
bool td_is_totals_row(td_text name, const td_text *cells, size_t count);

#endif
