/* A CSV file with a step column. Each other column that has numbers is a series; in the long form,
 * a row has one value, and a column names its series. */
#include "loaders/base/db.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/cells.h"
#include "loaders/formats/curves/file_names.h"
#include "loaders/formats/curves/readers.h"

typedef struct csv_file {
    td_curve *curve;
    td_table table;
    int step, rank, name, value, time;
    int64_t default_rank;
    bool is_telling;       /* its header or its file's name shows that it holds curves */
    td_meaning downloaded; /* of a series that was downloaded from TensorBoard */
} csv_file;

static bool is_header(td_text head) {
    for (const char *const *name = td_step_names; *name; name++)
        if (td_header_has(head, *name)) return true;
    return false;
}

static int find_any(const td_table *table, const char *const *names) {
    int column = TD_NO_COLUMN;
    for (; *names && column == TD_NO_COLUMN; names++)
        column = td_table_find(table, *names);
    return column;
}

/* Only the file's name tells what it is: run-<run>-tag-<tag>.csv. */
static td_meaning judge_download(const char *path) {
    td_text name = td_path_name(td_path_unpacked(td_text_of(path)), 0);
    const char *mark = td_text_find(name, td_text_of("-tag-"));
    if (!mark) return TD_MEANS_NOTHING;
    td_text tag = td_text_between(mark + strlen("-tag-"), td_text_end(name));
    td_text_cut_suffix(&tag, ".csv");
    return td_meaning_of(tag);
}

static int read_header(csv_file *file) {
    td_table *table = &file->table;
    file->step = find_any(table, td_step_names);
    if (file->step == TD_NO_COLUMN) return td_table_require(table, "step", &file->step);
    file->rank = td_table_find(table, "rank");
    file->time = td_table_find(table, "wall time");
    file->value = td_table_find(table, "value");
    file->name = file->value == TD_NO_COLUMN
                     ? TD_NO_COLUMN
                     : find_any(table, (const char *const[]){"tag", "key", "metric", "name", NULL});
    if (file->time != TD_NO_COLUMN) file->downloaded = judge_download(file->curve->path);

    file->is_telling = td_is_named_for_curves(td_text_of(file->curve->path));
    for (int column = 0; column < table->width; column++)
        file->is_telling |= td_meaning_of(table->names[column]) != TD_MEANS_NOTHING;
    return SQLITE_OK;
}

/* Many tables have a step. One that merely lies in a folder must also have a name that is known
 * from training, or nothing but numbers. */
static bool looks_like_curves(const csv_file *file) {
    const td_table *table = &file->table;
    if (file->is_telling) return true;
    if (file->name != TD_NO_COLUMN)
        return td_meaning_of(td_table_cell(table, file->name)) != TD_MEANS_NOTHING;
    for (int column = 0; column < table->width; column++) {
        double number;
        td_text cell = td_table_cell(table, column);
        if (!td_cell_is_blank(cell) && !td_parse_statistic(cell, &number)) return false;
    }
    return true;
}

static bool is_series(const csv_file *file, int column) {
    if (file->name != TD_NO_COLUMN) return column == file->value;
    return column != file->step && column != file->time && file->table.names[column].size > 0;
}

static td_text name_of(const csv_file *file, int column) {
    return file->name == TD_NO_COLUMN ? file->table.names[column]
                                      : td_table_cell(&file->table, file->name);
}

/* A cell of text is a label, unless its name is that of a known quantity. */
static int add_cell(csv_file *file, int column) {
    td_table *table = &file->table;
    td_curve_value value = td_curve_value_of(name_of(file, column), 0);
    td_text cell = td_table_cell(table, column);
    if (td_parse_statistic(cell, &value.value) ||
        (td_table_mend_number(table, column) && td_parse_double(cell, &value.value))) {
        value.has_meaning = file->downloaded != TD_MEANS_NOTHING && column == file->value;
        value.meaning = file->downloaded;
        return td_curve_add(file->curve, value);
    }
    if (td_cell_is_blank(cell) || td_meaning_of(value.name) == TD_MEANS_NOTHING) return SQLITE_OK;
    return td_curve_warn(file->curve, TD_WARN_NOT_A_NUMBER, table->csv.offset,
                         "line %lld: \"%.*s\" is \"%.*s\", which is not a number",
                         (long long)table->csv.line, TD_QUOTE(value.name), TD_QUOTE(cell));
}

static int read_row(csv_file *file) {
    td_curve *curve = file->curve;
    td_table *table = &file->table;
    curve->rank = file->default_rank;
    int rc = td_cell_int(table, file->step, &curve->step);
    if (rc == SQLITE_OK && td_table_cell(table, file->rank).size > 0)
        rc = td_cell_int(table, file->rank, &curve->rank);
    if (rc == SQLITE_OK && curve->rank < 0) rc = td_table_reject(table, file->rank, "a rank");

    /* All of a row belongs to one launch, so that is settled first. */
    for (int column = 0; rc == SQLITE_OK && column < table->width; column++)
        if (is_series(file, column) && td_table_cell(table, column).size > 0)
            rc = td_curve_note_series(curve, name_of(file, column));
    for (int column = 0; rc == SQLITE_OK && column < table->width; column++)
        if (is_series(file, column)) rc = add_cell(file, column);
    return rc;
}

static int read_rows(csv_file *file) {
    td_curve *curve = file->curve;
    td_csv *csv = &file->table.csv;
    int rc;
    for (;;) {
        curve->resume_from = td_input_offset(&csv->input, csv->input.at);
        curve->progress.line = csv->next_line;
        rc = td_table_next(&file->table);
        bool is_unfinished = rc == TD_CUT || (rc == SQLITE_ROW && csv->lacks_line_end);
        if (is_unfinished && td_curve_is_followed(curve)) return SQLITE_OK;
        if (rc != SQLITE_ROW) return td_done(rc);
        if (curve->is_unasked &&
            (!looks_like_curves(file) || td_curve_gives_up(curve, csv->offset)))
            return SQLITE_OK;
        rc = read_row(file);
        if (rc != SQLITE_OK || csv->lacks_line_end) break;
    }
    curve->resume_from = TD_NO_OFFSET;
    if (rc != SQLITE_OK || csv->input.at[-1] == '"') return rc; /* as W&B's exports end */
    return td_curve_warn(curve, TD_WARN_NO_LINE_END, csv->offset,
                         "line %lld is loaded, but has no line end: if the file ends early, its "
                         "last cell is cut short",
                         (long long)csv->line);
}

int td_read_curve_table(td_curve *curve) {
    csv_file file = {.curve = curve, .default_rank = curve->rank};
    curve->evaluation = td_evaluation_of(td_text_of(curve->path));
    int rc = td_table_open(&file.table, curve->path, is_header, curve->meter, curve->err);
    file.table.may_end_empty = true;
    if (rc == SQLITE_OK) rc = read_header(&file);
    if (rc == SQLITE_OK) rc = td_curve_skip_loaded(curve, &file.table.csv.input);
    if (curve->progress.line > 0) file.table.csv.next_line = curve->progress.line;
    if (rc == SQLITE_OK) rc = read_rows(&file);
    td_table_close(&file.table);
    return rc;
}
