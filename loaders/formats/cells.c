#include "loaders/formats/cells.h"

#include "loaders/base/db.h"
#include "loaders/base/number.h"
#include "loaders/read/json/json_write.h"

int td_cells_each_row(td_task *task, td_table *table, int (*visit)(void *), void *context) {
    int rc;
    while ((rc = td_table_next(table)) == SQLITE_ROW) {
        rc = visit(context);
        if (rc == SQLITE_OK && table->csv.lacks_line_end)
            rc = td_task_warn(task, TD_WARN_NO_LINE_END, table->csv.offset,
                              "line %lld is loaded, but has no line end: if the file ends early, "
                              "its last cell is cut short",
                              (long long)table->csv.line);
        if (rc != SQLITE_OK) return rc;
    }
    return td_done(rc);
}

bool td_cell_is_blank(td_text cell) {
    return cell.size == 0 || td_text_is_nocase(cell, "null") || td_text_is_nocase(cell, "none") ||
           td_text_is_nocase(cell, "n/a");
}

int td_cell_int(td_table *table, int column, int64_t *value) {
    if (column == TD_NO_COLUMN || td_parse_int(td_table_cell(table, column), value))
        return SQLITE_OK;
    return td_table_reject(table, column, "a whole number");
}

static int read_odd_statistic(td_table *table, int column, td_values *values,
                              td_statistic statistic) {
    double value;
    if (!td_table_mend_number(table, column) ||
        !td_parse_double(td_table_cell(table, column), &value))
        return td_table_reject(table, column, "a number");
    td_values_set(values, statistic, value);
    return SQLITE_OK;
}

int td_cell_statistic(td_table *table, int column, td_values *values, td_statistic statistic) {
    td_text cell = td_table_cell(table, column);
    double value;
    if (td_parse_statistic(cell, &value))
        td_values_set(values, statistic, value);
    else if (!td_cell_is_blank(cell))
        return read_odd_statistic(table, column, values, statistic);
    return SQLITE_OK;
}

static bool cut_brackets(td_text *text, const char *open, const char *close) {
    td_text inner = *text;
    if (!td_text_cut_prefix(&inner, open) || !td_text_cut_suffix(&inner, close)) return false;
    *text = inner;
    return true;
}

static bool write_shape(td_text cell, td_buffer *out) {
    if (!cut_brackets(&cell, "[", "]") && !cut_brackets(&cell, "(", ")") &&
        !cut_brackets(&cell, "torch.Size([", "])"))
        return false;
    td_buffer_add_char(out, '[');
    for (bool is_first = true; td_text_trim(cell).size > 0; is_first = false) {
        int64_t length;
        if (!td_parse_int(td_text_trim(td_text_take_first(&cell, ',')), &length)) return false;
        if (!is_first) td_buffer_add_char(out, ',');
        td_buffer_add_int(out, length);
    }
    td_buffer_add_char(out, ']');
    return true;
}

int td_cell_shape(td_table *table, int column, td_buffer *room, td_text *shape) {
    td_text cell = td_table_cell(table, column);
    *shape = TD_NO_TEXT;
    room->size = 0;
    if (write_shape(cell, room))
        *shape = td_buffer_text(room);
    else if (!td_cell_is_blank(cell) && !td_text_is_nocase(cell, "nan"))
        return td_table_reject(table, column, "a shape");
    return td_buffer_status(room);
}

/* JSON is stricter than a CSV about how a number is written: "007", ".5" and "inf" stay text. */
static bool is_json_number(td_text text) {
    double value;
    td_text_cut_prefix(&text, "-");
    if (text.size == 0 || !td_is_digit(text.data[0]) || !td_parse_double(text, &value))
        return false;
    if (text.size > 1 && text.data[0] == '0' && td_is_digit(text.data[1])) return false;
    td_text_take_first(&text, '.');
    return !text.data || (text.size > 0 && td_is_digit(text.data[0]));
}

void td_cell_copy(const td_table *table, int column, td_buffer *object) {
    td_text cell = td_table_cell(table, column);
    if (td_cell_is_blank(cell)) return;
    td_json_write_key(object, table->names[column]);
    if (is_json_number(cell))
        td_buffer_add(object, cell);
    else
        td_json_write_string(object, cell);
}
