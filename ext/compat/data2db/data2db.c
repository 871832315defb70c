#include "ext/compat/data2db/data2db.h"

#include "ext/compat/data2db/conversion.h"
#include "loaders/base/path.h"
#include "loaders/formats/dump/dump_layout.h"

static const td_converter *const converters[] = {&td_dump_converter, &td_monitor_converter};

typedef struct data2db_options {
    const char *format;
    td_mapping mapping;
    bool micro_step;
    int64_t process_num;
} data2db_options;

static int read_options(td_conversion *run, td_text json) {
    static const td_setting settings[] = {
        {TD_SETTING(data2db_options, format, td_read_string)},
        {TD_SETTING(data2db_options, mapping, td_read_mapping)},
        {TD_SETTING(data2db_options, micro_step, td_read_flag)},
        {TD_SETTING(data2db_options, process_num, td_read_integer), .least = 1, .most = 128},
    };
    data2db_options given = {.format = "auto", .micro_step = true};
    int rc = td_settings_read(json, settings, TD_COUNT(settings), &given, &run->options.document,
                              run->host->err);
    run->options.mapping = given.mapping;
    run->options.threads = given.process_num;
    run->micro_step = given.micro_step;
    if (rc != SQLITE_OK || strcmp(given.format, "auto") == 0) return rc;

    run->options.format = given.format;
    for (size_t i = 0; i < TD_COUNT(converters); i++)
        if (strcmp(given.format, converters[i]->format) == 0) return SQLITE_OK;
    return td_fail(run->host->err, TD_MISUSE,
                   "unknown format \"%.200s\"; the formats are auto, dump, monitor", given.format);
}

/* A file that is being built. */
typedef struct output_file {
    char *path; /* NULL if there is nothing to write */
    td_output output;
} output_file;

static int build_file(td_conversion *run, const td_converter *converter, const td_folder *data,
                      const char *folder, output_file *file) {
    td_jobs jobs = {0};
    int rc = SQLITE_OK;
    for (size_t name = 0; rc == SQLITE_OK && name < data->count; name++)
        rc = converter->find(run, data->names[name], &jobs);
    if (rc == SQLITE_OK) rc = td_dump_rank_processes(&jobs);
    if (rc == SQLITE_OK && jobs.count > 0) {
        file->path = sqlite3_mprintf("%s/%s", folder, converter->file_name);
        rc = file->path ? td_path_make_folders(folder, run->host->err) : SQLITE_NOMEM;
        if (rc == SQLITE_OK &&
            td_path_same_file(file->path, sqlite3_db_filename(run->host->handle, "main")))
            rc = td_fail(run->host->err, SQLITE_ERROR, "%s is this connection's own database",
                         file->path);
        if (rc == SQLITE_OK) rc = converter->convert(run, &jobs, file->path, &file->output);
    }
    td_jobs_free(&jobs);
    return rc;
}

/* Both files are built before either replaces an old one. */
static int convert_all(td_conversion *run, const char *output_folder, td_buffer *files) {
    const char *wanted = run->options.format;
    output_file outputs[TD_COUNT(converters)] = {0};
    td_folder data;
    int rc = td_folder_list(&data, td_text_of(run->data), run->host->err);
    if (rc == TD_UNREADABLE) td_error_name_file(run->host->err, run->data);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(converters); i++)
        if (!wanted || strcmp(wanted, converters[i]->format) == 0)
            rc = build_file(run, converters[i], &data, output_folder, &outputs[i]);
    for (output_file *file = outputs; file < outputs + TD_COUNT(outputs); file++) {
        if (rc == SQLITE_OK && file->path) rc = td_output_commit(&file->output, files);
        td_output_close(&file->output);
        sqlite3_free(file->path);
    }
    td_folder_free(&data);
    if (rc != SQLITE_OK || files->size > 0 || files->failed) return rc;
    return td_fail(run->host->err, SQLITE_ERROR,
                   "%s: no %s data found. data2db reads step<N>/rank<N>/dump.json and "
                   "<time>-rank<N>-<id>/*.csv; trenddb load reads much else",
                   run->data, wanted ? wanted : "dump or monitor");
}

int td_data2db(td_db *host, const td_data2db_request *request, td_buffer *result) {
    td_conversion run = {.host = host, .data = request->data, .progress = request->progress};
    td_buffer files = {0};
    int rc = read_options(&run, request->options);
    if (rc == SQLITE_OK) rc = convert_all(&run, request->output, &files);
    if (rc == SQLITE_OK) rc = td_buffer_status(&files);
    if (rc == SQLITE_OK) {
        td_buffer_add_string(result, "{\"files\":[");
        td_buffer_add(result, td_buffer_text(&files));
        td_buffer_add_char(result, ']');
        td_summary_write_warnings(&run.summary, result);
        td_buffer_add_char(result, '}');
    }
    td_buffer_free(&files);
    td_summary_free(&run.summary);
    td_options_free(&run.options);
    return rc;
}
