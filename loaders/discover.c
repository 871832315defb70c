#include "loaders/discover.h"

#include "loaders/base/folder.h"
#include "loaders/base/path.h"
#include "loaders/formats/format.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 4096 };

/* The search below one of the paths given. */
typedef struct search {
    td_discovery *discovery;
    int argument;
    td_buffer path;
    size_t known; /* files of a known format, chosen or not */
    td_map taken; /* the paths of the current folder's known files */
} search;

/* A folder that cannot be listed becomes a job, so that it is refused like an unreadable file. */
static int load_folder(td_task *task) {
    td_folder folder;
    int rc = td_folder_list(&folder, td_text_of(td_job_path(task->job)), task->err);
    td_folder_free(&folder);
    return rc;
}

static const td_format unlisted_folder = {.name = "folder", .load = load_folder};

static td_text without_gz(td_text path) {
    td_text_cut_suffix(&path, ".gz");
    return path;
}

static int take(search *at, const td_file *file) {
    return td_map_put(&at->taken, td_text_of(file->path), 0) ? SQLITE_OK : SQLITE_NOMEM;
}

static int find_companions(search *at, td_job *job) {
    const char *const *names = job->format->file_names;
    td_text path = without_gz(td_text_of(td_job_path(job)));
    if (!names[TD_MAIN_FILE] || !td_text_is(td_path_name(path, 0), names[TD_MAIN_FILE]))
        return SQLITE_OK;
    int rc = SQLITE_OK;
    for (int file = TD_MAIN_FILE + 1; rc == SQLITE_OK && file < TD_JOB_FILES; file++) {
        rc = td_jobs_find_beside(&at->discovery->jobs, path, td_text_of(names[file]),
                                 &job->files[file]);
        if (rc == SQLITE_OK && job->files[file].path) rc = take(at, &job->files[file]);
    }
    return rc;
}

static int add_job(search *at, const td_format *format, td_file file) {
    const td_options *options = at->discovery->options;
    td_job job = td_job_make(format, file);
    job.argument = at->argument;
    at->known++;
    int rc = take(at, &file);
    if (rc == SQLITE_OK && format->locate)
        rc = format->locate(without_gz(td_text_of(file.path)), options, &job);
    if (rc == SQLITE_OK) rc = find_companions(at, &job);
    if (rc != SQLITE_OK) return rc;

    /* Where the path tells, the file is chosen as a whole; otherwise record by record. */
    if (job.rank == TD_NO_INT) job.ranks = &options->ranks;
    if (job.step == TD_NO_INT) job.steps = &options->steps;
    if ((job.rank == TD_NO_INT || td_ranges_contain(&options->ranks, job.rank)) &&
        (job.step == TD_NO_INT || td_ranges_contain(&options->steps, job.step)))
        return td_jobs_add(&at->discovery->jobs, &job);
    return SQLITE_OK;
}

/* Adds the file at the current path if its name tells its format. */
static int try_file(search *at) {
    td_candidate candidate = {.path = without_gz(td_buffer_text(&at->path))};
    const td_format *format = td_format_detect(&candidate, at->discovery->options->format);
    /* dump.json sorts before dump.json.gz, which is then only a copy. */
    if (!format || td_map_find(&at->taken, candidate.path)) return SQLITE_OK;
    td_file file;
    int rc = td_jobs_find_file(&at->discovery->jobs, at->path.data, &file);
    return rc == SQLITE_OK && file.path ? add_job(at, format, file) : rc;
}

static bool is_own_database(const search *at) {
    static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};
    td_text path = td_buffer_text(&at->path);
    if (!at->discovery->database || !td_text_cut_prefix(&path, at->discovery->database))
        return false;
    for (size_t i = 0; i < TD_COUNT(suffixes); i++)
        if (td_text_is(path, suffixes[i])) return true;
    return false;
}

static int ignore(search *at) {
    td_strings *ignored = &at->discovery->ignored;
    if (is_own_database(at)) return SQLITE_OK;
    const char *path = td_arena_copy(&at->discovery->jobs.arena, td_buffer_text(&at->path));
    if (!path || !TD_RESERVE(ignored->items, ignored->capacity, ignored->count + 1))
        return SQLITE_NOMEM;
    ignored->items[ignored->count++] = path;
    return SQLITE_OK;
}

static int step_into(search *at, size_t folder_size, const char *name) {
    at->path.size = folder_size;
    td_buffer_add_char(&at->path, '/');
    td_buffer_add_string(&at->path, name);
    return td_buffer_string(&at->path) ? SQLITE_OK : SQLITE_NOMEM;
}

static int search_folder(search *at, const struct stat *status);

/* Hidden folders hold no input, and dump_tensor_data may hold a million files. */
static int search_or_ignore(search *at, const char *name) {
    struct stat status;
    bool is_folder = stat(at->path.data, &status) == 0 && S_ISDIR(status.st_mode);
    if (!is_folder || name[0] == '.' || strcmp(name, "dump_tensor_data") == 0) return ignore(at);
    return search_folder(at, &status);
}

static int search_names(search *at, const td_folder *folder) {
    size_t folder_size = at->path.size;
    td_map outer_taken = at->taken;
    at->taken = (td_map){0};
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < folder->count; i++) {
        rc = step_into(at, folder_size, folder->names[i]);
        if (rc == SQLITE_OK) rc = try_file(at);
    }
    for (size_t i = 0; rc == SQLITE_OK && i < folder->count; i++) {
        rc = step_into(at, folder_size, folder->names[i]);
        if (rc == SQLITE_OK && !td_map_find(&at->taken, td_buffer_text(&at->path)))
            rc = search_or_ignore(at, folder->names[i]);
    }
    td_map_free(&at->taken);
    at->taken = outer_taken;
    return rc;
}

static int search_folder(search *at, const struct stat *status) {
    uint64_t identity[2] = {status->st_dev, status->st_ino};
    bool *is_visited = td_map_put(&at->discovery->visited, TD_KEY(identity), sizeof *is_visited);
    if (!is_visited) return SQLITE_NOMEM;
    if (*is_visited) return SQLITE_OK;
    *is_visited = true;

    td_folder folder;
    int rc = td_folder_list(&folder, td_buffer_text(&at->path), at->discovery->err);
    if (rc == SQLITE_OK) {
        rc = search_names(at, &folder);
    } else if (rc == TD_UNREADABLE) {
        td_file file = {td_arena_copy(&at->discovery->jobs.arena, td_buffer_text(&at->path)), 0, 0};
        rc = file.path ? add_job(at, &unlisted_folder, file) : SQLITE_NOMEM;
    }
    td_folder_free(&folder);
    return rc;
}

/* A file that the user names is also judged by how it begins. */
static int detect_named_file(search *at, const td_format **format) {
    td_discovery *discovery = at->discovery;
    td_input input;
    int rc = td_input_open(&input, at->path.data, NULL, discovery->err);
    if (rc == SQLITE_OK) {
        td_candidate candidate = {without_gz(td_buffer_text(&at->path)), td_input_window(&input)};
        if (candidate.head.size > HEAD_BYTES) candidate.head.size = HEAD_BYTES;
        *format = td_format_detect(&candidate, discovery->options->format);
    }
    td_input_close(&input);
    if (rc != SQLITE_OK || *format) return rc;
    return td_fail(discovery->err, SQLITE_ERROR,
                   "its format is not known; name it with the option format");
}

static int search_named_file(search *at) {
    td_discovery *discovery = at->discovery;
    const td_format *format = NULL;
    td_file file;
    /* Closing any descriptor of a database would drop this process's locks on it. */
    if (td_path_same_file(at->path.data, discovery->database))
        return td_fail(discovery->err, SQLITE_ERROR, "it is the database being loaded into");
    int rc = td_jobs_find_file(&discovery->jobs, at->path.data, &file);
    if (rc != SQLITE_OK) return rc;
    if (!file.path)
        return td_fail(discovery->err, SQLITE_ERROR, "it is neither a file nor a folder");
    rc = detect_named_file(at, &format);
    return rc == SQLITE_OK ? add_job(at, format, file) : rc;
}

static int search_named_folder(search *at, const struct stat *status) {
    td_discovery *discovery = at->discovery;
    size_t ignored_before = discovery->ignored.count;
    size_t visited_before = discovery->visited.count;
    int rc = search_folder(at, status);
    bool is_repeat = discovery->visited.count == visited_before;
    if (rc != SQLITE_OK || at->known > 0 || is_repeat || discovery->options->follow) return rc;

    if (discovery->ignored.count == ignored_before)
        return td_fail(discovery->err, SQLITE_ERROR, "nothing to load: the folder is empty");
    const char *wanted = discovery->options->format;
    return td_fail(discovery->err, SQLITE_ERROR,
                   "nothing to load: the folder has no file of %s%s, only others such as %s",
                   wanted ? "the format " : "a known format", wanted ? wanted : "",
                   discovery->ignored.items[ignored_before]);
}

static int search_path(td_discovery *discovery, const char *path, int argument) {
    search at = {.discovery = discovery, .argument = argument};
    struct stat status;
    char *absolute = realpath(path, NULL);
    int rc;
    if (!absolute || stat(absolute, &status) != 0) {
        rc = td_fail_errno(discovery->err, SQLITE_ERROR, "cannot be loaded");
    } else {
        td_buffer_add_string(&at.path, absolute);
        if (!td_buffer_string(&at.path))
            rc = SQLITE_NOMEM;
        else
            rc = S_ISDIR(status.st_mode) ? search_named_folder(&at, &status)
                                         : search_named_file(&at);
    }
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM) td_error_name_file(discovery->err, path);
    free(absolute);
    td_map_free(&at.taken);
    td_buffer_free(&at.path);

    return rc;
}

/* A file may have been named by itself and found in a folder too. */
static int drop_repeats(td_jobs *jobs) {
    td_map seen = {0};
    size_t kept = 0;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < jobs->count; i++) {
        if (!td_map_put(&seen, without_gz(td_text_of(td_job_path(&jobs->items[i]))), 0))
            rc = SQLITE_NOMEM;
        if (seen.count > kept) jobs->items[kept++] = jobs->items[i];
    }
    jobs->count = kept;
    td_map_free(&seen);
    return rc;
}

int td_discover(td_discovery *discovery, const char *path) {
    const td_strings *more = &discovery->options->more_paths;
    td_jobs *jobs = &discovery->jobs;
    int rc = search_path(discovery, path, 0);
    for (size_t i = 0; rc == SQLITE_OK && i < more->count; i++)
        rc = search_path(discovery, more->items[i], (int)i + 1);
    if (rc != SQLITE_OK) return rc;
    td_jobs_sort(jobs);
    return more->count > 0 ? drop_repeats(jobs) : SQLITE_OK;
}

void td_discovery_free(td_discovery *discovery) {
    td_jobs_free(&discovery->jobs);
    td_map_free(&discovery->visited);
    free(discovery->ignored.items);
}
