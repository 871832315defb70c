#include "loaders/load/search.h"

#include "loaders/base/path.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_COMPANIONS = 4 };

typedef struct search {
    td_discovery *discovery;
    const char *wanted; /* the `format` option */
    int argument;
    size_t argument_size; /* the current path starts with so many bytes of the given one */
    bool is_named_file;
    td_buffer path; /* of the current file or folder */
    td_buffer name; /* scratch space */
} search;

/* What has become of the files of one folder. */
typedef struct folder_files {
    td_map taken;    /* paths that belong to a job */
    td_strings left; /* the others */
} folder_files;

/* A folder that cannot be listed becomes a job, so that it is refused like an unreadable file. */
static int load_folder(td_task *task) {
    td_folder folder;
    int rc = td_folder_list(&folder, td_text_of(td_job_path(task->job)), task->err);
    td_folder_free(&folder);
    return rc;
}

static const td_format unlisted_folder = {.name = "folder", .load = load_folder};

static const char *keep_path(search *at) {
    return td_arena_copy(&at->discovery->jobs.arena, td_buffer_text(&at->path));
}

static int add_job(search *at, const td_format *format, td_file *files, size_t count,
                   bool is_folder) {
    td_jobs *jobs = &at->discovery->jobs;
    td_job job;
    for (size_t i = 0; i < count; i++)
        if (!files[i].format) files[i].format = format->name;
    int rc =
        files[TD_MAIN_FILE].path ? td_jobs_make(jobs, format, files, count, &job) : SQLITE_NOMEM;
    if (rc != SQLITE_OK) return rc;
    job.argument = at->argument;
    job.searched = (td_text){td_job_path(&job), at->argument_size};
    job.is_folder = is_folder;
    job.is_named = at->is_named_file;
    if (format->locate)
        rc = format->locate(td_path_unpacked(job.origin), at->discovery->options, &job);
    return rc == SQLITE_OK ? td_jobs_add(jobs, &job) : rc;
}

/* Adds the file at `path` with its companions, and notes their paths in `taken`. */
static int add_file(search *at, const td_format *format, const char *path, td_map *taken) {
    td_jobs *jobs = &at->discovery->jobs;
    td_file files[1 + MOST_COMPANIONS];
    int count = 1;
    int rc = td_jobs_find_file(jobs, path, &files[TD_MAIN_FILE]);
    if (rc != SQLITE_OK || !files[TD_MAIN_FILE].path) return rc;
    for (; rc == SQLITE_OK && format->name_companion && count <= MOST_COMPANIONS; count++) {
        at->name.size = 0;
        const char *role =
            format->name_companion(td_path_unpacked(td_text_of(path)), count, &at->name);
        if (!role) break;
        rc = td_jobs_find_beside(jobs, td_text_of(path), td_buffer_text(&at->name), &files[count]);
        files[count].format = role;
    }
    for (int i = 0; rc == SQLITE_OK && i < count; i++)
        if (at->name.failed || (files[i].path && !td_map_put(taken, td_text_of(files[i].path), 0)))
            rc = SQLITE_NOMEM;
    return rc == SQLITE_OK ? add_job(at, format, files, (size_t)count, false) : rc;
}

/* The folder's size is its number of files, so that it changes when one comes or goes. */
static int add_folder(search *at, const td_format *format, const td_strings *paths) {
    td_file *files = calloc(paths->count + 1, sizeof *files);
    if (!files) return SQLITE_NOMEM;
    size_t count = 1;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < paths->count; i++) {
        rc = td_jobs_find_file(&at->discovery->jobs, paths->items[i], &files[count]);
        count += files[count].path != NULL;
    }
    files[TD_MAIN_FILE] = (td_file){.path = keep_path(at), .bytes = (int64_t)count - 1};
    if (rc == SQLITE_OK) rc = add_job(at, format, files, count, true);
    free(files);
    return rc;
}

static bool is_own_database(const search *at) {
    static const char *const suffixes[] = {"", "-journal", "-wal", "-shm", NULL};
    td_text path = td_buffer_text(&at->path);
    return at->discovery->database && td_text_cut_prefix(&path, at->discovery->database) &&
           td_text_is_among(path, suffixes);
}

/* Sets the current path to `name` in its first `folder_size` bytes, or with NULL to those alone. */
static int set_path(search *at, size_t folder_size, const char *name) {
    at->path.size = folder_size;
    if (name) {
        td_buffer_add_char(&at->path, '/');
        td_buffer_add_string(&at->path, name);
    }
    return td_buffer_string(&at->path) ? SQLITE_OK : SQLITE_NOMEM;
}

/* NAME sorts before NAME.gz, which is then skipped as a copy. */
static int match_names(search *at, const td_folder *folder, td_map *taken) {
    size_t folder_size = at->path.size;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < folder->count; i++) {
        rc = set_path(at, folder_size, folder->names[i]);
        td_candidate candidate = {.path = td_path_unpacked(td_buffer_text(&at->path))};
        const td_format *format =
            rc == SQLITE_OK ? td_format_detect(at->discovery->formats, &candidate, at->wanted)
                            : NULL;
        if (format && !td_map_find(taken, candidate.path))
            rc = add_file(at, format, at->path.data, taken);
    }
    return rc == SQLITE_OK ? set_path(at, folder_size, NULL) : rc;
}

static int search_folder(search *at, const struct stat *status, const td_format *owner,
                         td_strings *owners_files);

static bool is_listed(const char *name, const char *const *names) {
    return names && td_text_is_among(td_text_of(name), names);
}

static bool is_worth_entering(const search *at, const char *name, const td_format *owner) {
    if (name[0] == '.' || (owner && is_listed(name, owner->skipped_owned_folders))) return false;
    for (td_format_list format = at->discovery->formats; *format; format++)
        if (is_listed(name, (*format)->skipped_folders)) return false;
    return true;
}

/* Enters the subfolders, and adds every other entry that is not taken to `left`. */
static int visit_entries(search *at, const td_folder *folder, const td_format *owner,
                         const td_map *taken, td_strings *left) {
    size_t folder_size = at->path.size;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < folder->count; i++) {
        struct stat status;
        rc = set_path(at, folder_size, folder->names[i]);
        if (rc != SQLITE_OK || td_map_find(taken, td_buffer_text(&at->path)) || is_own_database(at))
            continue;
        bool is_folder = stat(at->path.data, &status) == 0 && S_ISDIR(status.st_mode);
        if (is_folder && is_worth_entering(at, folder->names[i], owner))
            rc = search_folder(at, &status, owner, left);
        else
            rc = td_strings_add(left, keep_path(at));
    }
    return rc == SQLITE_OK ? set_path(at, folder_size, NULL) : rc;
}

static bool may_recognize(const search *at, const td_format *format, td_text path) {
    if (!format->recognizes || !td_format_is_wanted(format, at->wanted)) return false;
    for (td_format_list other = at->discovery->formats; *other; other++)
        if (*other != format && (*other)->reserves_name && (*other)->reserves_name(path))
            return false;
    return true;
}

int td_search_open_head(td_input *input, const char *path) {
    td_error ignored;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return SQLITE_OK;
    return td_input_open(input, path, NULL, &ignored) == SQLITE_NOMEM ? SQLITE_NOMEM : SQLITE_OK;
}

/* Offers a file that no format has taken to each `recognizes`. It is opened at most once. */
static int recognize(search *at, const char *path, td_map *taken) {
    td_text name = td_path_unpacked(td_text_of(path));
    if (td_map_find(taken, name)) return SQLITE_OK;

    td_input input = {0};
    bool was_opened = false;
    const td_format *found = NULL;
    int rc = SQLITE_OK;
    for (td_format_list next = at->discovery->formats; rc == SQLITE_OK && !found && *next; next++) {
        const td_format *format = *next;
        if (!may_recognize(at, format, name)) continue;
        td_candidate candidate = {.path = name, .stored_path = path, .rc = &rc};
        if (format->needs_head && format->needs_head(name)) {
            if (!was_opened) rc = td_search_open_head(&input, path);
            was_opened = true;
            if (input.data) candidate.head = td_input_window(&input);
        }
        if (rc == SQLITE_OK && format->recognizes(&candidate)) found = format;
    }
    td_input_close(&input);
    return found ? add_file(at, found, path, taken) : rc;
}

static void remove_nulls(td_strings *paths) {
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++)
        if (paths->items[i]) paths->items[kept++] = paths->items[i];
    paths->count = kept;
}

/* `listing` is NULL for a folder that `format` owns, which is a job even if nothing is chosen. */
static int gather(search *at, const td_format *format, const td_folder *listing, td_strings *left) {
    td_strings chosen = {0};
    int rc = format->gather(td_buffer_text(&at->path), listing, left, &chosen,
                            &at->discovery->jobs.arena);
    if (rc == SQLITE_OK && (chosen.count > 0 || !listing)) rc = add_folder(at, format, &chosen);
    free(chosen.items);
    remove_nulls(left);
    return rc;
}

/* Makes one job of the files that `is_of_folder` takes. It lists only the folder, with their total
 * size and latest time, so that it changes when one of them does. */
static int take_members(search *at, const td_format *format, const td_folder *listing,
                        td_strings *left) {
    size_t count_before = left->count;
    td_file folder = {0};
    for (size_t i = 0; i < left->count; i++) {
        td_text name = td_path_name(td_text_of(left->items[i]), 0);
        td_file file;
        if (!format->is_of_folder(listing, name) || !td_file_measure(left->items[i], &file))
            continue;
        folder.bytes += file.bytes;
        if (file.modified_ns > folder.modified_ns) folder.modified_ns = file.modified_ns;
        left->items[i] = NULL;
    }
    remove_nulls(left);
    if (left->count == count_before) return SQLITE_OK;
    folder.path = keep_path(at);
    return add_job(at, format, &folder, 1, true);
}

static int search_owned(search *at, const td_format *owner, const td_folder *listing,
                        folder_files *files) {
    int rc = visit_entries(at, listing, owner, &files->taken, &files->left);
    if (rc == SQLITE_OK) rc = gather(at, owner, NULL, &files->left);
    for (size_t i = 0; rc == SQLITE_OK && i < files->left.count; i++)
        rc = td_strings_add(&at->discovery->ignored, files->left.items[i]);
    return rc;
}

static int search_unowned(search *at, const td_folder *listing, folder_files *files) {
    td_format_list formats = at->discovery->formats;
    int rc = match_names(at, listing, &files->taken);
    if (rc == SQLITE_OK) rc = visit_entries(at, listing, NULL, &files->taken, &files->left);
    for (td_format_list format = formats; rc == SQLITE_OK && *format; format++)
        if ((*format)->gather && td_format_is_wanted(*format, at->wanted))
            rc = gather(at, *format, listing, &files->left);
    for (td_format_list format = formats; rc == SQLITE_OK && *format; format++)
        if ((*format)->is_of_folder && td_format_is_wanted(*format, at->wanted))
            rc = take_members(at, *format, listing, &files->left);

    for (size_t i = 0; rc == SQLITE_OK && i < files->left.count; i++) {
        const char *path = files->left.items[i];
        rc = recognize(at, path, &files->taken);
        if (rc == SQLITE_OK && !td_map_find(&files->taken, td_text_of(path)))
            rc = td_strings_add(&at->discovery->ignored, path);
    }
    return rc;
}

static int search_listing(search *at, const td_folder *listing, folder_files *files) {
    td_text name = td_path_name(td_buffer_text(&at->path), 0);
    for (td_format_list format = at->discovery->formats; *format; format++)
        if ((*format)->owns_folder && td_format_is_wanted(*format, at->wanted) &&
            (*format)->owns_folder(name, listing))
            return search_owned(at, *format, listing, files);
    return search_unowned(at, listing, files);
}

/* Below a folder that has an `owner`, files are only collected, in `owners_files`. */
static int search_folder(search *at, const struct stat *status, const td_format *owner,
                         td_strings *owners_files) {
    uint64_t identity[2] = {status->st_dev, status->st_ino};
    bool *is_visited = td_map_put(&at->discovery->visited, TD_KEY(identity), sizeof *is_visited);
    if (!is_visited) return SQLITE_NOMEM;
    if (*is_visited) return SQLITE_OK;
    *is_visited = true;

    td_folder folder;
    folder_files files = {0};
    int rc = td_folder_list(&folder, td_buffer_text(&at->path), at->discovery->err);
    if (rc == TD_UNREADABLE)
        rc = add_job(at, &unlisted_folder, &(td_file){.path = keep_path(at)}, 1, false);
    else if (rc == SQLITE_OK && owner)
        rc = visit_entries(at, &folder, owner, &files.taken, owners_files);
    else if (rc == SQLITE_OK)
        rc = search_listing(at, &folder, &files);
    td_map_free(&files.taken);
    free(files.left.items);
    td_folder_free(&folder);
    return rc;
}

/* A file that the user names is also judged by how it begins. */
static int detect_named_file(search *at, const td_format **format) {
    td_error *err = at->discovery->err;
    td_input input;
    int rc = td_input_open(&input, at->path.data, NULL, err);
    if (rc == SQLITE_OK) {
        td_candidate candidate = {td_path_unpacked(td_buffer_text(&at->path)),
                                  td_input_window(&input), at->path.data, &rc};
        *format = td_format_detect(at->discovery->formats, &candidate, at->wanted);
    }
    td_input_close(&input);
    if (rc != SQLITE_OK || *format) return rc;
    return td_fail(err, SQLITE_ERROR,
                   "its format is not known; load its folder, or name it with the option format");
}

static int search_named_file(search *at, const struct stat *status) {
    td_discovery *discovery = at->discovery;
    /* Closing any descriptor of a database would drop this process's locks on it. */
    if (td_path_same_file(at->path.data, discovery->database))
        return td_fail(discovery->err, SQLITE_ERROR, "it is the database being loaded into");
    if (!S_ISREG(status->st_mode))
        return td_fail(discovery->err, SQLITE_ERROR, "it is neither a file nor a folder");

    const td_format *format = NULL;
    td_map taken = {0};
    at->is_named_file = true;
    int rc = detect_named_file(at, &format);
    if (rc == SQLITE_OK) rc = add_file(at, format, at->path.data, &taken);
    td_map_free(&taken);
    return rc;
}

static int search_named_folder(search *at, const struct stat *status) {
    td_discovery *discovery = at->discovery;
    size_t jobs_before = discovery->jobs.count;
    size_t ignored_before = discovery->ignored.count;
    size_t visited_before = discovery->visited.count;
    int rc = search_folder(at, status, NULL, NULL);
    bool is_repeat = discovery->visited.count == visited_before;
    if (rc != SQLITE_OK || discovery->jobs.count > jobs_before || is_repeat ||
        discovery->options->allow_empty)
        return rc;

    if (discovery->ignored.count == ignored_before)
        return td_fail(discovery->err, SQLITE_ERROR, "nothing to load: the folder is empty");
    return td_fail(discovery->err, SQLITE_ERROR,
                   "nothing to load: the folder has no file of %s%s, only others such as %s",
                   at->wanted ? "the format " : "a known format", at->wanted ? at->wanted : "",
                   discovery->ignored.items[ignored_before]);
}

static int search_absolute(search *at) {
    struct stat status;
    if (!td_buffer_string(&at->path)) return SQLITE_NOMEM;
    if (stat(at->path.data, &status) != 0)
        return td_fail_errno(at->discovery->err, SQLITE_ERROR, "cannot be loaded");
    return S_ISDIR(status.st_mode) ? search_named_folder(at, &status)
                                   : search_named_file(at, &status);
}

static bool is_place_name(const search *at, td_text name) {
    for (td_format_list format = at->discovery->formats; *format; format++)
        if ((*format)->is_place_name && (*format)->is_place_name(name)) return true;
    return false;
}

/* The offset of the first name in `path` that gives a rank or a step. Symbolic links are not
 * resolved from there on, since their targets may have other names. */
static size_t find_place_names(const search *at, const char *path) {
    for (td_text rest = td_text_of(path); rest.data;) {
        td_text name = td_text_take_first(&rest, '/');
        bool is_normalized = !strstr(name.data, "/.") && !strstr(name.data, "//");
        if (is_normalized && is_place_name(at, name)) return (size_t)(name.data - path);
    }
    return strlen(path);
}

static int make_absolute(search *at, const char *path) {
    size_t resolved_size = find_place_names(at, path);
    td_buffer_add(&at->name, resolved_size > 0 ? (td_text){path, resolved_size} : td_text_of("."));
    if (!td_buffer_string(&at->name)) return SQLITE_NOMEM;
    char *resolved = realpath(at->name.data, NULL);
    if (!resolved) return td_fail_errno(at->discovery->err, SQLITE_ERROR, "cannot be loaded");
    td_buffer_add_string(&at->path, resolved);
    free(resolved);

    td_text kept = td_text_of(path + resolved_size);
    td_text_cut_suffix(&kept, "/");
    if (kept.size > 0 && at->path.size > 1) td_buffer_add_char(&at->path, '/');
    td_buffer_add(&at->path, kept);
    return SQLITE_OK;
}

int td_search(td_discovery *discovery, const char *path, int argument) {
    search at = {discovery, discovery->options->format, .argument = argument};
    int rc = make_absolute(&at, path);
    at.argument_size = at.path.size;
    if (rc == SQLITE_OK) rc = search_absolute(&at);
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM) td_error_name_file(discovery->err, path);

    td_buffer_free(&at.path);
    td_buffer_free(&at.name);
    return rc;
}

void td_discovery_free(td_discovery *discovery) {
    td_jobs_free(&discovery->jobs);
    td_map_free(&discovery->visited);
    free(discovery->ignored.items);
}
