/* Monitor CSV files. v1 names the metric in the file's name, v2 in the column `scope`. */
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/cells.h"
#include "loaders/formats/monitor/monitor_header.h"
#include "loaders/formats/monitor/monitor_layout.h"
#include "loaders/formats/monitor/no_tensor.h"
#include "loaders/names/tags.h"
#include "loaders/read/json/json_write.h"

typedef struct monitor {
    td_task *task;
    td_table table;
    td_monitor_header header;
    bool is_v2;
    td_text metric; /* v1's */
    td_buffer name, extra;
    td_buffer shape_cell, shape; /* the latest, as written and as JSON */
    td_renamer renamer;
} monitor;

static const struct {
    const char *scope, *metric;
} v2_metrics[] = {
    {"forward", "actv"},
    {"backward", "actv_grad"},
    {"reduced", "grad_reduced"},
    {"unreduced", "grad_unreduced"},
    {"exp_avg", "exp_avg"},
    {"exp_avg_sq", "exp_avg_sq"},
    {"param_origin", "param_origin"},
    {"param_updated", "param_updated"},
    {"comm", "other"},
};

static td_text cell(const monitor *file, int column) {
    return td_table_cell(&file->table, column);
}

/* For a collective, v1 writes the name in the stage's column. The step is in its own column, and
 * every other cell is one column too far left. */
static bool is_collective(const monitor *file) {
    double number;
    td_text stage = cell(file, file->header.vpp_stage);
    return td_text_is(file->metric, "other") && stage.size > 0 && !td_parse_double(stage, &number);
}

static void realign_collective(monitor *file) {
    td_text *cells = file->table.csv.cells;
    td_text carried = td_text_of("0");
    for (int column = 0; column < file->table.width; column++) {
        if (column == file->header.step || column == file->header.micro_step) continue;
        td_text next = cells[column];
        cells[column] = carried;
        carried = next;
    }
}

static int read_v2_metric(monitor *file, td_row *row) {
    for (size_t i = 0; i < TD_COUNT(v2_metrics); i++) {
        if (!td_text_is(cell(file, file->header.scope), v2_metrics[i].scope)) continue;
        row->metric.name = td_text_of(v2_metrics[i].metric);
        return SQLITE_OK;
    }
    return td_table_reject(&file->table, file->header.scope, "a known scope");
}

static int read_place(monitor *file, td_row *row) {
    const td_monitor_header *header = &file->header;
    td_target *target = &row->target;
    int rc = file->is_v2 ? read_v2_metric(file, row) : SQLITE_OK;
    if (rc == SQLITE_OK) rc = td_cell_int(&file->table, header->step, &row->step);
    row->step += file->task->job->step_offset;

    if (rc == SQLITE_OK && cell(file, header->vpp_stage).size > 0)
        rc = td_cell_int(&file->table, header->vpp_stage, &target->vpp_stage);
    if (file->is_v2 && target->vpp_stage == -1) target->vpp_stage = 0;

    /* On a reduced gradient, v2 writes how many micro-batches there were. */
    bool is_count = file->is_v2 && td_text_is(row->metric.name, "grad_reduced");
    if (rc == SQLITE_OK && !is_count && cell(file, header->micro_step).size > 0)
        rc = td_cell_int(&file->table, header->micro_step, &target->micro_step);
    return rc;
}

static int read_shape(monitor *file, td_text *shape) {
    td_text written = cell(file, file->header.shape);
    if (file->shape_cell.size > 0 && td_text_equal(written, td_buffer_text(&file->shape_cell))) {
        *shape = td_buffer_text(&file->shape);
        return SQLITE_OK;
    }
    int rc = td_cell_shape(&file->table, file->header.shape, &file->shape, shape);
    file->shape_cell.size = 0;
    if (shape->data) td_buffer_add(&file->shape_cell, written);
    return rc == SQLITE_OK ? td_buffer_status(&file->shape_cell) : rc;
}

static int read_description(monitor *file, td_row *row) {
    const td_monitor_header *header = &file->header;
    td_text dtype = cell(file, header->dtype);
    if (!td_cell_is_blank(dtype) && !td_text_is_nocase(dtype, "nan")) row->form.dtype = dtype;

    file->extra.size = 0;
    for (int i = 0; i < header->unknown_count; i++)
        td_cell_copy(&file->table, header->unknown[i], &file->extra);
    row->extra = td_json_end_object(&file->extra);
    if (file->extra.failed) return SQLITE_NOMEM;
    return read_shape(file, &row->form.shape);
}

static int read_names(monitor *file, td_text suffix, td_row *row) {
    td_text name = cell(file, file->header.name);
    if (suffix.size > 0) {
        file->name.size = 0;
        td_buffer_add(&file->name, name);
        td_buffer_add_char(&file->name, '.');
        td_buffer_add(&file->name, suffix);
        if (file->name.failed) return SQLITE_NOMEM;
        name = td_buffer_text(&file->name);
    }
    row->item.name = name;
    row->target.name = name.size > 0 ? name : td_text_of("nan"); /* data2db's name for it */
    int rc = td_mapping_apply(&file->task->options->mapping, &file->renamer, &row->target.name);
    row->item.layer = td_layer_of(row->target.name);
    return rc;
}

static int read_tensor(monitor *file, const td_tensor_columns *tensor, td_row *row) {
    int rc = read_names(file, tensor->suffix, row);
    row->values.numbers = row->values.nans = 0;
    for (int i = 0; rc == SQLITE_OK && i < tensor->count; i++)
        rc = td_cell_statistic(&file->table, tensor->statistics[i].column, &row->values,
                               tensor->statistics[i].statistic);
    if (rc != SQLITE_OK) return rc;

    td_row_judge(row);
    row->has_nan =
        row->has_nan && !td_monitor_is_no_tensor(row, file->header.shape != TD_NO_COLUMN);
    if (td_options_select(file->task->options, row->item.name))
        return td_task_add_row(file->task, row);
    td_task_leave_out(file->task);
    return SQLITE_OK;
}

static int read_line(void *context) {
    monitor *file = context;
    if (td_table_is_totals(&file->table, file->header.name)) return SQLITE_OK;
    td_row row = td_row_make(file->task->job->rank, file->task->job->first_step,
                             (td_metric){file->metric, TD_KIND_MONITOR});
    if (is_collective(file)) realign_collective(file);
    int rc = read_place(file, &row);
    if (rc == SQLITE_OK) rc = read_description(file, &row);
    for (int i = 0; rc == SQLITE_OK && i < file->header.tensor_count; i++)
        rc = read_tensor(file, &file->header.tensors[i], &row);
    return rc;
}

/* `name` is NULL if the file's name is not a monitor's. */
static int read_metric(monitor *file, const td_monitor_name *name) {
    if (!name)
        return td_fail(file->task->err, TD_DAMAGED,
                       "its name does not tell the metric; call it like grad_reduced_0-9.csv");
    file->metric = name->metric;
    return SQLITE_OK;
}

/* Without the column, the rows are all of the first step in the file's name. */
static int check_step(monitor *file, const td_monitor_name *name) {
    bool names_one_step = name && name->first_step == name->last_step;
    if (file->header.step != TD_NO_COLUMN || names_one_step) return SQLITE_OK;
    return td_task_warn(file->task, TD_WARN_UNSURE_PLACE, TD_NO_OFFSET,
                        "it has no column step, so all its rows are taken for step %lld",
                        (long long)file->task->job->first_step);
}

static int load(td_task *task, bool is_v2) {
    monitor file = {.task = task, .is_v2 = is_v2};
    const char *path = td_job_path(task->job);
    td_monitor_name parsed;
    const td_monitor_name *name =
        td_monitor_name_parse(td_path_name(td_text_of(path), 0), &parsed) ? &parsed : NULL;
    int rc = td_table_open(&file.table, path, td_monitor_is_header, task->meter, task->err);
    if (rc == SQLITE_OK && !file.is_v2) rc = read_metric(&file, name);
    if (rc == SQLITE_OK) rc = td_monitor_header_read(&file.header, &file.table, file.is_v2);
    if (rc == SQLITE_OK) rc = check_step(&file, name);
    for (int i = 0; rc == SQLITE_OK && i < file.header.unknown_count; i++)
        rc = td_task_warn(task, TD_WARN_UNKNOWN_COLUMN, TD_NO_OFFSET,
                          "\"%.*s\" is no known statistic; it is kept in the column extra",
                          TD_QUOTE(file.table.names[file.header.unknown[i]]));
    if (rc == SQLITE_OK) rc = td_cells_each_row(task, &file.table, read_line, &file);

    td_buffer_free(&file.name);
    td_buffer_free(&file.shape_cell);
    td_buffer_free(&file.shape);
    td_buffer_free(&file.extra);
    td_renamer_free(&file.renamer);
    td_table_close(&file.table);
    return rc;
}

static int load_v1(td_task *task) {
    return load(task, false);
}

static int load_v2(td_task *task) {
    return load(task, true);
}

/* The folder of a process is called <time>-rank<N>-<id>. */
static bool is_place_name(td_text name) {
    return td_text_has(name, "-rank");
}

const td_format td_monitor_v1_format = {
    .name = "monitor-v1",
    .family = "monitor",
    .matches = td_monitor_v1_matches,
    .locate = td_monitor_locate,
    .load = load_v1,
    .is_place_name = is_place_name,
};

const td_format td_monitor_v2_format = {
    .name = "monitor-v2",
    .family = "monitor",
    .matches = td_monitor_v2_matches,
    .locate = td_monitor_locate,
    .load = load_v2,
};
