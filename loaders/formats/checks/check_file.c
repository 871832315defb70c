#include "loaders/formats/checks/check_file.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/read/json/json_write.h"

#include <math.h>

void td_check_place(td_text path, int64_t *rank, int64_t *step) {
    for (td_text rest = td_path_folder(path); rest.data;) {
        td_text name = td_text_take_first(&rest, '/');
        if (!td_numbered_name(name, "rank", rank)) td_numbered_name(name, "rank_", rank);
        td_numbered_name(name, "step", step);
    }
}

static int find_columns(td_check_file *file) {
    for (int i = 0; i < file->layout->count; i++) {
        const td_check_column *column = &file->layout->columns[i];
        file->columns[i] = td_table_find(&file->table, column->name);
        if (file->columns[i] != TD_NO_COLUMN) continue;
        if (i < file->layout->required)
            return td_table_require(&file->table, column->name, &file->columns[i]);
        if (column->other_name) file->columns[i] = td_table_find(&file->table, column->other_name);
    }
    return SQLITE_OK;
}

static bool is_known(const td_check_file *file, int column) {
    for (int i = 0; i < file->layout->count; i++)
        if (file->columns[i] == column) return true;
    return false;
}

/* A header is repeated where files were concatenated, or where two ranks each began the same
 * file. */
static bool repeats_header(const td_check_file *file) {
    int column = file->columns[0];
    return td_text_equal(td_table_cell(&file->table, column), file->table.names[column]);
}

static int read_row(void *context) {
    td_check_file *file = context;
    if (repeats_header(file) || td_table_is_totals(&file->table, file->columns[0]))
        return SQLITE_OK;
    file->extra.size = 0;
    for (int column = 0; column < file->table.width; column++)
        if (!is_known(file, column)) td_cell_copy(&file->table, column, &file->extra);
    return file->layout->read_row(file);
}

int td_check_file_load(td_task *task, const td_check_layout *layout) {
    td_check_file file = {.task = task, .layout = layout};
    int rc = td_table_open(&file.table, td_job_path(task->job), layout->is_header, task->meter,
                           task->err);
    file.table.least_width = layout->least_width;
    file.table.may_end_empty = true; /* most rows have no message */
    if (rc == SQLITE_OK) rc = find_columns(&file);
    if (rc == SQLITE_OK) rc = td_cells_each_row(task, &file.table, read_row, &file);
    td_buffer_free(&file.op);
    td_buffer_free(&file.shape);
    td_buffer_free(&file.extra);
    td_table_close(&file.table);
    return rc;
}

/* Messages begin and end with line breaks. */
td_text td_check_text(const td_check_file *file, int column) {
    td_text cell = td_table_cell(&file->table, file->columns[column]);
    while (td_text_cut_prefix(&cell, "\n") || td_text_cut_prefix(&cell, "\r") ||
           td_text_cut_suffix(&cell, "\n") || td_text_cut_suffix(&cell, "\r"))
        cell = td_text_trim(cell);
    return td_cell_is_blank(cell) ? TD_NO_TEXT : cell;
}

int td_check_shape(td_check_file *file, int column, td_field *shape) {
    *shape = td_int(TD_NO_INT);
    if (!td_check_text(file, column).data) return SQLITE_OK;
    return td_cell_shape(&file->table, file->columns[column], &file->shape, &shape->text);
}

int td_check_real(td_check_file *file, int column, td_field *real) {
    td_text cell = td_check_text(file, column);
    double number = NAN;
    bool is_number = td_parse_double(cell, &number);
    if (!is_number && td_table_mend_number(&file->table, file->columns[column]))
        is_number = td_parse_double(cell, &number);
    *real = td_int(isnan(number) ? TD_NO_INT : td_real_bits(number));
    if (!cell.data || !isnan(number)) return SQLITE_OK;
    td_cell_copy(&file->table, file->columns[column], &file->extra);
    if (is_number) return SQLITE_OK;
    return td_task_warn(file->task, TD_WARN_NOT_A_NUMBER, file->table.csv.offset,
                        "line %lld: \"%.*s\" is not a number; it is kept in the column extra",
                        (long long)file->table.csv.line, TD_QUOTE(cell));
}

td_checked_call td_checked_call_of(td_text name) {
    for (td_text api = name; api.data;) {
        td_text part = td_text_take_last(&api, '.');
        if (api.data && (td_text_is(part, "forward") || td_text_is(part, "backward")))
            return (td_checked_call){api, part};
    }
    return (td_checked_call){name, TD_NO_TEXT};
}

static td_text name_op(td_buffer *room, td_checked_call call) {
    if (!call.api.data || !call.direction.data) return TD_NO_TEXT;
    room->size = 0;
    td_buffer_add(room, call.api);
    td_buffer_add_char(room, '.');
    td_buffer_add(room, call.direction);
    return td_buffer_text(room);
}

int td_check_emit(td_check_file *file, td_table_id table, int64_t rank, int64_t step,
                  td_checked_call call, td_field *fields, size_t count) {
    td_task *task = file->task;
    td_text op = name_op(&file->op, call);
    size_t open_size = file->extra.size;
    fields[TD_CHECK_OP] = td_txt(op);
    fields[TD_CHECK_API] = td_txt(call.api);
    fields[TD_CHECK_DIRECTION] = td_txt(call.direction);
    fields[count - 1] = td_txt(td_json_end_object(&file->extra));
    file->extra.size = open_size; /* a line may give two rows */
    if (file->op.failed || file->extra.failed) return SQLITE_NOMEM;

    if (td_job_keeps(task->job, rank, step) &&
        td_options_select(task->options, op.data ? op : call.api))
        return td_task_add_fact(task, table, rank, step, (td_tuple){fields, count});
    td_task_leave_out(task);
    return SQLITE_OK;
}
