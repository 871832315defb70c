/* What the columns of a monitor file hold. Users choose the statistics and their order. */
#ifndef TD_MONITOR_HEADER_H
#define TD_MONITOR_HEADER_H
#include "loaders/read/csv/table.h"
#include "loaders/records/task.h"

/* A line describes one tensor, or in early activation files several: `input.norm,output.norm`. */
enum { TD_MOST_TENSORS_IN_LINE = 8 };

typedef struct td_tensor_columns {
    td_text suffix; /* "input" for such columns, else empty */
    int count;
    struct {
        int column;
        td_statistic statistic;
    } statistics[TD_STATISTICS];
} td_tensor_columns;

typedef struct td_monitor_header {
    int vpp_stage, name, step, micro_step, scope, shape, dtype; /* each may be TD_NO_COLUMN */
    td_tensor_columns tensors[TD_MOST_TENSORS_IN_LINE];
    int tensor_count;
    int *unknown; /* the other columns */
    int unknown_count;
} td_monitor_header;

/* The header lives as long as the table. */
int td_monitor_header_read(td_monitor_header *header, td_table *table, bool is_v2);

td_header_test td_monitor_is_header;

#endif
