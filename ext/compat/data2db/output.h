/* Writes a trend database in msprobe's form, with clamped values. It is built under a temporary
 * name, so a failure leaves whatever was at its path. */
#ifndef TD_MSPROBE_OUTPUT_H
#define TD_MSPROBE_OUTPUT_H
#include "loaders/base/staged_file.h"
#include "loaders/store/insert/keyed_row.h"
#include "loaders/store/insert/targets.h"

/* The two kinds order their columns differently. */
typedef enum td_output_kind { TD_DUMP_OUTPUT, TD_MONITOR_OUTPUT } td_output_kind;

typedef struct td_extent {
    int64_t max_rank, min_step, max_step;
} td_extent;

/* It must not move once it is open. */
typedef struct td_output {
    td_db db;
    td_targets targets;
    td_staged_file file;
    td_statistic columns[TD_ANALYZER_STATISTICS];
    int column_count;
    struct td_output_row *waiting;
    size_t waiting_count;
} td_output;

/* Call td_output_close whatever the result. */
int td_output_open(td_output *output, const char *path, td_output_kind kind,
                   td_statistic_set statistics, td_error *err);
/* Keeps the values within what msprobe stores. */
void td_output_clamp(td_values *values, bool only_infinities);
/* The first row with a key wins. The caller has clamped the values. */
int td_output_add(td_output *output, td_key key, const td_values *values);
/* The same by names, which get ids and data2db's tags. It clamps the values itself. */
int td_output_add_named(td_output *output, const td_row *row);
/* Writes the row of global_stats; td_overview_set_metric can then add to it. */
int td_output_set_extent(td_output *output, td_extent extent);
/* Puts the file in its place, and adds {"path", "rows"} to the JSON in `result`. */
int td_output_commit(td_output *output, td_buffer *result);
void td_output_close(td_output *output);

#endif
