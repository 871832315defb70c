/* The names of monitor folders and files:
 *     v1  <root>/Dec25_15-45-25-rank1-b42e70c9/grad_reduced_10-19.csv
 *     v2  <root>/rank_1/weight_grad_step10-19.csv */
#ifndef TD_MONITOR_LAYOUT_H
#define TD_MONITOR_LAYOUT_H
#include "loaders/formats/format.h"

typedef struct td_monitor_name {
    td_text metric; /* in v2, the monitor */
    int64_t first_step, last_step;
    bool is_v2, is_part;
} td_monitor_name;

/* Reads a file's name, which may end in ".gz". False if it is not a monitor's. */
bool td_monitor_name_parse(td_text file_name, td_monitor_name *name);

/* Reads the name of a v1 folder. `*started` is TD_NO_INT if it does not begin with a time. */
bool td_monitor_folder_parse(td_text folder_name, int64_t *rank, int64_t *started);

bool td_monitor_v1_matches(const td_candidate *file);
bool td_monitor_v2_matches(const td_candidate *file);
int td_monitor_locate(td_text path, const td_options *options, td_job *job);

#endif
