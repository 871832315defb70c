/* `export summary`: the tables that describe the profiles, as CSV or JSON. */
#include "ext/export/exporter.h"
#include "ext/export/rows.h"
#include "ext/export/summary.sql.h"
#include "ext/export/text_file.h"
#include "loaders/base/path.h"
#include "loaders/read/json/json_write.h"
#include "loaders/records/options.h"
#include "loaders/store/derive/stats.sql.h"

static const struct table {
    const char *name, *sql;
    bool has_step; /* else the query takes the steps to add up */
} tables[] = {
    {"op_stats", select_op_stats_sql, false},
    {"api_stats", select_api_stats_sql, false},
    {"step_breakdown", export_step_breakdown_sql, true},
    {"comm_ops", export_comm_ops_sql, true},
    {"comm_matrix", export_comm_matrix_sql, true},
    {"kernels", export_kernels_sql, true},
    {"marks", export_marks_sql, true},
};

typedef struct summary {
    const char *format, *table;
    td_ranges ranks, steps;
    td_db *db;
    td_buffer step_list; /* `steps` as JSON; empty for all */
    bool is_json;
    int64_t rows; /* in the current file */
} summary;

static int write_table(summary *self, const struct table *table, td_text_file *file) {
    int64_t rows_before = self->rows;
    sqlite3_stmt *row = NULL;
    int rc = td_db_prepare(self->db, table->sql, &row);
    if (rc == SQLITE_OK && !table->has_step && self->step_list.size > 0)
        rc = td_db_check(self->db, td_db_bind(row, 1, td_txt(td_buffer_text(&self->step_list))));
    if (self->is_json) td_buffer_add_char(&file->text, '[');
    if (rc == SQLITE_OK && !self->is_json) rc = td_write_csv_header(&file->text, row);
    while (rc == SQLITE_OK && (rc = td_db_next(self->db, row)) == SQLITE_ROW) {
        rc = td_text_file_drain(file);
        if (rc != SQLITE_OK || !td_ranges_contain(&self->ranks, td_column_int(row, 0)) ||
            (table->has_step && !td_ranges_contain(&self->steps, td_column_int(row, 1))))
            continue;
        bool is_first = self->rows++ == rows_before;
        rc = self->is_json ? td_write_json_row(&file->text, row, is_first, NULL)
                           : td_write_csv_row(&file->text, row, NULL);
    }
    if (self->is_json) td_buffer_add_string(&file->text, "\n]");
    return td_done(rc);
}

/* One table, or with `table` NULL all of them as the members of a JSON object. */
static int write_file(summary *self, const struct table *table, const char *path,
                      td_buffer *files) {
    td_text_file file;
    self->rows = 0;
    int rc = td_text_file_open(&file, self->db, path);
    for (size_t i = 0; rc == SQLITE_OK && !table && i < TD_COUNT(tables); i++) {
        td_buffer_add_string(&file.text, i == 0 ? "{" : ",\n");
        td_json_write_string(&file.text, td_text_of(tables[i].name));
        td_buffer_add_char(&file.text, ':');
        rc = write_table(self, &tables[i], &file);
    }
    if (rc == SQLITE_OK && table) rc = write_table(self, table, &file);
    if (self->is_json) td_buffer_add_string(&file.text, table ? "\n" : "}\n");
    if (rc == SQLITE_OK) rc = td_text_file_commit(&file, self->rows, files);
    td_text_file_close(&file);
    return rc;
}

static int write_folder(summary *self, const struct table *only, const char *folder,
                        td_buffer *files) {
    int rc = td_path_make_folders(folder, self->db->err);
    for (const struct table *table = tables; rc == SQLITE_OK && table < tables + TD_COUNT(tables);
         table++) {
        if (only && table != only) continue;
        char *path = sqlite3_mprintf("%s/%s.%s", folder, table->name, self->format);
        rc = path ? write_file(self, table, path, files) : SQLITE_NOMEM;
        sqlite3_free(path);
    }
    return rc;
}

static int find_table(const summary *self, const struct table **found) {
    for (size_t i = 0; self->table && i < TD_COUNT(tables); i++)
        if (strcmp(self->table, tables[i].name) == 0) *found = &tables[i];
    if (*found || !self->table) return SQLITE_OK;
    td_error *err = self->db->err;
    td_error_set(err, TD_NO_OFFSET, "unknown table \"%.200s\"; the tables are", self->table);
    for (size_t i = 0; i < TD_COUNT(tables); i++)
        td_error_set(err, TD_NO_OFFSET, "%s%s %s", err->message, i ? "," : "", tables[i].name);
    return TD_MISUSE;
}

static int list_steps(summary *self) {
    td_buffer *list = &self->step_list;
    for (size_t i = 0; i < self->steps.count; i++) {
        td_buffer_add_string(list, i == 0 ? "[[" : ",[");
        td_buffer_add_int(list, self->steps.items[i].first);
        td_buffer_add_char(list, ',');
        td_buffer_add_int(list, self->steps.items[i].last);
        td_buffer_add_string(list, i + 1 == self->steps.count ? "]]" : "]");
    }
    return td_buffer_status(list);
}

static int write_all(summary *self, const char *path, td_buffer *files) {
    td_text name = td_text_of(path);
    bool is_file = td_text_ends_with(name, ".json") || td_text_ends_with(name, ".csv");
    if (!self->format) self->format = td_text_ends_with(name, ".json") ? "json" : "csv";
    self->is_json = strcmp(self->format, "json") == 0;
    if (!self->is_json && strcmp(self->format, "csv") != 0)
        return td_fail(self->db->err, TD_MISUSE, "unknown format \"%.200s\"; use csv or json",
                       self->format);

    const struct table *table = NULL;
    int rc = find_table(self, &table);
    if (rc == SQLITE_OK) rc = list_steps(self);
    if (rc == SQLITE_OK) rc = td_require_profile(self->db);
    if (rc != SQLITE_OK) return rc;
    if (!is_file) return write_folder(self, table, path, files);
    return write_file(self, table || self->is_json ? table : tables, path, files);
}

int td_export_summary(td_db *db, const char *path, td_text options, td_buffer *files) {
    static const td_setting settings[] = {
        {TD_SETTING(summary, format, td_read_string)},
        {TD_SETTING(summary, table, td_read_string)},
        {TD_SETTING(summary, ranks, td_read_ranges)},
        {TD_SETTING(summary, steps, td_read_ranges)},
    };
    summary self = {.db = db};
    cJSON *document;
    int rc = td_settings_read(options, settings, TD_COUNT(settings), &self, &document, db->err);
    if (rc == SQLITE_OK) rc = write_all(&self, path, files);
    td_buffer_free(&self.step_list);
    td_ranges_free(&self.ranks);
    td_ranges_free(&self.steps);
    cJSON_Delete(document);
    return rc;
}
