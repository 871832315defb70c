/* msprobe's monitor in event files. It writes each statistic of a tensor as a scalar of its own,
 * and these are put together again into the rows that its CSV files would have. */
#ifndef TD_MONITOR_EVENTS_H
#define TD_MONITOR_EVENTS_H
#include "loaders/formats/curves/curve.h"

/* What a tag says. */
typedef struct td_monitor_tag {
    td_text metric, name;
    int64_t rank; /* or TD_NO_INT */
    int64_t vpp_stage, micro_step;
    td_statistic statistic;
} td_monitor_tag;

/* False unless `tag` is a monitor's. The path of its file may be needed to tell. */
bool td_monitor_tag_parse(td_text tag, td_text path, td_monitor_tag *parsed);

/* The tensors of one step. It starts out zeroed. */
typedef struct td_monitor_step {
    int64_t step;
    td_map tensors;
    td_buffer key;
    td_renamer renamer;
} td_monitor_step;

/* Adds a statistic at the curve's step. A new step first emits the one before. */
int td_monitor_step_add(td_monitor_step *step, td_curve *curve, td_monitor_tag tag, double value);
int td_monitor_step_emit(td_monitor_step *step, td_curve *curve);
void td_monitor_step_free(td_monitor_step *step);

#endif
