/* The kinds of cell that the CSV formats have in common. */
#ifndef TD_CELLS_H
#define TD_CELLS_H
#include "loaders/read/csv/table.h"
#include "loaders/records/task.h"

/* Calls `visit` for each row of `table`, and warns if the last one may have been cut short. */
int td_cells_each_row(td_task *task, td_table *table, int (*visit)(void *), void *context);

/* Whether a cell says "no value". */
bool td_cell_is_blank(td_text cell);
/* Leaves `*value` as it is if there is no such column. */
int td_cell_int(td_table *table, int column, int64_t *value);
/* A blank cell, or no such column, leaves the statistic unset. */
int td_cell_statistic(td_table *table, int column, td_values *values, td_statistic statistic);
/* Turns "[2, 7]", "(2,4)" or "torch.Size([5])" into JSON in `room`. TD_NO_TEXT for a blank. */
int td_cell_shape(td_table *table, int column, td_buffer *room, td_text *shape);
/* Adds the cell, unless it is blank, to a JSON object under the name of its column. */
void td_cell_copy(const td_table *table, int column, td_buffer *object);

#endif
