#include "ext/report/page_data.h"

#include "loaders/read/json/json_write.h"

#include <math.h>
#include <stdarg.h>

/* The blank of that name, which is added if it is new. NULL if there is no room. */
static td_blank *find_blank(td_page_data *data, const char *name) {
    for (td_blank *blank = data->blanks; blank < data->blanks + TD_MOST_PAGE_BLANKS; blank++) {
        if (!blank->name) blank->name = td_arena_copy(&data->texts, td_text_of(name));
        if (!blank->name) return NULL;
        if (strcmp(blank->name, name) == 0) return blank;
    }
    return NULL;
}

void td_page_set(td_page_data *data, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    td_text value = td_text_of(sql);
    td_blank *blank = sql ? find_blank(data, name) : NULL;
    if (blank && td_arena_keep(&data->texts, &value))
        blank->value = value;
    else
        data->json.failed = true;
    sqlite3_free(sql);
}

void td_page_set_filled(td_page_data *data, const char *name, const char *pattern) {
    td_buffer sql = {0};
    td_fill(&sql, pattern, data->blanks);
    if (td_buffer_string(&sql)) td_page_set(data, name, "%s", sql.data);
    data->json.failed |= sql.failed;
    td_buffer_free(&sql);
}

void td_page_set_int(td_page_data *data, const char *name, int64_t value) {
    td_page_set(data, name, value == TD_NO_INT ? "NULL" : "%lld", (long long)value);
}

static int start_query(td_page_data *data, const char *pattern, sqlite3_stmt **row) {
    td_buffer sql = {0};
    td_fill(&sql, pattern, data->blanks);
    int rc = td_buffer_string(&sql) && !data->json.failed
                 ? td_db_query(data->db, sql.data, TD_EMPTY_TUPLE, row)
                 : SQLITE_NOMEM;
    td_buffer_free(&sql);
    return rc;
}

int td_page_plan(td_page_data *data, const char *sql) {
    sqlite3_stmt *row = NULL;
    int rc = start_query(data, sql, &row);
    for (int column = 0; rc == SQLITE_ROW && column < sqlite3_column_count(row); column++) {
        const char *name = sqlite3_column_name(row, column);
        if (name)
            td_page_set_int(data, name, td_column_int(row, column));
        else
            rc = SQLITE_NOMEM;
    }
    td_db_stop(row);
    return rc;
}

static void begin_value(td_page_data *data, const char *name) {
    td_buffer *json = &data->json;
    if (name)
        td_json_write_key(json, td_text_of(name));
    else if (json->size > 0 && json->data[json->size - 1] != '[')
        td_buffer_add_char(json, ',');
}

void td_page_open(td_page_data *data, const char *name, char bracket) {
    begin_value(data, name);
    td_buffer_add_char(&data->json, bracket);
}

void td_page_close(td_page_data *data, char bracket) {
    td_buffer_add_char(&data->json, bracket);
}

void td_page_add_text(td_page_data *data, const char *name, const char *text) {
    begin_value(data, name);
    if (text)
        td_json_write_string(&data->json, td_text_of(text));
    else
        td_buffer_add_string(&data->json, "null");
}

void td_page_add_int(td_page_data *data, const char *name, int64_t value) {
    begin_value(data, name);
    td_buffer_add_int(&data->json, value);
}

void td_page_add_real(td_page_data *data, const char *name, double value) {
    char digits[sizeof "-1.2345e-308"];
    begin_value(data, name);
    if (isnan(value))
        td_buffer_add_string(&data->json, "null");
    else if (isinf(value))
        td_buffer_add_string(&data->json, value > 0 ? "9e999" : "-9e999");
    else
        td_buffer_add_string(&data->json, sqlite3_snprintf(sizeof digits, digits, "%.5g", value));
}

/* The query as a reader can run it. It attaches the golden run for itself, whatever its schema is
 * called here, and detaches it so that the next query can do the same. */
static void add_sql(td_page_data *data, const char *pattern) {
    const char *file = data->golden ? sqlite3_db_filename(data->db->handle, data->golden) : NULL;
    bool attaches = file && *file;
    td_buffer sql = {0};
    if (attaches) {
        td_page_set(data, "file", "%Q", file);
        td_page_set(data, "golden", "'golden'");
        td_fill(&sql, "ATTACH {file} AS golden;\n", data->blanks);
    }
    td_fill(&sql, pattern, data->blanks);
    if (attaches) {
        td_buffer_add_string(&sql, "DETACH golden;\n");
        td_page_set(data, "golden", "%Q", data->golden);
    }
    td_page_add_text(data, "sql", td_buffer_string(&sql));
    data->json.failed |= sql.failed;
    td_buffer_free(&sql);
}

void td_page_begin_dataset(td_page_data *data, const char *name, const char *sql,
                           const char *columns) {
    td_page_open(data, name, '{');
    add_sql(data, sql);
    begin_value(data, "columns");
    td_buffer_add_string(&data->json, columns);
    td_page_open(data, "rows", '[');
}

void td_page_begin_row(td_page_data *data) {
    td_page_open(data, NULL, '[');
    data->rows++;
}

void td_page_end_dataset(td_page_data *data) {
    td_buffer_add_string(&data->json, "]}");
}

static int begin_rows(td_page_data *data, const td_dataset *dataset, sqlite3_stmt *row) {
    td_page_open(data, dataset->name, '{');
    add_sql(data, dataset->sql);
    td_page_open(data, "columns", '[');
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        const char *name = sqlite3_column_name(row, column);
        if (!name) return SQLITE_NOMEM;
        td_page_add_text(data, NULL, name);
    }
    td_page_close(data, ']');
    td_page_open(data, "rows", '[');
    return SQLITE_OK;
}

static int add_row(td_page_data *data, sqlite3_stmt *row) {
    td_page_begin_row(data);
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        int type = sqlite3_column_type(row, column);
        td_text text;
        if (type == SQLITE_INTEGER)
            td_page_add_int(data, NULL, sqlite3_column_int64(row, column));
        else if (type == SQLITE_FLOAT)
            td_page_add_real(data, NULL, sqlite3_column_double(row, column));
        else if (td_column_text(row, column, &text) == SQLITE_OK)
            td_page_add_text(data, NULL, text.data);
        else
            return SQLITE_NOMEM;
    }
    td_page_close(data, ']');
    return SQLITE_OK;
}

int td_page_add_dataset(td_page_data *data, td_dataset dataset) {
    sqlite3_stmt *row = NULL;
    int found = start_query(data, dataset.sql, &row);
    if (found != SQLITE_ROW && found != SQLITE_DONE) return found;

    int rc = begin_rows(data, &dataset, row);
    for (int64_t count = 0; rc == SQLITE_OK && found == SQLITE_ROW; count++) {
        if (dataset.most_rows > 0 && count == dataset.most_rows) break;
        rc = add_row(data, row);
        if (rc == SQLITE_OK && dataset.visit) rc = dataset.visit(dataset.context, row);
        if (rc == SQLITE_OK) found = td_db_next(data->db, row);
    }
    td_db_stop(row);
    td_page_close(data, ']');
    if (found == SQLITE_ROW) td_page_add_int(data, "is_cut", 1);
    td_page_close(data, '}');
    return rc != SQLITE_OK || found == SQLITE_ROW ? rc : td_done(found);
}

/* Both "<" and stray bytes can only occur in strings, where an escape may replace them. */
void td_page_write_data(const td_page_data *data, td_buffer *out) {
    for (td_text rest = td_buffer_text(&data->json); rest.size > 0;) {
        size_t sound = td_text_utf8_prefix(rest);
        for (td_text part = {rest.data, sound}; part.data;) {
            td_buffer_add(out, td_text_take_first(&part, '<'));
            if (part.data) td_buffer_add_string(out, "\\u003c");
        }
        if (sound == rest.size) break;
        td_buffer_add_string(out, "\\ufffd");
        rest = td_text_between(rest.data + sound + 1, td_text_end(rest));
    }
    out->failed |= data->json.failed;
}

void td_page_data_free(td_page_data *data) {
    td_buffer_free(&data->json);
    td_arena_free(&data->texts);
}
