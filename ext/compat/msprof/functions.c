/* trend_msprof(command, folder [, options]) */
#include "ext/glue/functions.h"
#include "ext/compat/msprof/analyze.h"
#include "ext/compat/msprof/export.h"
#include "ext/compat/msprof/output.h"
#include "ext/compat/msprof/query.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/read/json/json_write.h"

#include <stdlib.h>
#include <time.h>

enum { MOST_OPTIONS = 5, MOST_ITERATIONS = 5 };

#define OPTION(field, reader) TD_SETTING(td_msprof_options, field, reader)
#define CLEAR                                                                                      \
    { OPTION(clear, td_read_flag) }
#define MODEL                                                                                      \
    { OPTION(model_id, td_read_integer), .most = UINT32_MAX }
#define ITERATION                                                                                  \
    { OPTION(iteration_id, td_read_integer), .most = TD_INT_LIMIT }
#define COUNT                                                                                      \
    { OPTION(iteration_count, td_read_integer), .least = 1, .most = MOST_ITERATIONS }

static const struct command {
    const char *name;
    int (*check)(td_msprof *run); /* before the first collection; or NULL */
    int (*act)(td_collection *collection);
    td_setting options[MOST_OPTIONS + 1];
} commands[] = {
    {"import", NULL, td_msprof_import, {{OPTION(cluster, td_read_flag)}}},
    {"query",
     td_msprof_check_query,
     td_msprof_query,
     {{OPTION(id, td_read_integer), .least = -1, .most = TD_INT_LIMIT},
      {OPTION(data_type, td_read_integer), .most = 7},
      MODEL,
      ITERATION}},
    {"export summary",
     td_msprof_check_summary,
     td_msprof_summary,
     {{OPTION(format, td_read_string)}, MODEL, ITERATION, COUNT, CLEAR}},
    {"export timeline",
     td_msprof_read_reports,
     td_msprof_timeline,
     {{OPTION(reports, td_read_string)}, MODEL, ITERATION, COUNT, CLEAR}},
    {"export db", NULL, td_msprof_database, {{0}}},
    {"analyze",
     td_msprof_check_analyze,
     td_msprof_analyze,
     {{OPTION(rule, td_read_string)}, {OPTION(type, td_read_string)}, CLEAR}},
};

static int read_options(td_msprof *run, const struct command *command, cJSON **document) {
    td_error *err = run->call->db.err;
    td_msprof_options *options = &run->options;
    options->id = options->data_type = TD_NO_INT;
    options->model_id = options->iteration_id = options->iteration_count = TD_NO_INT;
    size_t count = 0;
    while (command->options[count].name)
        count++;
    int rc = td_settings_read(run->call->options, command->options, count, options, document, err);
    if (rc != SQLITE_OK) return rc;

    if ((options->model_id == TD_NO_INT) != (options->iteration_id == TD_NO_INT))
        return td_fail(err, TD_MISUSE,
                       "--model-id and --iteration-id come together or not at all; `msprof query` "
                       "lists the models and their iterations");
    if (options->iteration_count != TD_NO_INT && options->iteration_id == TD_NO_INT)
        return td_fail(err, TD_MISUSE, "--iteration-count needs --model-id and --iteration-id");
    if (options->iteration_count == TD_NO_INT) options->iteration_count = 1;
    return command->check ? command->check(run) : SQLITE_OK;
}

static int note_place_and_time(td_msprof *run) {
    const char *folder = run->call->names[1];
    time_t now = time(NULL);
    struct tm local;
    if (!localtime_r(&now, &local) ||
        !strftime(run->time, sizeof run->time, "%Y%m%d%H%M%S", &local))
        return td_fail(run->call->db.err, SQLITE_ERROR, "the time of day is unknown");
    char *absolute = realpath(folder, NULL);
    if (!absolute) return td_fail_errno(run->call->db.err, SQLITE_ERROR, folder);
    run->root = td_msprof_format(run, "%s", absolute);
    free(absolute);
    return run->root ? SQLITE_OK : SQLITE_NOMEM;
}

static int act_on(td_msprof *run, const struct command *command, const char *path) {
    td_collection collection = {.run = run, .path = path, .db.err = run->call->db.err};
    int rc = td_collection_open(&collection, command->act != td_msprof_query);
    if (rc == SQLITE_OK) rc = command->act(&collection);
    td_collection_close(&collection);
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM && !strstr(collection.db.err->message, path))
        td_error_name_file(collection.db.err, path);
    return rc;
}

/* A collection that fails does not stop the others, but if all do, so does the call. */
static int act_on_all(td_msprof *run, const struct command *command, const td_strings *paths) {
    td_error *err = run->call->db.err;
    size_t failures = 0;
    for (size_t i = 0; i < paths->count; i++) {
        int rc = act_on(run, command, paths->items[i]);
        if (rc == SQLITE_OK) continue;
        if (rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT || ++failures == paths->count) return rc;
        run->summary.refused++;
        rc = td_summary_warn(&run->summary, paths->items[i], TD_WARN_REFUSED,
                             &(td_warning){1, TD_NO_OFFSET, err->message});
        if (rc != SQLITE_OK) return rc;
    }
    if (command->act != td_msprof_query || run->rows.size > 0) return SQLITE_OK;
    if (run->options.id >= 0)
        return td_fail(err, SQLITE_ERROR, "%s holds no such data of rank %lld", run->root,
                       (long long)run->options.id);
    return td_fail(err, SQLITE_ERROR, "%s holds no data of this type", run->root);
}

static int write_result(td_msprof *run, td_buffer *result) {
    td_buffer_add_string(result, "{\"files\":[");
    td_buffer_add(result, td_buffer_text(&run->files));
    td_buffer_add_string(result, "],\"rows\":[");
    td_buffer_add(result, td_buffer_text(&run->rows));
    td_buffer_add_char(result, ']');
    td_json_write_int_member(result, "refused", run->summary.refused);
    td_summary_write_warnings(&run->summary, result);
    td_buffer_add_char(result, '}');
    return run->files.failed || run->rows.failed ? SQLITE_NOMEM : SQLITE_OK;
}

static int run_command(td_call *call, const struct command *command) {
    td_msprof run = {.call = call};
    td_strings paths = {0};
    cJSON *document = NULL;
    int rc = read_options(&run, command, &document);
    if (rc == SQLITE_OK) rc = note_place_and_time(&run);
    if (rc == SQLITE_OK) rc = td_collections_find(&run, &paths);
    if (rc == SQLITE_OK) rc = act_on_all(&run, command, &paths);
    for (int i = 0; i < TD_CLUSTER_FILES; i++)
        rc = td_new_database_end(&run.cluster[i], &run, rc);
    if (rc == SQLITE_OK) rc = write_result(&run, &call->result);

    free(paths.items);
    free(run.switched_off.items);
    cJSON_Delete(document);
    td_summary_free(&run.summary);
    td_buffer_free(&run.files);
    td_buffer_free(&run.rows);
    td_arena_free(&run.arena);
    return rc;
}

static int msprof(td_call *call) {
    for (const struct command *command = commands; command < commands + TD_COUNT(commands);
         command++)
        if (strcmp(call->names[0], command->name) == 0) return run_command(call, command);
    return td_fail(call->db.err, TD_MISUSE,
                   "unknown command \"%.200s\"; the commands are import, query, export summary, "
                   "export timeline, export db, analyze",
                   call->names[0]);
}

int td_register_msprof(sqlite3 *db, td_error *err) {
    static const td_sql_command function = {
        "trend_msprof", {"command", "folder"}, TD_WITH_PROGRESS, msprof};
    return td_register_sql_commands(db, &function, 1, err);
}
