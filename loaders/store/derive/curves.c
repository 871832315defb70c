#include "loaders/store/derive/curves.h"

#include "loaders/base/number.h"
#include "loaders/store/derive/curves.sql.h"
#include "loaders/store/insert/bulk.h"

#include <stdlib.h>

enum { ROWS_IN_RUN = 4096, MOST_CACHED_BYTES = 32 << 20 };

typedef struct point {
    int64_t step, source, position, precedence;
    double value;
    size_t covered; /* the index of its step and source in `coverage` */
    bool is_latest; /* as it is stored */
    bool is_by_samples;
} point;

/* A name, with its latest point so far in the current step. */
typedef struct name {
    int64_t target_id; /* 0 until it is looked up */
    bool has_point;
    point latest;
    struct name *next; /* that has a point */
} name;

typedef struct series {
    name *name;
    int64_t precedence, voided_from;
} series;

typedef struct trend {
    int64_t step, target_id, source;
    double value;
} trend;

typedef struct covered {
    int64_t step, source, rows, nan_rows, inf_rows;
} covered;

/* A source whose value takes the place of a different one from another source. */
typedef struct override {
    int64_t winner, loser;
} override;

typedef struct derivation {
    td_targets *targets;
    td_db *db;
    td_rollup *rollup;
    td_metric metric;
    int64_t metric_id, origin_id, rank;
    td_summary *summary;
    td_map names, series;
    td_map overrides;    /* those of the rank, as keys */
    name *first, **last; /* the names of the current step, in their order */

    /* Rows that wait to be inserted. */
    trend *trends;
    size_t trend_count, trend_capacity;
    covered *coverage;
    size_t covered_count, covered_capacity;
    int64_t rows;
} derivation;

int td_stale_curves_note(td_stale_curves *stale, int64_t rank, int64_t step) {
    size_t known = stale->first_steps.count;
    int64_t *first = td_map_put(&stale->first_steps, TD_KEY(rank), sizeof *first);
    if (!first) return SQLITE_NOMEM;
    if (stale->first_steps.count > known || step < *first) *first = step;
    return SQLITE_OK;
}

/* Inserting */

static void bind_trend(td_binder *binder, const void *rows, size_t index) {
    const trend *row = (const trend *)rows + index;
    td_bind_int(binder, row->step);
    td_bind_int(binder, row->target_id);
    td_bind_int(binder, row->source);
    td_bind_double(binder, row->value);
    td_bind_int(binder, isnan(row->value) ? TD_BIT(TD_MEAN) : 0);
    td_bind_int(binder, isnan(row->value) != 0);
    td_bind_int(binder, isinf(row->value) != 0);
}

static void bind_covered(td_binder *binder, const void *rows, size_t index) {
    const covered *row = (const covered *)rows + index;
    td_bind_int(binder, row->step);
    td_bind_int(binder, row->source);
    td_bind_int(binder, row->rows);
    td_bind_int(binder, row->nan_rows);
    td_bind_int(binder, row->inf_rows);
}

static void bind_step(td_binder *binder, const void *rows, size_t index) {
    td_bind_int(binder, ((const covered *)rows)[index].step);
}

static int insert_waiting(derivation *run) {
    td_bulk trends = {
        "trend_data",
        {"rank", "metric_id", "step", "target_id", "source_id", "mean", "nan_mask", "has_nan",
         "has_inf"},
        bind_trend,
        run->trends,
        .shared = TD_TUPLE(td_int(run->rank), td_int(run->metric_id)),
    };
    td_bulk coverage = {
        "coverage",
        {"rank", "metric_id", "origin_id", "kind", "is_part", "statistics", "step", "source_id",
         "rows", "nan_rows", "inf_rows"},
        bind_covered,
        run->coverage,
        .shared = TD_TUPLE(td_int(run->rank), td_int(run->metric_id), td_int(run->origin_id),
                           td_int(TD_KIND_CURVE), td_int(true), td_int(TD_BIT(TD_MEAN))),
    };
    td_bulk steps = {"rank_steps",  {"rank", "step"},   bind_step,
                     run->coverage, .first_wins = true, .shared = TD_TUPLE(td_int(run->rank))};
    int rc = td_bulk_insert(run->db, &trends, run->trend_count);
    if (rc == SQLITE_OK) rc = td_bulk_insert(run->db, &coverage, run->covered_count);
    if (rc == SQLITE_OK) rc = td_bulk_insert(run->db, &steps, run->covered_count);
    run->trend_count = run->covered_count = 0;
    return rc;
}

static int add_trend(derivation *run, name *own) {
    const point *latest = &own->latest;
    int rc = own->target_id ? SQLITE_OK
                            : td_targets_id(run->targets, &(td_target){.name = td_map_key(own)},
                                            run->metric, &own->target_id);
    if (rc != SQLITE_OK) return rc;
    if (!TD_RESERVE(run->trends, run->trend_capacity, run->trend_count + 1)) return SQLITE_NOMEM;
    run->trends[run->trend_count++] =
        (trend){latest->step, own->target_id, latest->source, latest->value};
    covered *counts = &run->coverage[latest->covered];
    counts->rows++;
    counts->nan_rows += isnan(latest->value) != 0;
    counts->inf_rows += isinf(latest->value) != 0;
    run->rows++;
    return td_rollup_add(run->rollup, &(td_rollup_row){run->rank, latest->step, own->target_id,
                                                       run->metric_id, .item = TD_NO_INT,
                                                       .norm = NAN, .has_nan = isnan(latest->value),
                                                       .has_inf = isinf(latest->value)});
}

/* Choosing */

/* A point is stored as the latest, so most need no change. */
static int set_latest(derivation *run, const point *own, bool is_latest) {
    if (own->is_latest == is_latest) return SQLITE_OK;
    return td_db_execute(run->db, set_latest_sql,
                         TD_TUPLE(td_int(run->rank), td_int(own->step), td_int(own->source),
                                  td_int(own->position), td_int(is_latest)));
}

static void forget_names(derivation *run) {
    td_map_free(&run->names);
    td_map_free(&run->series);
}

static int end_step(derivation *run) {
    int rc = SQLITE_OK;
    for (name *own = run->first; own && rc == SQLITE_OK; own = own->next) {
        own->has_point = false;
        rc = set_latest(run, &own->latest, true);
        if (rc == SQLITE_OK && !own->latest.is_by_samples) rc = add_trend(run, own);
    }
    run->first = NULL;
    run->last = &run->first;
    if (td_map_bytes(&run->names) + td_map_bytes(&run->series) > MOST_CACHED_BYTES)
        forget_names(run);
    bool is_full = run->trend_count + run->covered_count >= ROWS_IN_RUN;
    return rc == SQLITE_OK && is_full ? insert_waiting(run) : rc;
}

static int find_series(derivation *run, int64_t source, int64_t number, series **found) {
    int64_t key[] = {source, number};
    series *own = *found = td_map_put(&run->series, TD_KEY(key), sizeof *own);
    if (!own || own->name) return own ? SQLITE_OK : SQLITE_NOMEM;

    sqlite3_stmt *row = NULL;
    td_text text;
    int rc =
        td_db_query(run->db, describe_series_sql, TD_TUPLE(td_int(source), td_int(number)), &row);
    if (rc == SQLITE_DONE)
        return td_fail(run->db->err, SQLITE_CORRUPT, "a row of curve_points has no series");
    if (rc != SQLITE_ROW) return rc;
    if (td_column_text(row, 0, &text) == SQLITE_OK)
        own->name = td_map_put(&run->names, text, sizeof *own->name);
    own->precedence = td_column_int(row, 1);
    own->voided_from = td_column_int(row, 2);
    td_db_stop(row);
    return own->name ? SQLITE_OK : SQLITE_NOMEM;
}

static int note_override(derivation *run, const point *a, const point *b) {
    if (a->source == b->source || a->value == b->value || (isnan(a->value) && isnan(b->value)))
        return SQLITE_OK;
    override pair = a->precedence > b->precedence ? (override){a->source, b->source}
                                                  : (override){b->source, a->source};
    return td_map_put(&run->overrides, TD_KEY(pair), 0) ? SQLITE_OK : SQLITE_NOMEM;
}

/* Points come in the order of their files, so among equals the later one wins. */
static int offer(derivation *run, const series *of, const point *own) {
    name *named = of->name;
    bool is_void = of->voided_from != TD_NO_INT && own->step >= of->voided_from;
    int rc = named->has_point && !is_void ? note_override(run, &named->latest, own) : SQLITE_OK;
    if (rc != SQLITE_OK) return rc;
    if (is_void || (named->has_point && named->latest.precedence > own->precedence))
        return set_latest(run, own, false);

    if (named->has_point) rc = set_latest(run, &named->latest, false);
    if (!named->has_point) {
        named->next = NULL;
        *run->last = named;
        run->last = &named->next;
    }
    named->has_point = true;
    named->latest = *own;
    return rc;
}

/* A source covers a step even if all its points there are overruled: that is how they are found. */
static int cover(derivation *run, point *own) {
    const covered *last = run->covered_count ? &run->coverage[run->covered_count - 1] : NULL;
    bool is_new = !last || last->step != own->step || last->source != own->source;
    int rc = last && last->step != own->step ? end_step(run) : SQLITE_OK;
    if (rc != SQLITE_OK) return rc;
    if (!TD_RESERVE(run->coverage, run->covered_capacity, run->covered_count + 1))
        return SQLITE_NOMEM;
    if (is_new) run->coverage[run->covered_count++] = (covered){own->step, .source = own->source};
    own->covered = run->covered_count - 1;
    return SQLITE_OK;
}

static int take_point(derivation *run, sqlite3_stmt *row) {
    enum { STEP, SOURCE, POSITION, SERIES, VALUE, IS_LATEST, IS_BY_SAMPLES };
    bool is_nan = sqlite3_column_type(row, VALUE) == SQLITE_NULL;
    point own = {.step = sqlite3_column_int64(row, STEP),
                 .source = sqlite3_column_int64(row, SOURCE),
                 .position = sqlite3_column_int64(row, POSITION),
                 .value = is_nan ? NAN : sqlite3_column_double(row, VALUE),
                 .is_latest = sqlite3_column_int(row, IS_LATEST),
                 .is_by_samples = sqlite3_column_int(row, IS_BY_SAMPLES)};
    series *of = NULL;
    int rc = cover(run, &own);
    if (rc == SQLITE_OK) rc = find_series(run, own.source, sqlite3_column_int64(row, SERIES), &of);
    if (rc != SQLITE_OK) return rc;
    own.precedence = of->precedence;
    return offer(run, of, &own);
}

/* A rank */

#define STEPS_FROM(run, step, ...)                                                                 \
    TD_TUPLE(td_int((run)->rank), td_int(step), td_int((run)->metric_id), __VA_ARGS__)

static int clear_steps(derivation *run, int64_t first_step) {
    td_tuple steps = STEPS_FROM(run, first_step, td_int(-1));
    int64_t old_rows = 0;
    int rc = td_db_select_int(run->db, count_curve_rows_sql, steps, &old_rows);
    if (rc == SQLITE_OK) rc = td_rollup_remove_stored(run->rollup, curve_rows_sql, steps);
    const char *const statements[] = {recount_sources_sql, delete_curve_rows_sql,
                                      delete_curve_coverage_sql};
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(statements); i++)
        rc = td_db_execute(run->db, statements[i], steps);
    run->rows -= old_rows;
    return rc;
}

static int warn_if_other_run(derivation *run, override pair, int64_t first_step) {
    sqlite3_stmt *row = NULL;
    td_text winner, loser;
    int rc = td_db_query(
        run->db, find_fresh_start_sql,
        TD_TUPLE(td_int(run->rank), td_int(first_step), td_int(pair.winner), td_int(pair.loser)),
        &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, 0, &winner);
    if (rc == SQLITE_OK) rc = td_column_text(row, 1, &loser);
    if (rc == SQLITE_OK) {
        td_error note;
        td_error_set(&note, TD_NO_OFFSET,
                     "it starts again from the first step, and its values override those of %s; "
                     "if these are two runs, load each into a file of its own",
                     loser.data);
        rc = td_summary_note(run->summary, winner.data, TD_WARN_RESTART, note.message);
    }
    td_db_stop(row);
    return rc;
}

static int check_overrides(derivation *run, int64_t first_step) {
    int rc = SQLITE_OK;
    for (const void *each = td_map_first(&run->overrides); each && rc == SQLITE_OK;
         each = td_map_next(each)) {
        override pair;
        memcpy(&pair, td_map_key(each).data, sizeof pair);
        rc = warn_if_other_run(run, pair, first_step);
    }
    td_map_free(&run->overrides);
    return rc;
}

static int derive_rank(derivation *run, int64_t first_step) {
    td_tuple steps = STEPS_FROM(run, first_step, td_int(1));
    sqlite3_stmt *row = NULL;
    int rc = td_db_execute(run->db, order_launches_sql, steps);
    if (rc == SQLITE_OK) rc = clear_steps(run, first_step);
    if (rc == SQLITE_OK) rc = td_db_query(run->db, curve_points_sql, steps, &row);
    while (rc == SQLITE_ROW && (rc = take_point(run, row)) == SQLITE_OK)
        rc = td_db_next(run->db, row);
    td_db_stop(row);
    if (rc == SQLITE_DONE) rc = end_step(run);
    if (rc == SQLITE_OK) rc = insert_waiting(run);
    if (rc == SQLITE_OK) rc = check_overrides(run, first_step);
    return rc == SQLITE_OK ? td_db_execute(run->db, recount_sources_sql, steps) : rc;
}

static int find_ids(derivation *run) {
    int rc = td_targets_metric_id(run->targets, run->metric.name, &run->metric_id);
    if (rc == SQLITE_OK)
        rc = td_db_select_int(run->db, find_curve_origin_sql, TD_EMPTY_TUPLE, &run->origin_id);
    if (rc != SQLITE_OK || run->origin_id != TD_NO_INT) return rc;
    rc = td_db_execute(run->db, add_curve_origin_sql, TD_EMPTY_TUPLE);
    run->origin_id = sqlite3_last_insert_rowid(run->db->handle);
    return rc;
}

int td_derive_curves(td_targets *targets, td_rollup *rollup, td_stale_curves *stale,
                     td_summary *summary) {
    derivation run = {targets, targets->db, rollup, .summary = summary,
                      .metric = {td_text_of(td_kinds[TD_KIND_CURVE].metric), TD_KIND_CURVE}};
    run.last = &run.first;
    const int64_t *first_step = td_map_first(&stale->first_steps);
    int rc = first_step ? find_ids(&run) : SQLITE_OK;
    for (; rc == SQLITE_OK && first_step; first_step = td_map_next(first_step)) {
        memcpy(&run.rank, td_map_key(first_step).data, sizeof run.rank);
        rc = derive_rank(&run, *first_step);
    }
    summary->rows += run.rows;
    td_map_free(&run.overrides);
    forget_names(&run);
    free(run.trends);
    free(run.coverage);
    return rc;
}

int td_curves_left_targets(td_db *db, bool *has_left) {
    int64_t exists = 0;
    int rc = td_db_select_int(db, has_micro_steps_sql, TD_EMPTY_TUPLE, &exists);
    *has_left |= rc == SQLITE_OK && exists;
    return rc;
}
