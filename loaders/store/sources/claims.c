#include "loaders/store/sources/claims.h"

#include "loaders/base/path.h"
#include "loaders/store/sources/cycles.h"

#include "loaders/store/sources/claims.sql.h"

enum { MOST_CLAIMS = 50000 };

/* A row of find_holders. */
typedef struct holder {
    td_coverage_key key;
    int64_t origin_id, kind, is_part, started;
    td_text origin, path;
} holder;

/* What the holder of a rank and step is to the file that claims them. */
typedef enum relation {
    UNRELATED,     /* another start of the job, with another metric */
    SAME_RUN,      /* both keep their rows */
    OTHER_RUN,     /* an error, unless the load may replace it */
    EARLIER_START, /* of the same job; its rows give way */
    LATER_START,   /* of the same job; the new rows are dropped */
} relation;

static int find_origin(td_claims *claims) {
    td_db *db = claims->sources->db;
    td_tuple origin = TD_TUPLE(td_txt(claims->job->origin), td_int(claims->job->started));
    int rc = td_db_select_int(db, find_origin_sql, origin, &claims->origin_id);
    if (rc != SQLITE_OK || claims->origin_id != TD_NO_INT) return rc;
    rc = td_db_execute(db, add_origin_sql, origin);
    claims->origin_id = sqlite3_last_insert_rowid(db->handle);
    return rc;
}

static int read_holder(sqlite3_stmt *row, const td_claim *claim, holder *other) {
    *other = (holder){
        .key = {claim->key.rank, claim->key.step, td_column_int(row, 0), td_column_int(row, 1)},
        .origin_id = td_column_int(row, 2),
        .kind = td_column_int(row, 3),
        .is_part = td_column_int(row, 4),

        .started = td_column_int(row, 5),
    };
    int rc = td_column_text(row, 6, &other->origin);
    return rc == SQLITE_OK ? td_column_text(row, 7, &other->path) : rc;
}

static bool is_outside_steps(const td_claim *claim) {
    return claim->kind == TD_KIND_PROFILE && claim->key.step == TD_NO_STEP;
}

static relation classify(const td_claims *claims, const td_claim *claim, const holder *other) {
    const td_job *job = claims->job;
    if (other->kind != claim->kind || other->key.source == claims->source_id) return SAME_RUN;
    /* The files of successive steps each have some work outside their steps. */
    if (is_outside_steps(claim) && claims->is_part && other->is_part) return SAME_RUN;
    /* Profiles have one origin only if they are of different parts of a run. */
    if (other->origin_id == claims->origin_id && claim->kind == TD_KIND_PROFILE) return SAME_RUN;
    if (other->origin_id == claims->origin_id)
        return claims->is_part || other->is_part ? SAME_RUN : OTHER_RUN;

    bool is_restart = job->started != TD_NO_INT && other->started != TD_NO_INT &&
                      job->started != other->started &&
                      td_text_equal(td_path_folder(job->origin), td_path_folder(other->origin));
    if (!is_restart) return OTHER_RUN;
    if (other->key.metric != claim->key.metric) return UNRELATED;
    return td_started_later(job->started, other->started) ? EARLIER_START : LATER_START;
}

static void explain_restart(td_error *err, td_text later_origin, int64_t step) {
    td_error_set(err, TD_NO_OFFSET,
                 "the job was restarted; the rows of %.*s take the place of those of the same "
                 "steps here, such as step %lld",
                 TD_QUOTE(td_path_name(later_origin, 0)), (long long)step);
}

/* The file gets the step back if the later start gives it up. Not so a profile, which tells no
 * start, and gives way as a whole. */
static int note_superseded(td_claims *claims, td_coverage_key key) {
    if (claims->job->started == TD_NO_INT) return SQLITE_OK;
    return td_db_execute(
        claims->sources->db, add_superseded_sql,
        TD_TUPLE(td_int(key.rank), td_int(key.step), td_int(key.metric), td_int(key.source)));
}

static int warn_superseded(td_claims *claims, const holder *other) {
    td_error note;
    explain_restart(&note, claims->job->origin, other->key.step);
    td_error_name_file(&note, other->path.data);
    td_warning warning = {.count = 1, .offset = TD_NO_OFFSET, .message = note.message};
    return td_sources_warn(claims->sources, other->key.source, other->path.data, TD_WARN_RESTART,
                           &warning);
}

enum { PLACE_SIZE = 64 };

static const char *describe_place(td_coverage_key key, char room[static PLACE_SIZE]) {
    if (key.step == TD_NO_STEP)
        return sqlite3_snprintf(PLACE_SIZE, room, "rank %lld", (long long)key.rank);
    return sqlite3_snprintf(PLACE_SIZE, room, "rank %lld, step %lld", (long long)key.rank,
                            (long long)key.step);
}

static int fail_other_run(td_claims *claims, const holder *other) {
    char place[PLACE_SIZE];
    return td_fail(claims->sources->db->err, SQLITE_CONSTRAINT,
                   "%s holds %s, which is already taken from %s. Load another run "
                   "into a file of its own, or use the option replace; nothing changed",
                   td_job_path(claims->job), describe_place(other->key, place), other->path.data);
}

/* A monitor's event files give way to its CSV files even with `replace`. A flight recorder's dump
 * has no such rival, and is replaced along with its run. */
static bool must_give_way(const td_claims *claims, const td_claim *claim) {
    bool replaces = claims->sources->options->replace && claim->kind == TD_KIND_FLIGHT_RECORDER;
    return claims->job->is_optional && !replaces;
}

static int give_way(td_claims *claims, td_claim *claim, const holder *other) {
    char place[PLACE_SIZE];
    td_error note;
    td_error_set(&note, TD_NO_OFFSET, "%s is left out, since it is already taken from %s",
                 describe_place(other->key, place), other->path.data);
    claim->is_superseded = true;
    claims->report->left_out++;
    return td_report_warn(claims->report, td_job_path(claims->job), TD_WARN_SKIPPED, &note);
}

/* Profiles without steps all hold step -1, and are of one run only as cycles of one process.
 * With `replace`, those of earlier loads give way all the same. */
static int check_cycles(td_claims *claims, const td_claim *claim, const holder *other,
                        relation *found) {
    td_sources *sources = claims->sources;
    if (*found != OTHER_RUN || !is_outside_steps(claim) ||
        (sources->options->replace && !td_map_find(&sources->begun, TD_KEY(other->key.source))))
        return SQLITE_OK;
    bool do_follow = false;
    int rc = td_cycles_follow(sources->db, &claims->profile, other->key.source, &do_follow);
    if (do_follow) *found = SAME_RUN;
    return rc;
}

/* A profiler counts its steps afresh when the job restarts. A followed folder is that of one job,
 * so two of its profiles that hold the same step at different times are of two starts. */
static int check_restart(td_claims *claims, const td_claim *claim, const holder *other,
                         relation *found) {
    if (*found != OTHER_RUN || claim->kind != TD_KIND_PROFILE ||
        !claims->sources->options->follow || !td_path_lies_in(other->path, claims->job->searched))
        return SQLITE_OK;
    int order = 0;
    int rc = td_cycles_order(claims->sources->db, &claims->profile, other->key.source, &order);
    if (order != 0) *found = order > 0 ? EARLIER_START : LATER_START;
    claims->is_outdated |= order < 0;
    return rc;
}

/* Deals with one holder. `*eviction` is set to the reason if its rows have to go. */
static int resolve_overlap(td_claims *claims, td_claim *claim, const holder *other,
                           const char **eviction) {
    td_error note;
    relation found = classify(claims, claim, other);
    int rc = check_cycles(claims, claim, other, &found);
    if (rc == SQLITE_OK) rc = check_restart(claims, claim, other, &found);
    if (rc != SQLITE_OK) return rc;
    switch (found) {
    case SAME_RUN:
        claim->is_shared = true;
        return SQLITE_OK;
    case OTHER_RUN:
        if (must_give_way(claims, claim)) return give_way(claims, claim, other);
        *eviction = "replaced";
        claims->sources->has_replaced = true;
        return claims->sources->options->replace ? SQLITE_OK : fail_other_run(claims, other);
    case EARLIER_START:
        *eviction = "superseded";
        rc = note_superseded(claims, other->key);
        return rc == SQLITE_OK ? warn_superseded(claims, other) : rc;
    case LATER_START:
        claim->is_superseded = true;
        rc = note_superseded(claims, claim->key);
        if (rc != SQLITE_OK) return rc;
        explain_restart(&note, other->origin, claim->key.step);
        return td_report_warn(claims->report, td_job_path(claims->job), TD_WARN_RESTART, &note);
    default:
        return SQLITE_OK;
    }
}

/* Goes through the holders up to the first that must be evicted, and evicts it. */
static int resolve_overlaps(td_claims *claims, td_claim *claim, bool *has_evicted) {
    td_db *db = claims->sources->db;
    const char *eviction = NULL;
    sqlite3_stmt *row = NULL;
    holder other;
    int rc = td_db_query(db, find_holders_sql,
                         TD_TUPLE(td_int(claim->key.rank), td_int(claim->key.step),
                                  td_int(claim->key.metric), td_int(claim->kind),
                                  td_int(claims->origin_id)),
                         &row);
    while (rc == SQLITE_ROW) {
        rc = read_holder(row, claim, &other);
        if (rc == SQLITE_OK) rc = resolve_overlap(claims, claim, &other, &eviction);
        if (rc == SQLITE_OK && !eviction && !claim->is_superseded) rc = td_db_next(db, row);
    }
    td_db_stop(row);
    *has_evicted = rc == SQLITE_OK && eviction;
    if (!*has_evicted) return td_done(rc);

    const int64_t *removed = &claims->sweeper->removed[TD_TABLE_TREND_DATA];
    int64_t removed_before = *removed;
    rc = td_pending_flush(claims->pending); /* its rows may still be waiting */
    if (rc == SQLITE_OK)
        rc = other.kind == TD_KIND_PROFILE || other.kind == TD_KIND_MARKS
                 ? td_sweeper_remove_source(claims->sweeper, other.key.source)
                 : td_sweeper_remove(claims->sweeper, other.key);
    if (rc != SQLITE_OK) return rc;
    td_pending_forget_keys(claims->pending);
    return td_sources_note_lost_rows(claims->sources, other.key.source, *removed - removed_before,
                                     eviction);
}

/* A thousand files may be parts of one step. The latest has been checked against all the others,
 * so a part that is like it need not be. */
static int check_latest_part(td_claims *claims, td_claim *claim) {
    td_coverage_key key = claim->key;
    int64_t origin = TD_NO_INT;
    int rc = td_db_select_int(
        claims->sources->db, find_latest_part_sql,
        TD_TUPLE(td_int(key.rank), td_int(key.step), td_int(key.metric), td_int(claim->kind)),
        &origin);
    claim->is_shared =
        origin == claims->origin_id || (origin != TD_NO_INT && is_outside_steps(claim));
    return rc;
}

static int check_holders(td_claims *claims, td_claim *claim) {
    td_sources *sources = claims->sources;
    td_coverage_key key = claim->key;
    bool may_be_cycle = is_outside_steps(claim);
    claim->is_shared =
        may_be_cycle && td_cycles_continue_series(sources, &claims->profile, key.source, key.rank);
    int rc = claims->is_part && !claim->is_shared ? check_latest_part(claims, claim) : SQLITE_OK;
    for (bool has_evicted = !claim->is_shared; rc == SQLITE_OK && has_evicted;)
        rc = resolve_overlaps(claims, claim, &has_evicted);
    sources->has_shared_a_place |= claim->is_shared;
    bool is_alone =
        may_be_cycle && !claim->is_shared && !claim->is_superseded && claims->made.count == 1;
    if (rc != SQLITE_OK || !is_alone) return rc;
    return td_cycles_begin_series(sources, &claims->profile, key.source, key.rank);
}

/* Curves never conflict. Only a merge claims them, and their rows are then derived afresh. */
static int note_merged_curves(td_claims *claims, const td_claim *claim) {
    td_stale_curves *stale = &claims->sweeper->stale_curves;
    stale->are_merged = true;
    return td_stale_curves_note(stale, claim->key.rank, TD_ALL_CURVE_STEPS);
}

static int acquire(td_claims *claims, td_claim *claim) {
    int rc = claims->origin_id ? SQLITE_OK : find_origin(claims);
    if (rc == SQLITE_OK)
        rc = claim->kind == TD_KIND_CURVE ? note_merged_curves(claims, claim)
                                          : check_holders(claims, claim);
    /* Rows that it could collide with are looked for in the table, so they must be there. */
    if (rc == SQLITE_OK && claim->is_shared) rc = td_pending_flush(claims->pending);
    claim->flushes = claims->pending->flushes;
    claims->has_records |= !claim->is_superseded;
    return rc;
}

int td_claims_make(td_claims *claims, td_coverage_key key, td_kind kind, td_claim **claim) {
    *claim = td_claims_latest(claims, key);
    if (*claim) return SQLITE_OK;

    int rc = claims->made.count < MOST_CLAIMS ? SQLITE_OK : td_claims_record(claims);
    if (rc != SQLITE_OK) return rc;
    *claim = claims->latest = td_map_put(&claims->made, TD_KEY(key), sizeof **claim);
    if (!*claim) return SQLITE_NOMEM;
    if ((*claim)->key.source) return SQLITE_OK;
    **claim = (td_claim){.key = key, .kind = kind};
    return acquire(claims, *claim);
}

static int record(td_claims *claims, const td_claim *claim) {
    td_coverage_key key = claim->key;
    td_tuple row = TD_TUPLE(td_int(key.rank), td_int(key.step), td_int(key.metric),
                            td_int(key.source), td_int(claims->origin_id), td_int(claim->kind),
                            td_int(claims->is_part), td_int(claim->rows), td_int(claim->nan_rows),
                            td_int(claim->inf_rows), td_int(claim->statistics));
    claims->kept_rows += claim->rows;
    int rc = td_db_execute(claims->sources->db, add_coverage_sql, row);
    return rc == SQLITE_OK ? td_db_execute(claims->sources->db, add_rank_step_sql, row) : rc;
}

int td_claims_record(td_claims *claims) {
    int rc = SQLITE_OK;
    for (const td_claim *claim = td_map_first(&claims->made); claim && rc == SQLITE_OK;
         claim = td_map_next(claim))
        if (!claim->is_superseded) rc = record(claims, claim);
    td_claims_free(claims);
    return rc;
}

int td_claims_withdraw(td_claims *claims) {
    claims->kept_rows = 0;
    claims->has_records = false;
    int rc = td_pending_flush(claims->pending);
    td_pending_forget_keys(claims->pending);
    return rc == SQLITE_OK ? td_sweeper_remove_source(claims->sweeper, claims->source_id) : rc;
}

void td_claims_free(td_claims *claims) {
    td_map_free(&claims->made);
    claims->latest = NULL;
}
