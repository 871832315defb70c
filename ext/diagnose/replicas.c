/* Ranks that hold the same parameter get the same reduced gradient and keep the same weight, to the
 * last bit. The layout of the job is not recorded, so the replicas are learnt from the data: they
 * are the ranks whose tensor has taken the same several values. Shards never do, even those that
 * begin as the same zeros or ones. */
#include "ext/diagnose/invariant.h"
#include "ext/diagnose/queries.sql.h"

#include <math.h>
#include <stdlib.h>

/* In the order of a step. */
static const char *const metrics[] = {"param_origin", "grad_reduced", "param_updated", NULL};

enum { WEIGHT, GRADIENT, TENSORS };

/* Shards of a weight may share their start, and Adam's first update, which only has a sign. */
static const int values_that_prove[TENSORS] = {[WEIGHT] = 4, [GRADIENT] = 2};

/* A large job is read in several rounds, each of some targets. */
enum { MOST_HISTORIES = 1 << 21 };

/* Of one tensor on one rank. */
typedef struct td_replica_history {
    uint64_t group; /* the same on the ranks that have agreed so far */
    double counted; /* the norm that last added to `shared` */
    float latest;
    int32_t shared; /* the values that it has shared with another rank */
} history;

typedef struct td_replica {
    history *history;
    const td_point *point;
    size_t allies; /* the members of its group with the same value, itself included */
} member;

typedef struct td_rank_index {
    int64_t rank;
    size_t number; /* from 1, in the order of first sight */
} rank_index;

static int by_group_and_value(const void *first, const void *second) {
    const member *a = first, *b = second;
    if (a->history->group != b->history->group)
        return TD_COMPARE(a->history->group, b->history->group);
    if (a->point->digest != b->point->digest) return TD_COMPARE(a->point->digest, b->point->digest);
    return TD_COMPARE(a->point->place, b->point->place);
}

static void count_allies(member *group, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && group[end].point->digest == group[first].point->digest)
            end++;
        for (size_t i = first; i < end; i++)
            group[i].allies = end - first;
    }
}

/* Where no value has more ranks than another: a gradient that missed the average is the larger, and
 * a weight that was damaged has moved further. */
static double oddness(const member *one, int tensor) {
    return tensor == GRADIENT ? one->point->value : fabs(one->point->value - one->history->latest);
}

static bool is_odder(const member *a, const member *b, int tensor) {
    return a->allies != b->allies ? a->allies < b->allies : oddness(a, tensor) > oddness(b, tensor);
}

static int report(td_replica_check *self, const td_series *series, const member *group,
                  size_t count, int tensor) {
    const member *odd = group;
    const member *usual = group;
    for (const member *one = group; one < group + count; one++)
        if (is_odder(one, odd, tensor)) odd = one;
    for (const member *one = group; one < group + count; one++) {
        if (one->point->digest == odd->point->digest) continue;
        if (usual->point->digest == odd->point->digest || is_odder(usual, one, tensor)) usual = one;
    }
    td_row_key key = td_series_key(series, (size_t)(odd->point - series->points));
    return td_add_violation(self->found, (td_violation){
                                             .rule = TD_REPLICAS_DIFFER,
                                             .key = key,
                                             .step = key.step,
                                             .value = odd->point->value,
                                             .expected = usual->point->value,
                                             .ranks = (int64_t)(count - usual->allies),
                                             .peers = (int64_t)usual->allies,
                                             .steps = TD_NO_INT,
                                         });
}

/* A restart may shard the tensor anew. */
static bool have_one_shape(const member *group, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (group[i].point->form_id != group->point->form_id) return false;
    return true;
}

static void remember(const member *one, bool has_split, int tensor) {
    history *past = one->history;
    double value = one->point->value;
    past->latest = (float)value;
    if (has_split || one->allies == 1) {
        *past = (history){.group = one->point->digest, .counted = value, .latest = (float)value};
        return;
    }
    /* Zeros, and values that hardly change, are the same on shards too. */
    bool is_telling =
        value >= TD_CLEARLY_RECORDED && fabs(value - past->counted) >= TD_CLEARLY_RECORDED;
    if (!is_telling) return;
    past->group = one->point->digest;
    past->counted = value;
    if (past->shared < values_that_prove[tensor]) past->shared++;
}

static int judge_group(td_replica_check *self, const td_series *series, member *group, size_t count,
                       int tensor) {
    count_allies(group, count);
    bool has_split = group->allies < count;
    bool are_replicas = have_one_shape(group, count);
    for (size_t i = 0; i < count; i++)
        are_replicas &= group[i].history->shared >= values_that_prove[tensor];
    int rc = has_split && are_replicas ? report(self, series, group, count, tensor) : SQLITE_OK;
    for (size_t i = 0; i < count; i++)
        remember(&group[i], has_split, tensor);
    return rc;
}

/* Most series have the ranks of the one before. */
static int index_rank(td_replica_check *self, int64_t rank, rank_index *recent) {
    if (recent->number > 0 && recent->rank == rank) return SQLITE_OK;
    size_t *number = td_map_put(&self->rank_indexes, TD_KEY(rank), sizeof *number);
    if (!number) return SQLITE_NOMEM;
    if (*number == 0) *number = self->rank_indexes.count;
    *recent = (rank_index){rank, *number};
    return *number <= self->ranks ? SQLITE_OK : SQLITE_CORRUPT;
}

static int enlist(td_replica_check *self, const td_series *series, int tensor) {
    size_t target = (size_t)(series->points->target_id - self->first_target);
    history *histories = &self->histories[(target * TENSORS + (size_t)tensor) * self->ranks];
    member *members = self->members;
    bool is_sorted = true;
    if (series->count > self->ranks) return SQLITE_CORRUPT;
    for (size_t i = 0; i < series->count; i++) {
        const td_point *point = &series->points[i];
        int rc = index_rank(self, point->place, &self->recent[i]);
        if (rc != SQLITE_OK) return rc;
        members[i] = (member){.history = &histories[self->recent[i].number - 1], .point = point};
        is_sorted &= i == 0 || by_group_and_value(&members[i - 1], &members[i]) < 0;
    }
    if (!is_sorted) qsort(members, series->count, sizeof *members, by_group_and_value);
    return SQLITE_OK;
}

static int judge_series(td_replica_check *self, const td_series *series) {
    int tensor = td_stage_is_weights(series->stage) ? WEIGHT : GRADIENT;
    member *members = self->members;
    int rc = enlist(self, series, tensor);
    for (size_t first = 0, end = 0; rc == SQLITE_OK && first < series->count; first = end) {
        while (end < series->count && members[end].history->group == members[first].history->group)
            end++;
        rc = judge_group(self, series, &members[first], end - first, tensor);
    }
    return rc;
}

static int visit(void *context, const td_series *series) {
    td_replica_check *self = context;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && metrics[i]; i++)
        if (series[i].count > 1 && series[i].points->target_id < self->first_target + self->targets)
            rc = judge_series(self, &series[i]);
    return rc;
}

static int begin_round(td_replica_check *self, td_series_reader *reader) {
    free(self->histories);
    self->histories =
        calloc((size_t)self->targets * TENSORS * self->ranks, sizeof *self->histories);
    *reader = (td_series_reader){metrics, .visit = visit, .context = self};
    return self->histories ? SQLITE_OK : SQLITE_NOMEM;
}

int td_begin_replica_check(td_db *db, td_replica_check *self, td_map *found,
                           td_series_reader *reader) {
    int64_t ranks = 0;
    *reader = (td_series_reader){0};
    int rc = td_db_select_int(db, replicated_ranks_sql, TD_EMPTY_TUPLE, &ranks);
    if (rc != SQLITE_OK || ranks < 2) return rc;
    rc = td_db_select_int(db, highest_target_sql, TD_EMPTY_TUPLE, &self->highest_target);
    if (rc != SQLITE_OK) return rc;

    self->found = found;
    self->ranks = (size_t)ranks;
    self->targets = MOST_HISTORIES / TENSORS / ranks + 1;
    if (self->targets > self->highest_target + 1) self->targets = self->highest_target + 1;
    self->members = calloc(self->ranks, sizeof *self->members);
    self->recent = calloc(self->ranks, sizeof *self->recent);
    return self->members && self->recent ? begin_round(self, reader) : SQLITE_NOMEM;
}

int td_end_replica_check(td_db *db, td_replica_check *self, const td_scope *scope, int rc) {
    while (rc == SQLITE_OK && self->histories &&
           self->first_target + self->targets <= self->highest_target) {
        self->first_target += self->targets;
        td_selection round = {.scope = *scope,
                              .first_target = self->first_target,
                              .end_target = self->first_target + self->targets};
        td_readers readers = {.axis = TD_OVER_RANKS};
        rc = begin_round(self, readers.of_series);
        if (rc == SQLITE_OK) rc = td_read_series(db, &round, &readers);
    }
    free(self->histories);
    free(self->members);
    free(self->recent);
    td_map_free(&self->rank_indexes);
    return rc;
}
