/* Each file of sql/analyses/ is a table-valued function. Its arguments are the schemas that it
 * compares, if any, and then its options. docs/extending.md says how to write one. */
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "ext/glue/template.h"
#include "loaders/store/reading.h"

enum { MOST_THRESHOLDS = 32, MOST_OPTIONS = 8, MOST_SCHEMAS = 2 };

typedef struct option {
    const char *parameter; /* a colon, and then its name */
    int type;              /* cJSON_Number or cJSON_String */
} option;

/* What catalog.awk finds in a file. Each list ends with a zero. */
typedef struct sql_file {
    const char *name, *sql;
    const char *data_sql; /* of a finding: gives 1 if there is data for it. May be NULL. */
    td_blank thresholds[MOST_THRESHOLDS + 1];
    option options[MOST_OPTIONS + 1];
    const char *schemas[MOST_SCHEMAS + 1];
} sql_file;

#include "sql/catalog.h"

static const sql_file *const findings[] = {TD_FINDINGS};

static const td_blank common_blanks[] = {
    /* With this as its options, an analysis that another one calls reads the same data. */
    {"scope", TD_LITERAL("json_object('schema', :schema, 'ranks', :ranks, 'steps', :steps)")},
    /* SQLite 3.37 computes a plain MATERIALIZED table for each mention, unless it ends in this. */
    {"once", TD_LITERAL("LIMIT -1 OFFSET 0")},
    {0}};

typedef struct option_value {
    int type;
    const cJSON *given; /* or NULL */
} option_value;

/* One call of an analysis. */
typedef struct query {
    const sql_file *file;
    cJSON *document;
    td_scope scope;
    option_value values[MOST_OPTIONS];
    td_db db;
    sqlite3_stmt *row;
} query;

static int read_value(const td_setting *setting, const cJSON *given, void *field, td_error *err) {
    (void)setting;
    option_value *value = field;
    value->given = given;
    if (given->type == value->type) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "must be a %s",
                   value->type == cJSON_Number ? "number" : "string");
}

static int read_options(query *self, sqlite3_value *argument) {
    td_setting settings[TD_SCOPE_SETTING_COUNT + MOST_OPTIONS] = {TD_SCOPE_SETTINGS(query, scope)};
    size_t count = TD_SCOPE_SETTING_COUNT;
    if (self->file->schemas[0]) count--; /* its arguments take the place of the option `schema` */
    for (size_t i = 0; self->file->options[i].parameter; i++) {
        const option *own = &self->file->options[i];
        size_t offset = offsetof(query, values) + i * sizeof *self->values;
        self->values[i].type = own->type;
        settings[count++] = (td_setting){own->parameter + 1, read_value, .offset = offset};
    }
    return td_read_options(argument, settings, count, self, &self->document, self->db.err);
}

static int begin_reading(query *self, sqlite3_value **arguments) {
    const char *const *qualifiers = self->file->schemas;
    if (!qualifiers[0]) return td_reading_begin_as(&self->db, "main", &self->scope);
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && qualifiers[i]; i++) {
        td_text schema;
        td_scope scope = self->scope;
        rc = td_argument_text(arguments[i], &schema);
        scope.schema = schema.data ? schema.data : "";
        if (rc == SQLITE_OK) rc = td_reading_begin_as(&self->db, qualifiers[i], &scope);
    }
    return rc;
}

/* Replaces the blanks of `sql` in place. */
static void fill(td_buffer *sql, const td_blank *blanks) {
    td_buffer filled = {0};
    if (!td_buffer_string(sql)) return;
    td_fill(&filled, sql->data, blanks);
    td_buffer_free(sql);
    *sql = filled;
}

/* Compiling the findings takes longer than running them on a small file, so those without data are
 * left out. */
static int unite_findings(td_db *db, td_buffer *all) {
    for (size_t i = 0; i < TD_COUNT(findings); i++) {
        int64_t has_data = 1;
        const char *data_sql = findings[i]->data_sql;
        int rc = data_sql ? td_db_select_int(db, data_sql, TD_EMPTY_TUPLE, &has_data) : SQLITE_OK;
        if (rc != SQLITE_OK) return rc;
        if (has_data != 1) continue;
        td_buffer_add_string(all, all->size > 0 ? " UNION ALL SELECT * FROM " : "SELECT * FROM ");
        td_buffer_add_string(all, findings[i]->name);
    }
    return td_buffer_status(all);
}

/* Each finding is filled with its own thresholds, so that two may use the same name. */
static int fill_in_findings(td_db *db, td_buffer *sql) {
    td_buffer tables = {0};
    td_buffer all = {0};
    for (size_t i = 0; i < TD_COUNT(findings); i++) {
        td_buffer_add_string(&tables, i > 0 ? ",\n" : "");
        td_fill(&tables, findings[i]->sql, findings[i]->thresholds);
    }
    int rc = tables.failed ? SQLITE_NOMEM : unite_findings(db, &all);
    fill(sql, (const td_blank[]){{"finding_tables", td_buffer_text(&tables)},
                                 {"all_findings", td_buffer_text(&all)},
                                 {0}});
    td_buffer_free(&tables);
    td_buffer_free(&all);
    return rc;
}

static int prepare(query *self) {
    td_buffer sql = {0};
    td_fill(&sql, self->file->sql, self->file->thresholds);
    int rc = self->file == &raw_findings_file ? fill_in_findings(&self->db, &sql) : SQLITE_OK;
    fill(&sql, common_blanks);
    if (rc == SQLITE_OK)
        rc = td_buffer_string(&sql) ? td_db_prepare(&self->db, sql.data, &self->row) : SQLITE_NOMEM;
    td_buffer_free(&sql);
    return rc;
}

/* A query need not use every parameter, and one that is not bound is NULL. */
static int bind_text(query *self, const char *parameter, const char *text) {
    int index = sqlite3_bind_parameter_index(self->row, parameter);
    if (index == 0 || !text) return SQLITE_OK;
    return sqlite3_bind_text(self->row, index, text, -1, SQLITE_TRANSIENT);
}

static int bind_ranges(query *self, const char *parameter, const td_ranges *ranges) {
    if (ranges->count == 0) return SQLITE_OK;
    td_buffer text = {0};
    td_ranges_write(ranges, &text);
    int rc = td_buffer_string(&text) ? bind_text(self, parameter, text.data) : SQLITE_NOMEM;
    td_buffer_free(&text);
    return rc;
}

static int bind_option(query *self, const char *parameter, const cJSON *given) {
    if (!cJSON_IsNumber(given)) return bind_text(self, parameter, cJSON_GetStringValue(given));
    int index = sqlite3_bind_parameter_index(self->row, parameter);
    return sqlite3_bind_double(self->row, index, given->valuedouble);
}

static int bind_options(query *self) {
    int rc = bind_text(self, ":schema", self->scope.schema);
    if (rc == SQLITE_OK) rc = bind_ranges(self, ":ranks", &self->scope.ranks);
    if (rc == SQLITE_OK) rc = bind_ranges(self, ":steps", &self->scope.steps);
    for (size_t i = 0; rc == SQLITE_OK && self->file->options[i].parameter; i++)
        rc = bind_option(self, self->file->options[i].parameter, self->values[i].given);
    return td_db_check(&self->db, rc);
}

static int next(void *state) {
    query *self = state;
    return td_db_next(&self->db, self->row);
}

static int start(void *state, const td_table_function *function, sqlite3 *db,
                 sqlite3_value **arguments, td_error *err) {
    query *self = state;
    self->file = function->data;
    self->db = (td_db){.handle = db, .err = err};
    int rc = read_options(self, arguments[function->least_arguments]);
    if (rc == SQLITE_OK) rc = begin_reading(self, arguments);
    if (rc == SQLITE_OK) rc = prepare(self);
    if (rc == SQLITE_OK) rc = bind_options(self);
    return rc == SQLITE_OK ? next(self) : rc;
}

static void column(void *state, sqlite3_context *context, int index) {
    sqlite3_result_value(context, sqlite3_column_value(((query *)state)->row, index));
}

static void stop(void *state) {
    query *self = state;
    td_db_finalize(&self->db);
    td_scope_free(&self->scope);
    cJSON_Delete(self->document);
}

#define ANALYSIS(file, column_count, schema_count, schema_names)                                   \
    {                                                                                              \
        .name = "trend_" #file,                                                                    \
        .declaration = file##_columns_sql,                                                         \
        .columns = (column_count),                                                                 \
        .least_arguments = (schema_count),                                                         \
        .most_arguments = (schema_count) + 1,                                                      \
        .needs = (schema_names),                                                                   \
        .safety = SQLITE_VTAB_DIRECTONLY,                                                          \
        .data = &file##_file,                                                                      \
        .state_size = sizeof(query),                                                               \
        .start = start,                                                                            \
        .next = next,                                                                              \
        .column = column,                                                                          \
        .stop = stop,                                                                              \
    },

int td_register_analyses(sqlite3 *db, td_error *err) {
    static const td_table_function analyses[] = {TD_ANALYSES(ANALYSIS)};
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(analyses); i++)
        rc = td_register_table_function(db, &analyses[i], err);
    return rc;
}
