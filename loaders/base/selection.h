/* Any set of ranks and steps, such as those that loads have taken from a file and no removal has
 * taken back. Zeroed, it selects all. */
#ifndef TD_SELECTION_H
#define TD_SELECTION_H
#include "loaders/base/ranges.h"

/* Each of these ranks in each of these steps. */
typedef struct td_grid {
    td_ranges ranks, steps;
} td_grid;

typedef struct td_selection {
    td_grid bounds; /* it selects nothing outside them, */
    td_grid *grids; /* and, if there are any of these, nothing outside them either */
    size_t count, capacity;
} td_selection;

bool td_grid_contains(const td_grid *grid, int64_t rank, int64_t step);
void td_grid_free(td_grid *grid);

bool td_selection_contains(const td_selection *selection, int64_t rank, int64_t step);
bool td_selection_covers(const td_selection *outer, const td_selection *inner);
int td_selection_add(td_selection *selection, const td_selection *more);
/* The bounds stay. SQLITE_DONE if nothing is left, and the selection can then only be freed. */
int td_selection_remove(td_selection *selection, const td_grid *grid);

/* The grids are written like "0:0-9;1-3:", with the steps after the ranks, and nothing for all.
 * -1 stands for every negative number. TD_MISUSE, with no message, if `text` is no such list. */
int td_selection_parse_grids(td_selection *selection, td_text text);
void td_selection_write_grids(const td_selection *selection, td_buffer *out);
void td_selection_free(td_selection *selection);

#endif
