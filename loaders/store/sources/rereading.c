#include "loaders/store/sources/rereading.h"

#include "loaders/store/sources/plan.h"
#include "loaders/store/sources/rereading.sql.h"

#include <stdlib.h>

typedef struct place {
    int64_t rank, step, metric;
} place;

/* A place that several files share, and in which this load has changed something. */
typedef struct change {
    size_t first_job;         /* the position of the earliest file that has changed there */
    size_t last_vacating_job; /* and of the latest that has had old rows there */
    bool is_examined, has_micro_steps;
} change;

typedef struct candidate {
    int64_t source;
    bool was_read, shares_a_place, is_displaced;
} candidate;

typedef struct search {
    td_db *db;
    const td_rereading *again;
    candidate *candidates; /* one for each job */
    td_map positions;      /* of the jobs, by source */
    td_map changes;        /* by place */
    td_map owed;           /* the sources that can have steps back */
    bool is_any_displaced;
} search;

#define PLACE_TUPLE(at) TD_TUPLE(td_int((at).rank), td_int((at).step), td_int((at).metric))

static td_coverage_key vacated_key(const void *entry) {
    td_coverage_key key;
    memcpy(&key, td_map_key(entry).data, sizeof key);
    return key;
}

/* Within a load */

int td_rereading_begin(td_rereading *again, const td_jobs *jobs, td_db *db) {
    int rc = td_db_select_int(db, last_source_sql, TD_EMPTY_TUPLE, &again->last_old_source);
    for (size_t i = 0; rc == SQLITE_OK && again->last_old_source > 0 && i < jobs->count; i++) {
        const td_job *job = &jobs->items[i];
        if (job->is_profile || job->shares_steps || job->started != TD_NO_INT)
            rc = td_jobs_add(&again->jobs, job);
    }
    return rc;
}

static int note_change(search *self, place at, size_t position) {
    size_t known = self->changes.count;
    change *noted = td_map_put(&self->changes, TD_KEY(at), sizeof *noted);
    if (!noted) return SQLITE_NOMEM;
    if (self->changes.count > known || position < noted->first_job) noted->first_job = position;
    return SQLITE_OK;
}

static int find_sources(search *self, td_sources *sources) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < self->again->jobs.count; i++) {
        candidate *own = &self->candidates[i];
        size_t *position = NULL;
        rc = td_sources_find(self->db, td_job_path(&self->again->jobs.items[i]), &own->source);
        own->was_read = td_map_find(&sources->begun, TD_KEY(own->source)) != NULL;
        if (rc == SQLITE_OK) position = td_map_put(&self->positions, TD_KEY(own->source), sizeof i);
        if (position) *position = i;
        if (rc == SQLITE_OK && !position) rc = SQLITE_NOMEM;
    }
    return rc;
}

static int note_vacated(search *self, const td_sweeper *sweeper) {
    int rc = SQLITE_OK;
    for (const void *each = td_map_first(&sweeper->vacated); each && rc == SQLITE_OK;
         each = td_map_next(each)) {
        td_coverage_key key = vacated_key(each);
        const size_t *position = td_map_find(&self->positions, TD_KEY(key.source));
        place at = {key.rank, key.step, key.metric};
        if (position) rc = note_change(self, at, *position);
        change *noted = position ? td_map_find(&self->changes, TD_KEY(at)) : NULL;
        if (noted && *position > noted->last_vacating_job) noted->last_vacating_job = *position;
    }
    return rc;
}

/* A file's rows may have the wrong keys if they were there before those of an earlier file, or came
 * while a later file's old rows were there. */
static int check_place(search *self, place at, size_t position) {
    candidate *own = &self->candidates[position];
    change *noted = td_map_find(&self->changes, TD_KEY(at));
    own->shares_a_place = true;
    if (!noted) return SQLITE_OK;
    bool was_early = noted->first_job < position && own->source <= self->again->last_old_source;
    bool was_late = own->was_read && position < noted->last_vacating_job;
    if (!was_early && !was_late) return SQLITE_OK;
    int64_t found = noted->has_micro_steps;
    int rc = noted->is_examined
                 ? SQLITE_OK
                 : td_db_select_int(self->db, has_micro_steps_sql, PLACE_TUPLE(at), &found);
    noted->is_examined = true;
    noted->has_micro_steps = found == 1;
    own->is_displaced |= noted->has_micro_steps;
    return rc;
}

static int visit_shared_places(search *self, size_t position,
                               int (*visit)(search *, place, size_t)) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, list_shared_places_sql,
                         TD_TUPLE(td_int(self->candidates[position].source)), &row);
    while (rc == SQLITE_ROW) {
        place at = {td_column_int(row, 0), td_column_int(row, 1), td_column_int(row, 2)};
        rc = visit(self, at, position);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    td_db_stop(row);
    return td_done(rc);
}

/* Files take their keys in the order of the jobs, so a change reaches only those after it. */
static int find_displaced(search *self) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < self->again->jobs.count; i++) {
        const candidate *own = &self->candidates[i];
        const td_job *job = &self->again->jobs.items[i];
        if (!(job->is_profile || job->shares_steps) || (!own->was_read && self->changes.count == 0))
            continue;
        rc = visit_shared_places(self, i, check_place);
        if (rc == SQLITE_OK && (own->was_read || own->is_displaced))
            rc = visit_shared_places(self, i, note_change);
        self->is_any_displaced |= own->is_displaced;
    }
    return rc;
}

/* The files that were read beside a displaced one have had to go round its old rows. */
static bool must_reread(const search *self, const candidate *own) {
    return own->is_displaced || (self->is_any_displaced && own->was_read && own->shares_a_place) ||
           td_map_find(&self->owed, TD_KEY(own->source));
}

static int keep_chosen(const search *self, td_jobs *jobs, td_sources *sources,
                       td_sweeper *sweeper) {
    size_t kept = 0;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < jobs->count; i++) {
        bool is_possible = false;
        if (must_reread(self, &self->candidates[i]))
            rc = td_plan_again(&jobs->items[i], sources, &is_possible);
        if (rc != SQLITE_OK || !is_possible) continue;
        jobs->items[kept++] = jobs->items[i];
        rc = td_sweeper_remove_source(sweeper, self->candidates[i].source);
    }
    jobs->count = kept;
    return rc;
}

int td_rereading_plan(td_rereading *again, td_sources *sources, td_sweeper *sweeper) {
    search self = {.db = sources->db, .again = again};
    bool may_depend = sources->has_shared_a_place || sweeper->vacated.count > 0;
    /* A file that is read again would take back what the option `replace` has given to another. */
    bool may_be_owed = sweeper->removed[TD_TABLE_COVERAGE] > 0 && !sources->has_replaced;
    int rc = may_be_owed ? td_db_select_ids(self.db, list_owed_sql, TD_EMPTY_TUPLE, &self.owed)
                         : SQLITE_OK;
    if (!may_depend && self.owed.count == 0) again->jobs.count = 0;
    if (rc == SQLITE_OK && again->jobs.count > 0) {
        self.candidates = calloc(again->jobs.count, sizeof *self.candidates);
        rc = self.candidates ? find_sources(&self, sources) : SQLITE_NOMEM;
        if (rc == SQLITE_OK) rc = note_vacated(&self, sweeper);
        if (rc == SQLITE_OK) rc = find_displaced(&self);
        if (rc == SQLITE_OK) rc = keep_chosen(&self, &again->jobs, sources, sweeper);
    }
    free(self.candidates);
    td_map_free(&self.positions);
    td_map_free(&self.changes);
    td_map_free(&self.owed);
    return rc;
}

/* In the next load */

static int defer(td_sources *sources, int64_t id, const char *why) {
    sqlite3_stmt *row = NULL;
    td_text path;
    int rc = td_db_execute(sources->db, defer_reading_sql, TD_TUPLE(td_int(id)));
    if (rc == SQLITE_OK) rc = td_db_query(sources->db, find_path_sql, TD_TUPLE(td_int(id)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, 0, &path);
    if (rc == SQLITE_OK) rc = td_summary_note(sources->summary, path.data, TD_WARN_LOAD_AGAIN, why);
    td_db_stop(row);
    return rc;
}

static int defer_all(td_sources *sources, const td_map *ids, const char *why) {
    int rc = SQLITE_OK;
    for (const int64_t *id = td_map_first(ids); id && rc == SQLITE_OK; id = td_map_next(id))
        rc = defer(sources, *id, why);
    return rc;
}

int td_rereading_defer_superseded(td_sources *sources) {
    td_map owed = {0};
    int rc = td_db_select_ids(sources->db, list_owed_sql, TD_EMPTY_TUPLE, &owed);
    if (rc == SQLITE_OK && owed.count > 0)
        rc = td_db_execute(sources->db, forget_owed_sql, TD_EMPTY_TUPLE);
    if (rc == SQLITE_OK)
        rc = defer_all(sources, &owed,
                       "a later start no longer has steps that it took from this file; load this "
                       "file again to get them back");
    td_map_free(&owed);
    return rc;
}

int td_rereading_defer_displaced(td_sources *sources, const td_sweeper *sweeper) {
    td_map places = {0};
    td_map displaced = {0};
    int rc = SQLITE_OK;
    for (const void *each = td_map_first(&sweeper->vacated); each && rc == SQLITE_OK;
         each = td_map_next(each)) {
        td_coverage_key key = vacated_key(each);
        place at = {key.rank, key.step, key.metric};
        if (td_map_find(&places, TD_KEY(at))) continue;
        rc = td_map_put(&places, TD_KEY(at), 0)
                 ? td_db_select_ids(sources->db, list_displaced_sql, PLACE_TUPLE(at), &displaced)
                 : SQLITE_NOMEM;
    }
    if (rc == SQLITE_OK)
        rc = defer_all(sources, &displaced,
                       "its micro-steps still count on from rows that are gone; load its folder "
                       "again to number them afresh");
    td_map_free(&places);
    td_map_free(&displaced);
    return rc;
}
