/* The two files of msprobe's API accuracy checker. It replays one dump.json, so each is of one rank
 * and step, but does not say which. */
#include "loaders/base/path.h"
#include "loaders/formats/checks/check_file.h"
#include "loaders/formats/format.h"

enum { NAME, FORWARD, BACKWARD, RESULT_MESSAGE, RESULT_COLUMNS };

static const td_check_column result_columns[RESULT_COLUMNS] = {
    {"API name", NULL},
    {"Forward Test Success", NULL},
    {"Backward Test Success", NULL},
    {"Message", NULL},
};

/* From STATUS on, in the order of api_check_outputs. */
enum { STATUS = NAME + 1, MESSAGE, DTYPE, GOLDEN_DTYPE, SHAPE, METRICS, COLUMNS = METRICS + 17 };

static const td_check_column detail_columns[COLUMNS] = {
    {"API Name", NULL},
    {"Status", NULL},
    {"Message", NULL},
    {"DEVICE Dtype", "Tested Dtype"},
    {"Bench Dtype", NULL},
    {"Shape", NULL},
    {"余弦相似度", "Cosine"},
    {"最大绝对误差", "MaxAbsErr"},
    {"双百指标", NULL},
    {"双千指标", NULL},
    {"双万指标", NULL},
    {"二进制一致错误率", NULL},
    {"误差均衡性", NULL},
    {"均方根误差", NULL},
    {"小值域错误占比", NULL},
    {"相对误差最大值", "MaxRelativeErr"},
    {"相对误差平均值", NULL},
    {"inf/nan错误率", NULL},
    {"相对误差错误率", NULL},
    {"绝对误差错误率", NULL},
    {"ULP误差最大值", NULL},
    {"ULP误差平均值", NULL},
    {"ULP误差大于阈值占比", NULL},
};

static bool is_named(const td_candidate *file, const char *prefix) {
    td_text name = td_path_name(file->path, 0);
    return td_text_starts_with(name, prefix) && td_text_ends_with(name, ".csv");
}

static bool is_result_header(td_text head) {
    return td_header_has(head, "Forward Test Success");
}

static bool is_details_header(td_text head) {
    return td_header_has(head, "API Name,Status");
}

static bool matches_result(const td_candidate *file) {
    return is_named(file, "accuracy_checking_result") || is_result_header(file->head);
}

static bool matches_details(const td_candidate *file) {
    return is_named(file, "accuracy_checking_details") ||
           td_header_has(file->head, "API Name,Bench Dtype");
}

static int locate(td_text path, const td_options *options, td_job *job) {
    job->rank = options->as_rank;
    job->step = 0;
    td_check_place(path, &job->rank, &job->step);
    job->first_step = job->step;
    return SQLITE_OK;
}

static int require_name(td_check_file *file) {
    if (td_check_text(file, NAME).data) return SQLITE_OK;
    return td_table_reject(&file->table, file->columns[NAME], "the name of an API");
}

static int emit_result(td_check_file *file, const char *direction, int column) {
    const td_job *job = file->task->job;
    td_checked_call call = {td_check_text(file, NAME), td_text_of(direction)};
    td_field fields[TD_CHECK_OWN + 3] = {[TD_CHECK_OWN] = td_txt(td_check_text(file, column)),
                                         td_txt(td_check_text(file, RESULT_MESSAGE))};
    return td_check_emit(file, TD_TABLE_API_CHECKS, job->rank, job->step, call, fields,
                         TD_COUNT(fields));
}

/* A row may lack its message, so only the words tell whether the file ends inside a result. */
static int require_whole_result(td_check_file *file) {
    static const char *const results[] = {"pass", "warning", "error", "SKIP", "skip", "N/A", NULL};
    const td_csv *csv = &file->table.csv;
    int last = (int)csv->count - 1;
    td_text cell = td_table_cell(&file->table, last);
    bool is_result =
        last == file->columns[FORWARD] || (last == file->columns[BACKWARD] && cell.size > 0);
    if (!csv->lacks_line_end || !is_result || td_text_is_among(cell, results)) return SQLITE_OK;
    return td_table_reject(&file->table, last, "a result");
}

static int read_result(void *file) {
    int rc = require_name(file);
    if (rc == SQLITE_OK) rc = require_whole_result(file);
    if (rc == SQLITE_OK) rc = emit_result(file, "forward", FORWARD);
    if (rc != SQLITE_OK || !td_check_text(file, BACKWARD).data) return rc;
    return emit_result(file, "backward", BACKWARD);
}

static int read_details(void *context) {
    td_check_file *file = context;
    const td_job *job = file->task->job;
    td_field fields[TD_CHECK_OWN + COLUMNS + 1];
    td_field *own = fields + TD_CHECK_OWN;
    for (int column = NAME; column < SHAPE; column++)
        own[column] = td_txt(td_check_text(file, column));
    int rc = require_name(file);
    if (rc == SQLITE_OK) rc = td_check_shape(file, SHAPE, &own[SHAPE]);
    for (int column = METRICS; rc == SQLITE_OK && column < COLUMNS; column++)
        rc = td_check_real(file, column, &own[column]);
    if (rc != SQLITE_OK) return rc;
    return td_check_emit(file, TD_TABLE_API_CHECK_OUTPUTS, job->rank, job->step,
                         td_checked_call_of(own[NAME].text), fields, TD_COUNT(fields));
}

static int load_result(td_task *task) {
    static const td_check_layout layout = {result_columns,
                                           RESULT_COLUMNS,
                                           .required = 3,
                                           .least_width = 2,
                                           .is_header = is_result_header,
                                           .read_row = read_result};
    return td_check_file_load(task, &layout);
}

static int load_details(td_task *task) {
    static const td_check_layout layout = {detail_columns, COLUMNS, .required = 2,
                                           .is_header = is_details_header,
                                           .read_row = read_details};
    return td_check_file_load(task, &layout);
}

const td_format td_api_check_format = {.name = "api-check",
                                       .family = "check",
                                       .matches = matches_result,
                                       .locate = locate,
                                       .load = load_result};

const td_format td_api_check_details_format = {.name = "api-check-details",
                                               .family = "check",
                                               .matches = matches_details,
                                               .locate = locate,
                                               .load = load_details};
