/* free_benchmark.csv of older releases of msprobe. All ranks append to it; any cell may be empty.
 */
#include "loaders/base/path.h"
#include "loaders/formats/checks/check_file.h"
#include "loaders/formats/format.h"

enum { API, STAGE, MAX_REL, RANK, STEP, PERTURBATION, OUTPUT_INDEX, DTYPE, SHAPE, COLUMNS };

static const td_check_column columns[COLUMNS] = {
    {"api_name", NULL},     {"stage", NULL}, {"max_rel", NULL},
    {"rank", NULL},         {"step", NULL},  {"pert_mode", "pert_type"},
    {"output_index", NULL}, {"dtype", NULL}, {"shape", NULL},
};

static bool is_header(td_text head) {
    return td_header_has(head, "stage,api_name,max_rel");
}

static bool matches(const td_candidate *file) {
    return td_text_is(td_path_name(file->path, 0), "free_benchmark.csv") || is_header(file->head);
}

/* Leaves `*count` as it is if the cell is blank. */
static int read_count(td_check_file *file, int column, int64_t *count) {
    if (!td_check_text(file, column).data) return SQLITE_OK;
    int rc = td_cell_int(&file->table, file->columns[column], count);
    if (rc != SQLITE_OK || *count >= 0) return rc;
    return td_table_reject(&file->table, file->columns[column], "0 or more");
}

static int read_place(td_check_file *file, int64_t *rank, int64_t *step) {
    const td_job *job = file->task->job;
    *rank = file->task->options->as_rank;
    *step = 0;
    td_check_place(job->origin, rank, step);
    int rc = read_count(file, RANK, rank);
    if (rc == SQLITE_OK) rc = read_count(file, STEP, step);
    *step += job->step_offset;
    return rc;
}

static int read_row(void *file) {
    int64_t rank;
    int64_t step;
    int64_t output_index = TD_NO_INT;
    td_field shape;
    td_field max_rel;
    int rc = read_place(file, &rank, &step);
    if (rc == SQLITE_OK) rc = read_count(file, OUTPUT_INDEX, &output_index);
    if (rc == SQLITE_OK) rc = td_check_shape(file, SHAPE, &shape);
    if (rc == SQLITE_OK) rc = td_check_real(file, MAX_REL, &max_rel);
    if (rc != SQLITE_OK) return rc;

    td_checked_call call = td_checked_call_of(td_check_text(file, API));
    if (td_check_text(file, STAGE).data) call.direction = td_check_text(file, STAGE);
    td_field fields[TD_CHECK_OWN + 6] = {[TD_CHECK_OWN] = td_txt(td_check_text(file, PERTURBATION)),
                                         td_int(output_index),
                                         td_txt(td_check_text(file, DTYPE)),
                                         shape,
                                         max_rel};
    return td_check_emit(file, TD_TABLE_FREE_BENCHMARK, rank, step, call, fields, TD_COUNT(fields));
}

static int load(td_task *task) {
    static const td_check_layout layout = {columns, COLUMNS, .required = 3, .is_header = is_header,
                                           .read_row = read_row};
    return td_check_file_load(task, &layout);
}

const td_format td_free_benchmark_format = {
    .name = "free-benchmark", .family = "check", .matches = matches, .load = load};
