/* trenddb sql */
#include "cli/print.h"
#include "cli/result_set.h"
#include "cli/session.h"
#include "loaders/base/db_message.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct script {
    sqlite3 *db;
    td_layout layout;
    long long line; /* the last that was read from standard input, or 0 for an argument */
} script;

static int fail(const script *self, const char *message) {
    if (td_was_signalled()) return td_complain(TD_EXIT_FAILED, "interrupted");
    if (self->line == 0) return td_complain(TD_EXIT_FAILED, "%s", message);
    return td_complain(TD_EXIT_FAILED, "line %lld: %s", self->line, message);
}

static int run_statements(const script *self, const char *sql) {
    int status = TD_EXIT_DONE;
    while (status == TD_EXIT_DONE && *sql) {
        sqlite3_stmt *statement = NULL;
        int rc = sqlite3_prepare_v2(self->db, sql, -1, &statement, &sql);
        if (td_was_signalled()) rc = SQLITE_INTERRUPT;
        if (rc == SQLITE_OK && statement) rc = td_print_result_set(statement, self->layout);
        if (fflush(stdout) != 0 || ferror(stdout))
            status = TD_EXIT_FAILED; /* main tells why */
        else if (rc != SQLITE_OK)
            status =
                fail(self, rc == SQLITE_NOMEM ? sqlite3_errstr(rc) : td_db_message(self->db, NULL));
        (void)sqlite3_finalize(statement); /* it only repeats the result of the step */
    }
    return status;
}

/* Appends lines until they end a statement, or the input ends. */
static int read_statements(script *self, td_buffer *sql) {
    char *line = NULL;
    size_t capacity = 0;
    int status = TD_EXIT_DONE;
    for (bool is_complete = false; status == TD_EXIT_DONE && !is_complete;) {
        ssize_t size = getline(&line, &capacity, stdin);
        if (size < 0) {
            if (!feof(stdin)) status = fail(self, strerror(errno));
            break;
        }
        self->line++;
        td_buffer_add_string(sql, line);
        if (strlen(line) < (size_t)size) status = fail(self, "SQL cannot hold a NUL byte");
        is_complete = strchr(line, ';') && td_buffer_string(sql) && sqlite3_complete(sql->data);
    }
    free(line);
    return status == TD_EXIT_DONE && !td_buffer_string(sql) ? td_out_of_memory() : status;
}

/* Someone who types gets a prompt, and another try after a mistake. */
static int run_input(script *self) {
    bool is_typed = isatty(STDIN_FILENO);
    td_buffer sql = {0};
    int status = TD_EXIT_DONE;
    while (status == TD_EXIT_DONE && !feof(stdin)) {
        if (is_typed) fputs("trenddb> ", stderr);
        sql.size = 0;
        status = read_statements(self, &sql);
        if (status != TD_EXIT_DONE) break;
        status = run_statements(self, sql.data);
        if (is_typed && !td_was_signalled()) status = TD_EXIT_DONE;
    }
    td_buffer_free(&sql);
    return status;
}

static int open_database(td_session *session, const td_arguments *arguments) {
    const char *path = td_operand(arguments, 0);
    if (strcmp(path, ":memory:") == 0) return td_session_open(session, NULL, TD_NO_FILE);
    bool creates = cJSON_HasObjectItem(arguments->options, "create");
    if (!creates && *path && access(path, F_OK) != 0 && errno == ENOENT)
        return td_complain(TD_EXIT_FAILED, "%s does not exist; --create makes a new database",
                           path);
    return td_session_open(session, path, creates ? TD_WRITE : TD_READ);
}

static int run(td_arguments *arguments) {
    bool wants_csv = cJSON_HasObjectItem(arguments->options, "csv");
    if (wants_csv && arguments->wants_json)
        return td_complain(TD_EXIT_USAGE, "give --csv or --json, and not both");
    /* It tells how wide a character is. Without it, columns that are not ASCII are ragged. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");

    td_session session = {0};
    int status = open_database(&session, arguments);
    script self = {.db = session.db, .layout = wants_csv ? TD_CSV : TD_TABLE};
    if (arguments->wants_json) self.layout = TD_JSON;
    const char *query = td_operand(arguments, 1);
    if (status == TD_EXIT_DONE) status = query ? run_statements(&self, query) : run_input(&self);
    if (status == TD_EXIT_DONE && !sqlite3_get_autocommit(self.db))
        status = fail(&self, "the transaction has no COMMIT, so it was rolled back");
    td_session_close(&session);
    return status;
}

static const td_flag flags[] = {
    {"create", TD_SWITCH, .help = "make the database if it does not exist"},
    {"csv", TD_SWITCH, .help = "print the result as CSV"},
    {0},
};

const td_command td_sql_subcommand = {
    .name = "sql",
    .synopsis = "DB [QUERY]",
    .purpose = "Runs SQL with the extension's functions; without QUERY, from standard input.",
    .flags = flags,
    .least_operands = 1,
    .most_operands = 2,
    .run = run,
};
