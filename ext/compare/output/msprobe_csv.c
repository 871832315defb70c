#include "ext/compare/output/msprobe_csv.h"

#include "ext/compare/input/run.sql.h"
#include "ext/compare/output/msprobe_cells.h"
#include "loaders/base/path.h"

#include <sys/stat.h>

enum { MOST_STACK_BYTES = 8 << 20 };

static bool is_folder(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) return S_ISDIR(status.st_mode);
    td_text text = td_text_of(path);
    return td_text_ends_with(text, "/") || !td_text_has(td_path_name(text, 0), ".");
}

static void end_line(td_buffer *out) {
    if (!out->failed) out->data[out->size - 1] = '\n'; /* in place of the last comma */
}

static void write_header(td_msprobe_csv *csv) {
    const td_comparison *comparison = csv->comparison;
    td_buffer *out = &csv->file.text;
    td_msprobe_write_header(out, comparison->options.mode);
    if (comparison->target.has_stacks) td_buffer_add_string(out, "NPU_Stack_Info,");
    if (comparison->options.mode == TD_TENSOR_MODE) td_buffer_add_string(out, "Data_name,");
    if (csv->has_rank_and_step) td_buffer_add_string(out, "Rank,Step,");
    end_line(out);
}

static int begin_file(td_msprobe_csv *csv, td_rank_step rank_step) {
    const char *output = csv->comparison->options.output;
    td_db *db = &csv->comparison->target.db;
    bool is_workbook = csv->comparison->options.xlsx;
    csv->is_folder = is_folder(output);
    csv->has_rank_and_step = !csv->is_folder && csv->comparison->schedule.count > 1;
    csv->rows = 0;
    int rc = csv->is_folder ? td_path_make_folders(output, db->err) : SQLITE_OK;
    if (rc != SQLITE_OK) return rc;
    csv->path = csv->is_folder
                    ? sqlite3_mprintf("%s%scompare_result_rank%lld_step%lld.%s", output,
                                      td_text_ends_with(td_text_of(output), "/") ? "" : "/",
                                      (long long)rank_step.rank, (long long)rank_step.step,
                                      is_workbook ? "xlsx" : "csv")
                    : sqlite3_mprintf("%s", output);
    if (!csv->path) return SQLITE_NOMEM;
    rc = td_text_file_open(&csv->file, db, csv->path);
    if (rc == SQLITE_OK) write_header(csv);
    if (rc != SQLITE_OK || !is_workbook) return rc;
    td_buffer *header = &csv->file.text;
    if (header->failed) return SQLITE_NOMEM;
    rc = td_workbook_open(&csv->workbook, &csv->file.staged, td_buffer_text(header), db->err);
    header->size = 0;
    return rc;
}

static int pass_on_line(td_msprobe_csv *csv) {
    td_buffer *line = &csv->file.text;
    if (!csv->workbook.book) return td_text_file_drain(&csv->file);
    int rc = line->failed ? SQLITE_NOMEM : td_workbook_add(&csv->workbook, td_buffer_text(line));
    line->size = 0;
    return rc;
}

static void close_file(td_msprobe_csv *csv) {
    td_workbook_free(&csv->workbook);
    td_text_file_close(&csv->file);
    sqlite3_free(csv->path);
    csv->file = (td_text_file){0};
    csv->path = NULL;
}

int td_msprobe_csv_finish(td_msprobe_csv *csv) {
    int rc = csv->workbook.book ? td_workbook_finish(&csv->workbook) : SQLITE_OK;
    if (rc == SQLITE_OK && csv->path)
        rc = td_text_file_commit(&csv->file, csv->rows, &csv->written);
    close_file(csv);
    return rc;
}

/* Stacks are long and few, so each is formatted once. */
static int write_stack(td_msprobe_csv *csv, int64_t id) {
    td_buffer *out = &csv->file.text;
    if (td_map_bytes(&csv->stacks) > MOST_STACK_BYTES) td_map_free(&csv->stacks);
    td_text *cell = td_map_put(&csv->stacks, TD_KEY(id), sizeof *cell);
    if (!cell) return SQLITE_NOMEM;
    if (cell->data) {
        td_buffer_add(out, *cell);
        return SQLITE_OK;
    }
    td_buffer stack = {0};
    size_t start = out->size;
    int rc = td_run_select(&csv->comparison->target, select_text_sql, TD_TUPLE(td_int(id)), &stack);
    td_msprobe_write_stack(out, td_buffer_text(&stack), &csv->cell);
    td_buffer_free(&stack);
    *cell = (td_text){out->data + start, out->size - start};
    return td_arena_keep(&csv->stacks.arena, cell) ? rc : SQLITE_NOMEM;
}

static int write_row(td_msprobe_csv *csv, const td_op_matches *call, const td_match *match) {
    const td_comparison *comparison = csv->comparison;
    td_buffer *out = &csv->file.text;
    int rc = SQLITE_OK;
    td_msprobe_write_match(out, comparison->options.mode, match, &csv->cell);
    if (comparison->target.has_stacks)
        rc = write_stack(csv, match == call->matches ? call->op->stack_id : TD_NO_INT);
    if (comparison->options.mode == TD_TENSOR_MODE)
        td_msprobe_write_file_names(out, match, &csv->cell);
    if (csv->has_rank_and_step) {
        td_buffer_add_int(out, call->rank_step.rank);
        td_buffer_add_char(out, ',');
        td_buffer_add_int(out, call->rank_step.step);
        td_buffer_add_char(out, ',');
    }
    end_line(out);
    csv->rows++;
    return rc == SQLITE_OK ? pass_on_line(csv) : rc;
}

int td_msprobe_csv_add(td_msprobe_csv *csv, const td_op_matches *call) {
    int rc = csv->is_folder && call->first_ordinal == 0 ? td_msprobe_csv_finish(csv) : SQLITE_OK;
    if (rc != SQLITE_OK || !call->op) return rc;
    if (!csv->path) rc = begin_file(csv, call->rank_step);
    TD_EACH_MATCH (match, call)
        if (rc == SQLITE_OK && match->target) rc = write_row(csv, call, match);
    return rc;
}

void td_msprobe_csv_free(td_msprobe_csv *csv) {
    close_file(csv);
    td_buffer_free(&csv->written);
    td_buffer_free(&csv->cell);
    td_map_free(&csv->stacks);
}
