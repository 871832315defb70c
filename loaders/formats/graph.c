/* MindSpore's static-graph dump: <root>/rank_<R>/<net>/<graph id>/<step>/statistic.csv. */
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/cells.h"
#include "loaders/formats/format.h"
#include "loaders/names/tags.h"
#include "loaders/read/json_write.h"

enum { STEP_LEVEL = 1, RANK_LEVEL = 4 };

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
    "SHA1",
    "Count",
    "Zero Count",
    "Negative Inf Count",
    "Positive Inf Count",
};

static const td_metric metric = {TD_LITERAL("forward"), TD_KIND_GRAPH};

typedef struct graph {
    td_task *task;
    td_table table;
    int columns[COLUMNS];
    int64_t seq, position;
    bool is_kept;     /* the current operator passes the filters */
    td_buffer launch; /* its name and task id */
    td_map slots;     /* those that it has had */
    td_buffer suffix, item, target, shape, extra, packed;
    td_renamer renamer;
} graph;

static bool matches(const td_candidate *file) {
    return td_text_is(td_path_name(file->path, 0), "statistic.csv") ||
           td_first_line_has(file->head, "Op Type,Op Name,Task ID");
}

static int locate(td_text path, const td_options *options, td_job *job) {
    int64_t step = 0;
    td_parse_digits(td_path_name(path, STEP_LEVEL), &step);
    job->first_step = job->step = step;
    job->rank = options->as_rank;
    job->origin = path;
    td_text rank_folder = td_path_name(path, RANK_LEVEL);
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

static int read_suffix(graph *file, td_row *row) {
    bool is_input = td_text_is_nocase(cell(file, IO), "input");
    if (!is_input && !td_text_is_nocase(cell(file, IO), "output"))
        return td_table_reject(&file->table, file->columns[IO], "input or output");
    int64_t slot = 0;
    int rc = td_cell_int(&file->table, file->columns[SLOT], &slot);
    row->item.role = td_text_of(is_input ? "input" : "output");
    file->suffix.size = 0;
    td_buffer_add_string(&file->suffix, is_input ? ".input." : ".output.");
    td_buffer_add_int(&file->suffix, slot);
    return rc == SQLITE_OK ? td_buffer_status(&file->suffix) : rc;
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

static td_text join(td_buffer *room, td_text name, const td_buffer *suffix) {
    room->size = 0;
    td_buffer_add(room, name);
    td_buffer_add(room, td_buffer_text(suffix));
    return td_buffer_text(room);
}

static int read_names(graph *file, td_row *row) {
    td_text renamed = cell(file, OP_NAME);
    int rc = td_mapping_apply(&file->task->options->mapping, &file->renamer, &renamed);
    row->item.name = join(&file->item, cell(file, OP_NAME), &file->suffix);
    row->item.layer = td_layer_of(renamed);
    row->target.name = join(&file->target, renamed, &file->suffix);
    return file->item.failed || file->target.failed ? SQLITE_NOMEM : rc;
}

static int begin_entry(graph *file) {
    const td_job *job = file->task->job;
    td_entry entry = {job->rank,
                      job->step,
                      ++file->seq,
                      metric,
                      .key = cell(file, OP_NAME),
                      .micro_batch = TD_NO_INT,
                      .is_recompute = TD_NO_INT,
                      .is_nan = TD_NO_INT};
    td_map_free(&file->slots);
    file->position = 0;
    file->is_kept = td_options_select(file->task->options, entry.key);
    if (file->is_kept) return td_task_add_entry(file->task, &entry);
    td_task_leave_out(file->task);
    return SQLITE_OK;
}

/* The rows of one launch of an operator follow each other. A repeated slot begins the next. */
static int follow_launches(graph *file) {
    td_text slot = td_buffer_text(&file->suffix);
    td_buffer previous = file->launch;
    file->launch = file->packed;
    file->packed = previous;
    td_tuple_pack(&file->launch,
                  TD_TUPLE(td_txt(cell(file, OP_NAME)), td_txt(cell(file, TASK_ID))));
    if (file->launch.failed) return SQLITE_NOMEM;

    bool goes_on = td_text_equal(td_buffer_text(&file->launch), td_buffer_text(&previous)) &&
                   !td_map_find(&file->slots, slot);
    int rc = goes_on ? SQLITE_OK : begin_entry(file);
    return td_map_put(&file->slots, slot, 0) ? rc : SQLITE_NOMEM;
}

static int read_row(void *context) {
    graph *file = context;
    td_row row = td_row_make(file->task->job->rank, file->task->job->step, metric);
    int rc = read_suffix(file, &row);
    if (rc == SQLITE_OK) rc = read_values(file, &row);
    if (rc == SQLITE_OK) rc = read_description(file, &row);
    if (rc == SQLITE_OK) rc = read_names(file, &row);
    if (rc == SQLITE_OK) rc = follow_launches(file);
    if (rc != SQLITE_OK || !file->is_kept) return rc;
    row.seq = file->seq;
    row.item.position = file->position++;
    return td_task_add_row(file->task, &row);
}

static int load(td_task *task) {
    graph file = {.task = task, .seq = -1};
    int rc = td_table_open(&file.table, td_job_path(task->job), task->meter, task->err);
    for (int known = 0; rc == SQLITE_OK && known < COLUMNS; known++) {
        if (known < REQUIRED)
            rc = td_table_require(&file.table, column_names[known], &file.columns[known]);
        else
            file.columns[known] = td_table_find(&file.table, column_names[known]);
    }
    if (rc == SQLITE_OK) rc = td_cells_each_row(task, &file.table, read_row, &file);

    td_buffer *buffers[] = {&file.launch, &file.suffix, &file.item,  &file.target,
                            &file.shape,  &file.extra,  &file.packed};
    for (size_t i = 0; i < TD_COUNT(buffers); i++)
        td_buffer_free(buffers[i]);
    td_map_free(&file.slots);
    td_renamer_free(&file.renamer);
    td_table_close(&file.table);
    return rc;
}

const td_format td_graph_format = {
    .name = "static-graph", .family = "dump", .matches = matches, .locate = locate, .load = load};
