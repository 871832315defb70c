#include "loaders/formats/flight/attempts.h"

#include "loaders/base/map.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"

#include <stdlib.h>

enum {
    NS_IN_SECOND = 1000000000,
    /* JSON that is written this soon after a pickle is the same dump, without its stacks. */
    SAME_DUMP_SECONDS = 60,
};

typedef struct dump {
    td_job *job;
    td_text path;
    td_text stem; /* the path up to the rank */
    int64_t rank, seconds;
} dump;

typedef struct choice {
    td_map holders;  /* the path of the dump that each rank has so far */
    td_map left_out; /* folders, stems and files, each with the path that displaced it */
} choice;

static td_text rank_digits(td_text path) {
    static const char *const extensions[] = {".json", ".pkl", ".pickle"};
    td_text name = td_path_name(td_path_unpacked(path), 0);
    for (size_t i = 0; i < TD_COUNT(extensions); i++)
        td_text_cut_suffix(&name, extensions[i]);
    const char *start = td_text_end(name);
    while (start > name.data && td_is_digit(start[-1]))
        start--;
    return td_text_between(start, td_text_end(name));
}

int64_t td_flight_rank_of(td_text path) {
    int64_t rank;
    return td_parse_digits(rank_digits(path), &rank) ? rank : TD_NO_INT;
}

static td_text stem_of(td_text path) {
    return td_text_between(path.data, rank_digits(path).data);
}

static dump describe(td_job *job) {
    td_text path = td_text_of(td_job_path(job));
    bool is_json = td_text_ends_with(td_path_unpacked(path), ".json");
    int64_t seconds = job->files[TD_MAIN_FILE].modified_ns / NS_IN_SECOND;
    return (dump){job, path, stem_of(path), td_flight_rank_of(path),
                  is_json ? seconds - SAME_DUMP_SECONDS : seconds};
}

/* Copies may all have one time, and then the later path is the later attempt. */
static int compare_latest_first(const void *a, const void *b) {
    const dump *left = a;
    const dump *right = b;
    int order = td_compare_ints(right->seconds, left->seconds);
    return order ? order : td_compare_ints(right->job - left->job, 0);
}

/* The path that displaced this one or its attempt, or NULL. */
static const char *find_displacer(const choice *chosen, td_text path) {
    const char *const *found = td_map_find(&chosen->left_out, path);
    if (!found) found = td_map_find(&chosen->left_out, stem_of(path));
    for (size_t i = 0; !found && i < path.size; i++)
        if (path.data[i] == '/')
            found = td_map_find(&chosen->left_out, (td_text){path.data, i + 1});
    return found ? *found : NULL;
}

/* What tells the attempt of `own` from that of `other`: the first folder that differs, or else the
 * start of its name. If they differ only in form, it is the one file. */
static td_text attempt_of(const dump *own, td_text other) {
    size_t same = 0;
    while (same < own->path.size && own->path.data[same] == other.data[same])
        same++;
    const char *slash = strchr(own->path.data + same, '/');
    if (slash) return td_text_between(own->path.data, slash + 1);
    bool has_own_stem = !td_text_equal(own->stem, stem_of(other)) &&
                        !td_text_ends_with(own->stem, "/"); /* that would be the whole folder */
    return has_own_stem ? own->stem : own->path;
}

static int offer(choice *chosen, const dump *own) {
    if (find_displacer(chosen, own->path)) return SQLITE_OK;
    td_text *holder = td_map_put(&chosen->holders, TD_KEY(own->rank), sizeof *holder);
    if (!holder) return SQLITE_NOMEM;
    if (!holder->data || find_displacer(chosen, *holder)) {
        *holder = own->path;
        return SQLITE_OK;
    }
    /* Two arguments may lead to one file. */
    if (td_text_equal(td_path_unpacked(*holder), td_path_unpacked(own->path))) return SQLITE_OK;
    const char **by = td_map_put(&chosen->left_out, attempt_of(own, *holder), sizeof *by);
    if (by) *by = holder->data;
    return by ? SQLITE_OK : SQLITE_NOMEM;
}

static int choose(dump *dumps, size_t count) {
    choice chosen = {0};
    int rc = SQLITE_OK;
    qsort(dumps, count, sizeof *dumps, compare_latest_first);
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++)
        rc = offer(&chosen, &dumps[i]);
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++)
        dumps[i].job->left_out_for = find_displacer(&chosen, dumps[i].path);
    td_map_free(&chosen.holders);
    td_map_free(&chosen.left_out);
    return rc;
}

static bool is_found(const td_job *job, const td_format *format) {
    return job->format == format && !job->is_named;
}

int td_flight_choose_attempt(td_jobs *jobs, const td_format *format) {
    size_t count = 0;
    for (size_t i = 0; i < jobs->count; i++)
        count += is_found(&jobs->items[i], format);
    if (count == 0) return SQLITE_OK;
    dump *dumps = calloc(count, sizeof *dumps);
    if (!dumps) return SQLITE_NOMEM;

    td_jobs_sort(jobs);
    dump *next = dumps;
    for (size_t i = 0; i < jobs->count; i++)
        if (is_found(&jobs->items[i], format)) *next++ = describe(&jobs->items[i]);
    int rc = choose(dumps, count);
    free(dumps);
    return rc;
}
