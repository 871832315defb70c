#include "loaders/formats/ascend/ascend.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/ascend/ascend_csv.h"
#include "loaders/formats/ascend/ascend_db.h"
#include "loaders/formats/ascend/ascend_files.h"
#include "loaders/formats/ascend_raw/collection.h"
#include "loaders/formats/format.h"
#include "loaders/formats/trace/trace.h"
#include "loaders/profile/load.h"
#include "loaders/read/database.h"
#include "loaders/read/json/json.h"

static bool is_collection(td_text name) {
    return td_text_starts_with(name, "PROF_");
}

static bool is_output_folder(td_text name) {
    return td_text_is(name, "ASCEND_PROFILER_OUTPUT") ||
           td_text_is(name, "mindstudio_profiler_output");
}

static bool is_rank_folder(td_text name) {
    return td_text_ends_with(name, "_ascend_pt") || td_text_ends_with(name, "_ascend_ms");
}

/* msprof_<time>.db is one of several exports of a collection; any other is that of a rank. */
static bool is_database_of_a_rank(td_text name) {
    enum { TIMED_NAME_SIZE = sizeof "msprof_YYYYMMDDhhmmss.db" - 1 };
    bool is_timed = td_text_starts_with(name, "msprof_") && name.size >= TIMED_NAME_SIZE;
    return !is_timed && td_ascend_is_database(td_ascend_kind_of(name));
}

/* A collection that has been renamed. */
static bool has_host_and_device(const td_folder *listing) {
    bool has_host = false;
    bool has_device = false;
    for (size_t i = 0; i < listing->count; i++) {
        int64_t device;
        has_host |= strcmp(listing->names[i], "host") == 0;
        has_device |= td_numbered_name(td_text_of(listing->names[i]), "device_", &device);
    }
    return has_host && has_device;
}

/* The name alone does not decide: users give such names to the folder of a whole cluster too. */
bool td_ascend_owns_folder(td_text name, const td_folder *listing) {
    if (!is_rank_folder(name) && !is_collection(name))
        return is_output_folder(name) || has_host_and_device(listing);
    for (size_t i = 0; i < listing->count; i++) {
        td_text entry = td_text_of(listing->names[i]);
        if (is_rank_folder(entry) || (is_collection(entry) && is_collection(name))) return false;
    }
    return true;
}

/* Databases that lie together in a plain folder are of different ranks, so each is a job. */
static int gather(td_text folder, const td_folder *listing, td_strings *paths, td_strings *chosen,
                  td_arena *arena) {
    size_t databases = 0;
    for (size_t i = 0; listing && i < listing->count; i++) {
        td_text name = td_text_of(listing->names[i]);
        if (is_collection(name)) return SQLITE_OK; /* the loose files were exported from it */
        databases += is_database_of_a_rank(name);
    }
    return databases > 1 ? SQLITE_OK : td_ascend_choose(folder, paths, chosen, arena);
}

static bool matches(const td_candidate *file) {
    if (!file->head.data) return false;
    if (td_text_starts_with(file->head, TD_SQLITE_MAGIC))
        return td_ascend_kind_of(file->path) || td_text_has(file->head, "STRING_IDS");
    const td_ascend_kind *kind = td_ascend_kind_of(file->path);
    return kind ? kind->covers != 0 : td_ascend_is_csv_header(file->head);
}

static bool recognizes(const td_candidate *file) {
    return is_database_of_a_rank(td_path_name(file->path, 0));
}

static bool reserves_name(td_text path) {
    return td_ascend_kind_of(path) != NULL;
}

static int find_rank_id(void *rank, td_json *json, const td_json_value *member) {
    (void)json;
    if (td_text_is(member->key, "rank_id")) *(int64_t *)rank = td_known_id(td_json_int(member));
    return SQLITE_OK;
}

/* A file that cannot be read leaves `*rank` as it is, and is no error. */
static int read_rank_id(td_text folder, const char *inner, const char *name, int64_t *rank) {
    td_error unread;
    char *path = sqlite3_mprintf("%.*s/%s%s", (int)folder.size, folder.data, inner, name);
    int rc = path ? td_json_read_members(path, NULL, find_rank_id, rank, &unread) : SQLITE_NOMEM;
    sqlite3_free(path);
    return rc == SQLITE_NOMEM ? rc : SQLITE_OK;
}

/* The number in profiler_info_3.json or ascend_pytorch_profiler_3.db. */
static void read_rank_in_name(td_text path, int64_t *rank) {
    td_text name = td_path_name(path, 0);
    td_text stem = td_text_take_first(&name, '.');
    if (*rank != TD_NO_INT || !td_text_has(stem, "profiler_")) return;
    td_numbered_name(td_text_take_last(&stem, '_'), "", rank);
}

static int search_for_rank(td_text folder, td_job *job);

static int search_collection(td_text folder, const char *entry, td_job *job) {
    char *path = sqlite3_mprintf("%.*s/%s", (int)folder.size, folder.data, entry);
    int rc = path ? search_for_rank(td_text_of(path), job) : SQLITE_NOMEM;
    sqlite3_free(path);
    return rc;
}

static int read_rank_of(td_text folder, const char *entry, td_job *job) {
    td_text name = td_text_of(entry);
    int64_t device;
    if (job->rank == TD_NO_INT && td_text_starts_with(name, "profiler_info")) {
        int rc = read_rank_id(folder, "", entry, &job->rank);
        read_rank_in_name(name, &job->rank);
        return rc;
    }
    if (job->likely_rank != TD_NO_INT) return SQLITE_OK;
    if (is_collection(name) && is_rank_folder(td_path_name(folder, 0)))
        return search_collection(folder, entry, job);
    if (td_text_is(name, "host"))
        return read_rank_id(folder, entry, "/info.json", &job->likely_rank);
    if (!td_numbered_name(name, "device_", &device)) return SQLITE_OK;
    char info[40];
    sqlite3_snprintf(sizeof info, info, "/info.json.%lld", (long long)device);
    return read_rank_id(folder, entry, info, &job->likely_rank);
}

static int search_for_rank(td_text folder, td_job *job) {
    td_folder listing;
    td_error unlisted;
    int rc = td_folder_list(&listing, folder, &unlisted) == SQLITE_NOMEM ? SQLITE_NOMEM : SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < listing.count; i++)
        rc = read_rank_of(folder, listing.names[i], job);
    td_folder_free(&listing);
    return rc;
}

static bool lies_within_profile(td_text folder) {
    static const char *const inner[] = {"timeline", "summary", "analyze", NULL};
    td_text name = td_path_name(folder, 0);
    return is_output_folder(name) || td_text_is_among(name, inner) ||
           td_text_starts_with(name, "device_") ||
           (is_collection(name) && is_rank_folder(td_path_name(folder, 1)));
}

/* A rank that a database records overrides that of info.json, which is thus only the likely
 * rank. */
static int locate(td_text path, const td_options *options, td_job *job) {
    (void)options;
    td_text folder = job->is_folder ? path : td_path_folder(path);
    int rc = search_for_rank(folder, job);
    while (rc == SQLITE_OK && lies_within_profile(folder)) {
        folder = td_path_folder(folder);
        rc = search_for_rank(folder, job);
    }
    for (int file = 0; file < job->file_count; file++) {
        td_text file_path = td_text_of(job->files[file].path);
        if (td_ascend_is_database(td_ascend_kind_of(file_path)))
            read_rank_in_name(file_path, &job->rank);
    }
    return rc;
}

static int refuse_unexported(td_profile *profile, const char *path) {
    if (is_collection(td_path_name(td_text_of(path), 0)))
        return td_fail(profile->task->err, TD_DAMAGED,
                       "it is a raw msprof collection, but has neither slices in host/data or "
                       "device_<N>/data nor an export");
    return td_fail(
        profile->task->err, TD_DAMAGED,
        "it has no exported timeline, table or database; have the profiler analyse it first");
}

static td_profile_reader *choose(const td_job *job, int file) {
    if (job->is_folder && file == TD_MAIN_FILE) {
        if (td_raw_is_among(job)) return td_raw_read_collections;
        return job->file_count == 1 ? refuse_unexported : NULL;
    }
    td_text path = td_path_unpacked(td_text_of(job->files[file].path));
    const td_ascend_kind *kind = td_ascend_kind_of(path);
    if (kind) return kind->read;
    if (job->is_folder) return NULL; /* a part of a raw collection */
    if (td_text_ends_with(path, ".json")) return td_trace_read;
    return td_text_ends_with(path, ".csv") ? td_ascend_read_csv : td_ascend_read_database;
}

static int load(td_task *task) {
    return td_profile_load(task, choose);
}

/* The raw slices in `data` are listed by the survey of ascend_raw/, and only if it needs them. */
static const char *const raw_folders[] = {"data", "sqlite", "FRAMEWORK", "logs", NULL};

const td_format td_ascend_format = {
    .name = "ascend",
    .family = "profile",
    .matches = matches,
    .recognizes = recognizes,
    .reserves_name = reserves_name,
    .owns_folder = td_ascend_owns_folder,
    .gather = gather,
    .skipped_owned_folders = raw_folders,
    .locate = locate,
    .load = load,
};
