/* Turns the tensors of a static graph, in the order of execution, into entries and rows. */
#ifndef TD_GRAPH_ROWS_H
#define TD_GRAPH_ROWS_H
#include "loaders/records/task.h"

/* Which input or output of which launch of an operator a tensor is. */
typedef struct td_graph_slot {
    td_text op, task_id;
    bool is_input;
    int64_t number;
} td_graph_slot;

/* The caller sets `task` and zeroes the rest. */
typedef struct td_graph_rows {
    td_task *task;
    int64_t launches, position;
    bool is_kept;     /* the current operator passes the filters */
    td_buffer launch; /* its name and task id */
    td_map slots;     /* those that it has had */
    td_buffer suffix, item, target, packed;
    td_renamer renamer;
} td_graph_rows;

/* A row of the task's rank and step that says nothing yet. */
td_row td_graph_row_make(const td_graph_rows *rows);
/* Gives `row` its names and its entry, and emits it. */
int td_graph_rows_add(td_graph_rows *rows, const td_graph_slot *slot, td_row *row);
void td_graph_rows_free(td_graph_rows *rows);

#endif
