#include "ext/glue/command.h"

#include "ext/glue/functions.h"

int td_answer_with_query(td_call *call, const char *sql, td_tuple arguments) {
    sqlite3_stmt *row = NULL;
    td_text text;
    int rc = td_db_query(&call->db, sql, arguments, &row);
    if (rc == SQLITE_ROW && (rc = td_column_text(row, 0, &text)) == SQLITE_OK)
        td_buffer_add(&call->result, text);
    td_db_stop(row);
    return rc == SQLITE_OK && !td_buffer_string(&call->result) ? SQLITE_NOMEM : rc;
}

static int count_names(const td_sql_command *command) {
    int count = 0;
    while (count < TD_MOST_NAMES && command->names[count])
        count++;
    return count;
}

static int read_name(td_call *call, const char *name, sqlite3_value *value, const char **string) {
    td_text text;
    int rc = td_argument_text(value, &text);
    *string = text.data;
    if (rc != SQLITE_OK || (text.size > 0 && strlen(text.data) == text.size)) return rc;
    return td_fail(call->db.err, TD_MISUSE, "the %s must be text, and not empty", name);
}

static int read_arguments(td_call *call, const td_sql_command *command, int argc,
                          sqlite3_value **argv) {
    int rc = SQLITE_OK;
    int next = 0;
    for (; rc == SQLITE_OK && next < count_names(command); next++)
        rc = read_name(call, command->names[next], argv[next], &call->names[next]);
    if (rc == SQLITE_OK && next < argc) rc = td_argument_text(argv[next++], &call->options);
    if (rc != SQLITE_OK || next == argc) return rc;
    call->progress = sqlite3_value_pointer(argv[next], TD_PROGRESS_POINTER);
    return call->progress ? SQLITE_OK : td_fail(call->db.err, TD_MISUSE, "too many arguments");
}

static void run_command(sqlite3_context *context, int argc, sqlite3_value **argv) {
    const td_sql_command *command = sqlite3_user_data(context);
    td_error err = {TD_NO_OFFSET, ""};
    td_call call = {.db = {.handle = sqlite3_context_db_handle(context), .err = &err}};

    int rc = read_arguments(&call, command, argc, argv);
    if (rc == SQLITE_OK) rc = command->run(&call);
    td_db_finalize(&call.db);

    if (rc == SQLITE_OK)
        td_result_buffer(context, &call.result);
    else
        td_result_error(context, command->function, rc, &err);
    td_buffer_free(&call.result);
}

int td_register_sql_commands(sqlite3 *db, const td_sql_command *commands, size_t count,
                             td_error *err) {
    for (const td_sql_command *command = commands; command < commands + count; command++) {
        int least = count_names(command);
        for (int argc = least; argc <= least + (int)command->extras; argc++) {
            int rc = sqlite3_create_function(db, command->function, argc, SQLITE_UTF8 | TD_DIRECT,
                                             (void *)command, run_command, NULL, NULL);
            rc = td_registered(db, rc, command->function, err);
            if (rc != SQLITE_OK) return rc;
        }
    }
    return SQLITE_OK;
}
