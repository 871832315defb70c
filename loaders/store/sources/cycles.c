#include "loaders/store/sources/cycles.h"

#include "loaders/store/sources/cycles.sql.h"
#include "schema/registry.h"

/* Without steps, only time tells a later cycle from a run that got the same pid. */
#define LONGEST_PAUSE_NS (INT64_C(3600) * 1000000000)

typedef struct cycle {
    td_profile_extent extent;
    int64_t rank;
} cycle;

static bool overlap(td_range a, td_range b) {
    return a.first <= b.last && b.first <= a.last;
}

static bool follow_each_other(td_profile_extent a, td_profile_extent b) {
    if (a.time.first > a.time.last || overlap(a.time, b.time)) return false;
    if (a.steps.last != TD_NO_STEP && b.steps.last != TD_NO_STEP) return !overlap(a.steps, b.steps);
    td_range near = {a.time.first - LONGEST_PAUSE_NS, a.time.last + LONGEST_PAUSE_NS};
    return overlap(near, b.time);
}

int td_cycles_describe(td_db *db, int64_t source, td_profile_info *profile) {
    enum { PROCESS, START, END, FIRST_STEP, LAST_STEP };
    sqlite3_stmt *row = NULL;
    *profile = (td_profile_info){.process = ""};
    int rc = td_db_query(db, describe_profile_sql, TD_TUPLE(td_int(source)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    td_text process;
    rc = td_column_text(row, PROCESS, &process);
    if (rc == SQLITE_OK)
        sqlite3_snprintf(sizeof profile->process, profile->process, "%s", process.data);
    profile->extent.time = (td_range){td_column_int(row, START), td_column_int(row, END)};
    profile->extent.steps =
        (td_range){td_column_int(row, FIRST_STEP), td_column_int(row, LAST_STEP)};
    profile->has_steps = profile->extent.steps.last != TD_NO_STEP;
    td_db_stop(row);
    return rc;
}

int td_cycles_follow(td_db *db, const td_profile_info *profile, int64_t source, bool *do_follow) {
    td_profile_info other;
    *do_follow = false;
    int rc = td_cycles_describe(db, source, &other);
    if (rc != SQLITE_OK || !*other.process || strcmp(other.process, profile->process) != 0)
        return rc;
    /* A merge copies events last, so one without any is of the same shard, whose load judged it. */
    bool has_events = other.extent.time.first <= other.extent.time.last;
    *do_follow = !has_events || follow_each_other(profile->extent, other.extent);
    return SQLITE_OK;
}

int td_cycles_order(td_db *db, const td_profile_info *profile, int64_t source, int *order) {
    sqlite3_stmt *row = NULL;
    *order = 0;
    int rc = td_db_query(db, find_time_sql, TD_TUPLE(td_int(source)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    td_range own = profile->extent.time;
    td_range other = {td_column_int(row, 0), td_column_int(row, 1)};
    td_db_stop(row);
    if (own.first <= own.last && other.first != TD_NO_INT && !overlap(own, other))
        *order = TD_COMPARE(own.first, other.first);
    return SQLITE_OK;
}

static int note_process(td_sources *sources, sqlite3_stmt *row) {
    td_text process;
    sources->last_profile = td_column_int(row, 0);
    int rc = td_column_text(row, 1, &process);
    if (rc != SQLITE_OK || !process.data) return rc;
    int64_t *latest = td_map_put(&sources->processes, process, sizeof *latest);
    if (latest) *latest = sources->last_profile;
    return latest ? SQLITE_OK : SQLITE_NOMEM;
}

static int note_new_processes(td_sources *sources) {
    sqlite3_stmt *row = NULL;
    int rc =
        td_db_query(sources->db, list_processes_sql, TD_TUPLE(td_int(sources->last_profile)), &row);
    while (rc == SQLITE_ROW && (rc = note_process(sources, row)) == SQLITE_OK)
        rc = td_db_next(sources->db, row);
    td_db_stop(row);
    return td_done(rc);
}

/* Finds a cycle that this load has named too, but has not read because it is unchanged. */
static int find_unchanged(td_sources *sources, const td_profile_info *profile, int64_t *rank) {
    int rc = note_new_processes(sources);
    const int64_t *latest = td_map_find(&sources->processes, td_text_of(profile->process));
    if (rc != SQLITE_OK || !latest) return rc;
    int64_t its_rank = TD_NO_INT;
    bool do_follow = false;
    rc = td_db_select_int(sources->db, find_cycle_rank_sql, TD_TUPLE(td_int(*latest)), &its_rank);
    if (rc == SQLITE_OK) rc = td_cycles_follow(sources->db, profile, *latest, &do_follow);
    if (do_follow && td_map_find(&sources->profile_ranks, TD_KEY(its_rank))) *rank = its_rank;
    return rc;
}

int td_cycles_find_rank(td_sources *sources, const td_profile_info *profile, int64_t *rank) {
    *rank = TD_NO_INT;
    if (!*profile->process) return SQLITE_OK;
    const cycle *latest = td_map_find(&sources->cycles, td_text_of(profile->process));
    if (!latest) return find_unchanged(sources, profile, rank);
    if (follow_each_other(profile->extent, latest->extent)) *rank = latest->rank;
    return SQLITE_OK;
}

int td_cycles_remember(td_sources *sources, const td_profile_info *profile, int64_t rank) {
    cycle *latest = td_map_put(&sources->cycles, td_text_of(profile->process), sizeof *latest);
    if (!latest) return SQLITE_NOMEM;
    *latest = (cycle){profile->extent, rank};
    return SQLITE_OK;
}

/* All the profiles that hold step -1 of a rank, while they are cycles that have come in turn. */
typedef struct series {
    td_profile_info first;
    int64_t source, end_ns; /* of the latest; no source if the series is broken */
} series;

int td_cycles_begin_series(td_sources *sources, const td_profile_info *profile, int64_t source,
                           int64_t rank) {
    if (profile->has_steps || !*profile->process) return SQLITE_OK;
    series *own = td_map_put(&sources->series, TD_KEY(rank), sizeof *own);
    if (own) *own = (series){*profile, source, profile->extent.time.last};
    return own ? SQLITE_OK : SQLITE_NOMEM;
}

bool td_cycles_continue_series(td_sources *sources, const td_profile_info *profile, int64_t source,
                               int64_t rank) {
    series *own = td_map_find(&sources->series, TD_KEY(rank));
    if (!own || !own->source) return false;
    bool does = own->source == source ||
                (strcmp(own->first.process, profile->process) == 0 &&
                 profile->extent.time.first > own->end_ns &&
                 follow_each_other(profile->extent, own->first.extent) && !profile->has_steps);
    own->source = does ? source : 0;
    own->end_ns = profile->extent.time.last;
    return does;
}
