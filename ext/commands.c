/* The SQL functions behind the commands. */
#include "ext/export/export.h"
#include "ext/functions.h"
#include "ext/msprobe/data2db.h"
#include "loaders/load.h"
#include "loaders/store/schema.h"
#include "loaders/store/transaction.h"
#include "sql/info.sql.h"

enum { MOST_NAMES = 2 };

/* The arguments of a call: paths and their like, then options, then a td_progress. */
typedef struct call {
    td_db db;
    const char *names[MOST_NAMES];
    td_text options;
    const td_progress *progress;
    td_buffer result;
} call;

typedef struct command {
    const char *function;
    const char *names[MOST_NAMES]; /* of the arguments that it requires */
    int (*run)(call *);
} command;

static int read_name(call *self, const char *name, sqlite3_value *value, const char **string) {
    td_text text;
    int rc = td_argument_text(value, &text);
    *string = text.data;
    if (rc != SQLITE_OK || (text.size > 0 && strlen(text.data) == text.size)) return rc;
    return td_fail(self->db.err, TD_MISUSE, "the %s must be text, and not empty", name);
}

static int read_arguments(call *self, const command *kind, int argc, sqlite3_value **argv) {
    int rc = SQLITE_OK;
    int next = 0;
    for (; rc == SQLITE_OK && next < MOST_NAMES && kind->names[next]; next++)
        rc = read_name(self, kind->names[next], argv[next], &self->names[next]);
    if (rc == SQLITE_OK && next < argc) rc = td_argument_text(argv[next++], &self->options);
    if (rc != SQLITE_OK || next == argc) return rc;
    self->progress = sqlite3_value_pointer(argv[next], TD_PROGRESS_POINTER);
    return self->progress ? SQLITE_OK : td_fail(self->db.err, TD_MISUSE, "too many arguments");
}

static void run_command(const command *kind, sqlite3_context *context, int argc,
                        sqlite3_value **argv) {
    td_error err = {TD_NO_OFFSET, ""};
    call self = {.db = {.handle = sqlite3_context_db_handle(context), .err = &err}};

    int rc = read_arguments(&self, kind, argc, argv);
    if (rc == SQLITE_OK) rc = kind->run(&self);
    td_db_finalize(&self.db);

    if (rc == SQLITE_OK)
        td_result_buffer(context, &self.result);
    else
        td_result_error(context, kind->function, rc, &err);
    td_buffer_free(&self.result);
}

static int load(call *self) {
    td_options options;
    td_summary summary = {0};
    int rc = td_options_parse(&options, self->options, self->db.err);
    if (rc == SQLITE_OK)
        rc = td_load(&self->db, self->names[0], &options, self->progress, &summary);
    if (rc == SQLITE_OK) td_summary_write(&summary, &self->result);
    td_summary_free(&summary);
    td_options_free(&options);
    return rc;
}

static int update_schema(td_db *db, void *version) {
    int rc = td_schema_update(db);
    return rc == SQLITE_OK ? td_schema_version(db, version) : rc;
}

static int info(call *self) {
    sqlite3_stmt *row = NULL;
    td_text json;
    int rc = td_schema_require(&self->db);
    if (rc == SQLITE_OK) rc = td_db_query(&self->db, info_sql, TD_EMPTY_TUPLE, &row);
    if (rc == SQLITE_ROW && (rc = td_column_text(row, 0, &json)) == SQLITE_OK)
        td_buffer_add(&self->result, json);
    return rc;
}

static int export(call *self) {
    return td_export(&self->db, self->names[0], self->names[1], self->options, &self->result);
}

static int data2db(call *self) {
    td_data2db_request request = {self->names[0], self->names[1], self->options, self->progress};
    return td_data2db(&self->db, &request, &self->result);
}

static void sql_load(sqlite3_context *context, int argc, sqlite3_value **argv) {
    run_command(&(command){"trend_load", {"path"}, load}, context, argc, argv);
}

static void sql_info(sqlite3_context *context, int argc, sqlite3_value **argv) {
    run_command(&(command){"trend_info", {NULL}, info}, context, argc, argv);
}

static void sql_export(sqlite3_context *context, int argc, sqlite3_value **argv) {
    run_command(&(command){"trend_export", {"kind", "path"}, export}, context, argc, argv);
}

static void sql_data2db(sqlite3_context *context, int argc, sqlite3_value **argv) {
    run_command(&(command){"trend_data2db", {"data folder", "output folder"}, data2db}, context,
                argc, argv);
}

static void sql_init(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    (void)argv;
    td_error err;
    td_db db = {.handle = sqlite3_context_db_handle(context), .err = &err};
    int64_t version = 0;
    int rc = td_atomically(&db, update_schema, &version);
    if (rc == SQLITE_OK)
        sqlite3_result_int64(context, version);
    else
        td_result_error(context, "trend_init", rc, &err);
}

int td_register_commands(sqlite3 *db, td_error *err) {
    static const td_scalar scalars[] = {
        {"trend_init", 0, 0, TD_DIRECT, sql_init},
        {"trend_load", 1, 3, TD_DIRECT, sql_load},
        {"trend_info", 0, 0, TD_DIRECT, sql_info},
        {"trend_export", 2, 3, TD_DIRECT, sql_export},
        {"trend_data2db", 2, 4, TD_DIRECT, sql_data2db},
    };
    return td_register_scalars(db, scalars, TD_COUNT(scalars), err);
}
