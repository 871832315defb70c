#include "ext/compat/data2db/lenient_monitor.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/cells.h"
#include "loaders/formats/monitor/monitor_header.h"

const char *const td_data2db_metrics[TD_DATA2DB_METRICS] = {
    "actv",         "actv_grad",    "exp_avg",       "exp_avg_sq", "grad_unreduced",
    "grad_reduced", "param_origin", "param_updated", "other"};

typedef struct reader {
    td_task *task;
    td_table table;
    td_metric metric;
    int name, vpp_stage, step, micro_step;
    int statistics[TD_ANALYZER_STATISTICS];
    td_renamer renamer;
} reader;

/* <metric>_<digits>-<digits>.csv, and then anything without an underscore. */
int td_data2db_metric_of(const char *path) {
    td_text metric = td_path_name(td_text_of(path), 0);
    td_text rest = td_text_take_last(&metric, '_');
    if (!td_text_is_digits(td_text_take_first(&rest, '-')) ||
        !td_text_is_digits(td_text_take_first(&rest, '.')) || !td_text_starts_with(rest, "csv"))
        return TD_NO_DATA2DB_METRIC;
    for (int index = 0; index < TD_DATA2DB_METRICS; index++)
        if (td_text_is(metric, td_data2db_metrics[index])) return index;
    return TD_NO_DATA2DB_METRIC;
}

int td_lenient_monitor_statistics(const char *path, td_statistic_set *statistics, td_error *err) {
    td_table table;
    int rc = td_table_open(&table, path, td_monitor_is_header, NULL, err);
    for (td_statistic statistic = 0; statistic < TD_ANALYZER_STATISTICS; statistic++)
        if (td_table_find(&table, td_statistic_name(statistic)) != TD_NO_COLUMN)
            *statistics |= TD_BIT(statistic);
    td_table_close(&table);
    if (rc == TD_DAMAGED || rc == TD_UNREADABLE) td_error_name_file(err, path);
    return rc == TD_CUT ? SQLITE_OK : rc;
}

static bool read_int(const reader *file, int column, int64_t *value) {
    return column == TD_NO_COLUMN || td_parse_int(td_table_cell(&file->table, column), value);
}

static int read_line(void *context) {
    reader *file = context;
    td_row row = td_row_make(file->task->job->rank, 0, file->metric);
    if (file->name == TD_NO_COLUMN || file->vpp_stage == TD_NO_COLUMN ||
        !read_int(file, file->vpp_stage, &row.target.vpp_stage) ||
        !read_int(file, file->step, &row.step) ||
        !read_int(file, file->micro_step, &row.target.micro_step))
        return td_task_warn(file->task, TD_WARN_SKIPPED, file->table.csv.offset,
                            "line %lld is skipped, as data2db needs a name and a whole vpp_stage "
                            "and step",
                            (long long)file->table.csv.line);

    for (td_statistic statistic = 0; statistic < TD_ANALYZER_STATISTICS; statistic++) {
        double value;
        if (td_parse_double(td_table_cell(&file->table, file->statistics[statistic]), &value))
            td_values_set(&row.values, statistic, value);
    }
    row.target.name = file->table.csv.cells[file->name];
    if (row.target.name.size == 0) row.target.name = td_text_of("nan");
    int rc = td_mapping_apply(&file->task->options->mapping, &file->renamer, &row.target.name);
    return rc == SQLITE_OK ? td_task_add_row(file->task, &row) : rc;
}

static int load(td_task *task) {
    const char *path = td_job_path(task->job);
    int index = td_data2db_metric_of(path);
    if (index == TD_NO_DATA2DB_METRIC)
        return td_fail(task->err, TD_DAMAGED, "no metric of data2db's");
    const char *metric = td_data2db_metrics[index];
    reader file = {.task = task, .metric = {td_text_of(metric), TD_KIND_MONITOR}};
    int rc = td_table_open(&file.table, path, td_monitor_is_header, task->meter, task->err);
    file.name = td_table_find(&file.table, "name");
    file.vpp_stage = td_table_find(&file.table, "vpp_stage");
    file.step = td_table_find(&file.table, "step");
    file.micro_step = td_table_find(&file.table, "micro_step");
    for (td_statistic statistic = 0; statistic < TD_ANALYZER_STATISTICS; statistic++)
        file.statistics[statistic] = td_table_find(&file.table, td_statistic_name(statistic));
    if (rc == SQLITE_OK) rc = td_cells_each_row(task, &file.table, read_line, &file);
    td_renamer_free(&file.renamer);
    td_table_close(&file.table);
    return rc;
}

const td_format td_lenient_monitor_format = {.name = "monitor-v1", .load = load};
