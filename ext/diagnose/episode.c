#include "ext/diagnose/episode.h"

#include "ext/diagnose/onset_search.h"
#include "ext/diagnose/queries.sql.h"

/* What the ranks of one step have. */
typedef struct step_survey {
    int64_t step;
    td_onset origin; /* the likeliest of those that were searched for */
    td_map ranks;    /* those with a value that matters */
    bool has_monitored_nan, has_spoiled_state, records_open_origin;
    td_arena texts;
} step_survey;

typedef struct search {
    td_db *db;
    td_episodes *found;
    bool is_open; /* the last episode may go on */
    td_map ranks; /* of that episode */
    step_survey now;
} search;

static td_episode *open_episode(const search *self) {
    return self->is_open ? &self->found->items[self->found->count - 1] : NULL;
}

static bool is_in_gradient(const td_onset *onset) {
    td_stage stage = onset->site.stage;
    if (stage != TD_ANY_STAGE) return stage >= TD_ACTIVATION_GRADIENTS && stage < TD_MOMENTS;
    return td_text_is(onset->site.metric, "backward") ||
           td_text_is(onset->site.metric, "parameters_grad");
}

/* What a forward call makes from finite inputs owes nothing to the gradients of the step before. */
static bool begins_anew(const td_episode *episode, const td_onset *onset) {
    bool was_made = onset->cause >= TD_MADE && onset->cause <= TD_MADE_INSIDE;
    return episode->is_only_gradients && was_made && !is_in_gradient(onset);
}

static int begin_episode(search *self) {
    td_episodes *found = self->found;
    if (self->is_open) open_episode(self)->is_over = true;
    if (!TD_RESERVE(found->items, found->capacity, found->count + 1)) return SQLITE_NOMEM;
    td_episode *added = &found->items[found->count++];
    *added =
        (td_episode){.origin = self->now.origin, .follower = TD_NO_INT, .is_only_gradients = true};
    if (added->origin.cause == TD_RECEIVED) added->origin.cause = TD_RECEIVED_FROM_NOWHERE;
    self->is_open = true;
    td_map_free(&self->ranks);
    return td_onset_keep(&found->texts, &added->origin);
}

static int extend_episode(search *self) {
    const step_survey *now = &self->now;
    td_episode *episode = open_episode(self);
    bool has_origin = now->origin.cause != TD_NO_CAUSE;
    episode->last_step = now->step;
    episode->steps++;
    episode->nan_steps += has_origin ? now->origin.is_nan : now->has_monitored_nan;
    if (now->has_spoiled_state || (has_origin && !is_in_gradient(&now->origin)))
        episode->is_only_gradients = false;
    for (const int64_t *rank = td_map_first(&now->ranks); rank; rank = td_map_next(rank)) {
        if (!td_map_put(&self->ranks, TD_KEY(*rank), sizeof *rank)) return SQLITE_NOMEM;
        if (*rank != episode->origin.rank) episode->follower = *rank;
    }
    episode->ranks = (int64_t)self->ranks.count;
    return SQLITE_OK;
}

static void forget_step(step_survey *now) {
    td_map_free(&now->ranks);
    td_arena_free(&now->texts);
    *now = (step_survey){0};
}

static int end_step(search *self) {
    td_episode *episode = open_episode(self);
    int rc = SQLITE_OK;
    if (self->now.ranks.count > 0) {
        if (!episode || begins_anew(episode, &self->now.origin)) rc = begin_episode(self);
        if (rc == SQLITE_OK) rc = extend_episode(self);
    } else if (episode && self->now.records_open_origin) {
        episode->is_over = true;
        self->is_open = false;
    }
    forget_step(&self->now);
    return rc;
}

static int add_rank(step_survey *now, int64_t rank) {
    int64_t *added = td_map_put(&now->ranks, TD_KEY(rank), sizeof *added);
    if (!added) return SQLITE_NOMEM;
    *added = rank;
    return SQLITE_OK;
}

static int search_rank(search *self, int64_t rank) {
    step_survey *now = &self->now;
    td_onset onset = {.rank = rank, .step = now->step};
    int rc = td_find_onset(self->db, &now->texts, &onset);
    if (rc != SQLITE_OK || onset.cause == TD_NO_CAUSE) return rc;
    if (now->origin.cause == TD_NO_CAUSE || td_onset_compare(&onset, &now->origin) < 0)
        now->origin = onset;
    return add_rank(now, rank);
}

enum { STEP, RANK, IS_FLAGGED, HAS_MONITORED_NAN, HAS_SPOILED_STATE };

/* A run may stay spoiled to its end, so this searches only where that can tell something new. */
static int survey_rank(search *self, sqlite3_stmt *row) {
    step_survey *now = &self->now;
    const td_episode *episode = open_episode(self);
    int64_t rank = td_column_int(row, RANK);
    now->records_open_origin |= episode && rank == episode->origin.rank;
    if (td_column_int(row, IS_FLAGGED) != 1) return SQLITE_OK;
    now->has_spoiled_state |= td_column_int(row, HAS_SPOILED_STATE) == 1;
    if (episode && td_column_int(row, HAS_MONITORED_NAN) == 1) {
        now->has_monitored_nan = true;
        return add_rank(now, rank);
    }
    bool is_known = episode && !episode->is_only_gradients && now->ranks.count > 0 &&
                    td_map_find(&self->ranks, TD_KEY(rank));
    return is_known ? SQLITE_OK : search_rank(self, rank);
}

int td_find_episodes(td_db *db, const td_scope *scope, td_episodes *found) {
    search self = {.db = db, .found = found};
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, surveyed_places_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        int64_t step = td_column_int(row, STEP);
        if (!td_ranges_contain(&scope->ranks, td_column_int(row, RANK))) continue;
        if (!td_ranges_contain(&scope->steps, step)) continue;
        rc = step == self.now.step ? SQLITE_OK : end_step(&self);
        self.now.step = step;
        if (rc == SQLITE_OK) rc = survey_rank(&self, row);
        if (rc != SQLITE_OK) break;
    }
    if (rc == SQLITE_DONE) rc = end_step(&self);
    forget_step(&self.now);
    td_map_free(&self.ranks);
    return rc;
}
