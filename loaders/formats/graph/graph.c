/* MindSpore's static-graph dump: <root>/rank_<R>/<net>/<graph id>/<step>/statistic.csv, or
 * tensor files in its place. */
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/cells.h"
#include "loaders/formats/graph/graph_rows.h"
#include "loaders/formats/graph/graph_tensors.h"
#include "loaders/read/json/json_write.h"

enum { RANK_LEVEL = 3 }; /* above the folder of a step */

enum {
    OP_NAME,
    IO,
    SLOT,
    REQUIRED,
    DATA_TYPE = REQUIRED,
    SHAPE,
    MAX,
    MIN,
    MEAN,
    NORM,
    NAN_COUNT,
    MD5,
    STORED,
    /* These have no field of their own, and so stay in `extra` like any unknown column. */
    TASK_ID = STORED,
    OP_TYPE,
    STREAM_ID,
    TIMESTAMP,
    DATA_SIZE,
    SHA1,
    COUNT,
    ZERO_COUNT,
    NEGATIVE_INF_COUNT,
    POSITIVE_INF_COUNT,
    COLUMNS
};

static const char *const column_names[COLUMNS] = {
    "Op Name",
    "IO",
    "Slot",
    "Data Type",
    "Shape",
    "Max Value",
    "Min Value",
    "Avg Value",
    "L2Norm Value",
    "NaN Count",
    "MD5",
    "Task ID",
    "Op Type",
    "Stream ID",
    "Timestamp",
    "Data Size",
    "SHA1",
    "Count",
    "Zero Count",
    "Negative Inf Count",
    "Positive Inf Count",
};

typedef struct graph {
    td_table table;
    int columns[COLUMNS];
    td_graph_rows rows;
    td_buffer shape, extra;
} graph;

static bool is_header(td_text head) {
    return td_header_has(head, "Op Name,IO,Slot");
}

static bool matches(const td_candidate *file) {
    return td_text_is(td_path_name(file->path, 0), "statistic.csv") || is_header(file->head);
}

static int locate(td_text path, const td_options *options, td_job *job) {
    td_text step_folder = job->is_folder ? path : td_path_folder(path);
    int64_t step = 0;
    td_parse_digits(td_path_name(step_folder, 0), &step);
    job->first_step = job->step = step;
    job->rank = options->as_rank;
    job->origin = path;
    td_text rank_folder = td_path_name(step_folder, RANK_LEVEL);
    if (td_numbered_name(rank_folder, "rank_", &job->rank))
        job->origin = td_text_between(path.data, td_text_end(rank_folder));
    job->shares_steps = true; /* a step may run several graphs */
    return SQLITE_OK;
}

static td_text cell(const graph *file, int column) {
    return td_table_cell(&file->table, file->columns[column]);
}

static td_text text_cell(const graph *file, int column) {
    return td_cell_is_blank(cell(file, column)) ? TD_NO_TEXT : cell(file, column);
}

static double count_cell(const graph *file, int column) {
    double count;
    return td_parse_double(cell(file, column), &count) ? count : NAN;
}

static int read_slot(graph *file, td_graph_slot *slot) {
    *slot = (td_graph_slot){.op = cell(file, OP_NAME),
                            .task_id = cell(file, TASK_ID),
                            .is_input = td_text_is_nocase(cell(file, IO), "input")};
    if (!slot->is_input && !td_text_is_nocase(cell(file, IO), "output"))
        return td_table_reject(&file->table, file->columns[IO], "input or output");
    return td_cell_int(&file->table, file->columns[SLOT], &slot->number);
}

static int read_values(graph *file, td_row *row) {
    static const td_statistic statistics[] = {TD_MAX, TD_MIN, TD_MEAN, TD_NORM, TD_NANS};
    for (size_t i = 0; i < TD_COUNT(statistics); i++) {
        int rc =
            td_cell_statistic(&file->table, file->columns[MAX + i], &row->values, statistics[i]);
        if (rc != SQLITE_OK) return rc;
    }
    double zeros = count_cell(file, ZERO_COUNT) / count_cell(file, COUNT);
    if (isfinite(zeros)) td_values_set(&row->values, TD_ZEROS, zeros);
    td_row_judge(row);
    row->has_inf |= count_cell(file, NEGATIVE_INF_COUNT) > 0;
    row->has_inf |= count_cell(file, POSITIVE_INF_COUNT) > 0;
    return SQLITE_OK;
}

static bool is_stored(const graph *file, int column) {
    for (int known = 0; known < STORED; known++)
        if (file->columns[known] == column) return true;
    return false;
}

static int read_description(graph *file, td_row *row) {
    row->form.dtype = text_cell(file, DATA_TYPE);
    row->checksum = text_cell(file, text_cell(file, MD5).data ? MD5 : SHA1);
    file->extra.size = 0;
    for (int column = 0; column < file->table.width; column++)
        if (!is_stored(file, column)) td_cell_copy(&file->table, column, &file->extra);
    row->extra = td_json_end_object(&file->extra);
    if (file->extra.failed) return SQLITE_NOMEM;
    return td_cell_shape(&file->table, file->columns[SHAPE], &file->shape, &row->form.shape);
}

static int read_row(void *context) {
    graph *file = context;
    td_row row = td_graph_row_make(&file->rows);
    td_graph_slot slot;
    int rc = read_slot(file, &slot);
    if (rc == SQLITE_OK) rc = read_values(file, &row);
    if (rc == SQLITE_OK) rc = read_description(file, &row);
    return rc == SQLITE_OK ? td_graph_rows_add(&file->rows, &slot, &row) : rc;
}

static int load(td_task *task) {
    if (task->job->is_folder) return td_graph_tensors_load(task);
    graph file = {.rows.task = task};
    int rc = td_table_open(&file.table, td_job_path(task->job), is_header, task->meter, task->err);
    for (int known = 0; rc == SQLITE_OK && known < COLUMNS; known++) {
        if (known < REQUIRED)
            rc = td_table_require(&file.table, column_names[known], &file.columns[known]);
        else
            file.columns[known] = td_table_find(&file.table, column_names[known]);
        if (file.columns[known] != TD_NO_COLUMN) /* `extra` gets MindSpore's spelling */
            file.table.names[file.columns[known]] = td_text_of(column_names[known]);
    }
    if (rc == SQLITE_OK) rc = td_cells_each_row(task, &file.table, read_row, &file);

    td_buffer_free(&file.shape);
    td_buffer_free(&file.extra);
    td_graph_rows_free(&file.rows);
    td_table_close(&file.table);
    return rc;
}

const td_format td_graph_format = {.name = "static-graph",
                                   .family = "dump",
                                   .matches = matches,
                                   .locate = locate,
                                   .load = load,
                                   .is_of_folder = td_graph_tensors_include};
