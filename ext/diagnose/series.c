#include "ext/diagnose/series.h"

#include "ext/diagnose/call_identity.h"
#include "ext/diagnose/queries.sql.h"
#include "loaders/records/values.h"

#include <math.h>
#include <stdlib.h>

/* A pass over the places of a line gathers so many targets that each metric has about this many
 * points. */
enum { POINTS_IN_A_PASS = 1 << 17, MOST_TARGETS_IN_A_PASS = 1024 };

typedef struct metric {
    bool is_selected;
    td_stage stage;
} metric;

/* One step of the rank in hand, or one rank of the step. */
typedef struct place {
    int64_t number;
    int64_t next_target; /* the first that has not been read; INT64_MAX after the last */
    td_call_identities calls;
} place;

typedef struct slot {
    td_point *points;
    size_t count, capacity;
    size_t metric_id;
} slot;

typedef struct scan {
    td_db *db;
    const td_selection *selection;
    const td_series_reader *reader;
    char *rows_sql;
    metric *metrics; /* by id */
    size_t metric_count;
    td_series *together; /* for td_read_targets: one for each of its metrics */
    size_t together_count;
    slot *slots;       /* by target within the pass, and metric */
    td_map call_slots; /* of the pass, by the identity of a call and the name of its tensor */
    td_map names;      /* a hash of each target's name, by id */
    td_map apis;
    int64_t line; /* the rank or step in hand */
    place *places;
    size_t place_count, place_capacity;
} scan;

static td_row_key place_key(td_axis axis, td_row_key key, int64_t number) {
    *(axis == TD_OVER_STEPS ? &key.step : &key.rank) = number;
    return key;
}

td_row_key td_series_key(const td_series *series, size_t point) {
    td_row_key key = place_key(series->axis, series->key, series->points[point].place);
    key.target_id = series->points[point].target_id;
    return key;
}

static int write_query(scan *self, const char *statistic) {
    td_statistic column = statistic ? td_statistic_find(td_text_of(statistic)) : TD_NORM;
    if (column == TD_NO_STATISTIC)
        return td_fail(self->db->err, TD_MISUSE,
                       "unknown statistic \"%.200s\"; name a column of trends, such as norm or max",
                       statistic);
    const char *value = statistic ? td_statistic_name(column) : magnitude_sql;
    self->rows_sql =
        sqlite3_mprintf(series_rows_sql, value, self->together ? "norm, max, min, mean" : "seq");
    return self->rows_sql ? SQLITE_OK : SQLITE_NOMEM;
}

static int select_metric(scan *self, const char *name) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, selected_metrics_sql, TD_TUPLE(td_str(name)), &row);
    if (rc == SQLITE_DONE && name)
        return td_fail(self->db->err, TD_MISUSE,
                       "no metric is called \"%.200s\"; see the table monitoring_metrics", name);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        td_text found;
        if (td_column_text(row, 1, &found) != SQLITE_OK) return SQLITE_NOMEM;
        size_t id = (size_t)td_column_int(row, 0);
        if (id < self->metric_count) self->metrics[id] = (metric){true, td_stage_of(found)};
    }
    return td_done(rc);
}

static int reserve_metrics(scan *self) {
    int64_t highest = 0;
    int rc = td_db_select_int(self->db, highest_metric_sql, TD_EMPTY_TUPLE, &highest);
    if (rc != SQLITE_OK) return rc;
    self->metric_count = (size_t)highest + 1;
    self->metrics = calloc(self->metric_count, sizeof *self->metrics);
    self->slots = calloc(self->metric_count, MOST_TARGETS_IN_A_PASS * sizeof *self->slots);
    return self->metrics && self->slots ? SQLITE_OK : SQLITE_NOMEM;
}

static int select_metrics(scan *self, const td_strings *names) {
    if (names->count == 0) return select_metric(self, NULL);
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < names->count; i++)
        rc = select_metric(self, names->items[i]);
    return rc;
}

/* A metric that the file lacks gets the id 0, which no row has. */
static int select_together(scan *self, const char *const *names) {
    while (names[self->together_count])
        self->together_count++;
    self->together = calloc(self->together_count + 1, sizeof *self->together);
    if (!self->together) return SQLITE_NOMEM;
    for (size_t i = 0; i < self->together_count; i++) {
        int64_t id = 0;
        int rc = td_db_select_int(self->db, selected_metrics_sql, TD_TUPLE(td_str(names[i])), &id);
        if (rc != SQLITE_OK) return rc;
        if (id <= 0 || (size_t)id >= self->metric_count) continue;
        self->together[i].key.metric_id = id;
        self->metrics[id] = (metric){true, td_stage_of(td_text_of(names[i]))};
    }
    return SQLITE_OK;
}

static bool is_selected(const scan *self, size_t metric_id) {
    return metric_id < self->metric_count && self->metrics[metric_id].is_selected;
}

/* The last columns are seq, or else the statistics of a digest. */
enum { TARGET_ID, METRIC_ID, VALUE, FORM_ID, HAS_INF, SEQ, STATISTICS = SEQ };

static uint64_t digest_of(sqlite3_stmt *row) {
    double statistics[4];
    /* Adding 0 makes a negative zero positive. */
    for (int i = 0; i < (int)TD_COUNT(statistics); i++)
        statistics[i] = sqlite3_column_double(row, STATISTICS + i) + 0.0;
    return td_hash(TD_KEY(statistics));
}

static int hash_name(scan *self, int64_t target_id, uint64_t *hash) {
    uint64_t *known = td_map_put(&self->names, TD_KEY(target_id), sizeof *known);
    if (!known) return SQLITE_NOMEM;
    if (*known == 0) {
        sqlite3_stmt *row = NULL;
        td_text name;
        int rc = td_db_query(self->db, target_name_sql, TD_TUPLE(td_int(target_id)), &row);
        if (rc != SQLITE_ROW) return td_done(rc);
        rc = td_column_text(row, 0, &name);
        if (rc == SQLITE_OK) *known = td_hash(name);
        td_db_stop(row);
        if (rc != SQLITE_OK) return rc;
    }
    *hash = *known;
    return SQLITE_OK;
}

/* Replaces `*series`, the slot of the row's own target, if the row belongs to an API's call. */
static int follow_call(scan *self, const place *at, sqlite3_stmt *row, slot **series) {
    enum { CALL, METRIC, NAME, PARTS };
    uint64_t key[PARTS] = {[CALL] = td_call_identity(&at->calls, td_column_int(row, SEQ)),
                           [METRIC] = (uint64_t)sqlite3_column_int64(row, METRIC_ID)};
    if (key[CALL] == 0) return SQLITE_OK;
    int rc = hash_name(self, sqlite3_column_int64(row, TARGET_ID), &key[NAME]);
    if (rc != SQLITE_OK) return rc;
    *series = td_map_put(&self->call_slots, TD_KEY(key), sizeof **series);
    return *series ? SQLITE_OK : SQLITE_NOMEM;
}

static int add_point(scan *self, slot *slots, sqlite3_stmt *row, const place *at) {
    size_t id = (size_t)sqlite3_column_int64(row, METRIC_ID);
    if (!is_selected(self, id)) return SQLITE_OK;
    int type = sqlite3_column_type(row, VALUE);
    double value = type == SQLITE_FLOAT ? fabs(sqlite3_column_double(row, VALUE)) : NAN;
    /* An infinite value without an infinite element is a statistic that overflowed. */
    bool is_spoiled = isnan(value) || (isinf(value) && sqlite3_column_int(row, HAS_INF));
    if (type == SQLITE_NULL || (is_spoiled && !self->reader->keeps_nonfinite)) return SQLITE_OK;

    slot *series = &slots[id];
    int rc = at->calls.count > 0 ? follow_call(self, at, row, &series) : SQLITE_OK;
    if (rc != SQLITE_OK) return rc;
    if (!TD_RESERVE(series->points, series->capacity, series->count + 1)) return SQLITE_NOMEM;
    series->metric_id = id;
    series->points[series->count++] = (td_point){
        .value = value,
        .place = at->number,
        .form_id = sqlite3_column_int64(row, FORM_ID),
        .target_id = at->next_target,
        .digest = self->together ? digest_of(row) : 0,
    };
    return SQLITE_OK;
}

static td_row_key key_of(const scan *self, const place *at) {
    return place_key(self->reader->axis, (td_row_key){self->line, self->line, 0, 0}, at->number);
}

static int gather(scan *self, place *at, int64_t first_target, int64_t targets) {
    td_row_key key = key_of(self, at);
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, self->rows_sql,
                         TD_TUPLE(td_int(key.rank), td_int(key.step), td_int(first_target)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        at->next_target = sqlite3_column_int64(row, TARGET_ID);
        int64_t offset = at->next_target - first_target;
        if (offset >= targets) {
            td_db_stop(row);
            return SQLITE_OK;
        }
        rc = add_point(self, &self->slots[(size_t)offset * self->metric_count], row, at);
        if (rc != SQLITE_OK) return rc;
    }
    at->next_target = INT64_MAX;
    return td_done(rc);
}

/* Empties the slot. Its points last until the next pass. */
static td_series take_series(const scan *self, slot *gathered, size_t metric_id) {
    td_series series = {
        .axis = self->reader->axis,
        .key = {self->line, self->line, 0, (int64_t)metric_id},
        .stage = self->metrics[metric_id].stage,
        .points = gathered->points,
        .count = gathered->count,
    };
    gathered->count = 0;
    return series;
}

static int visit_slot(scan *self, slot *gathered) {
    if (gathered->count == 0) return SQLITE_OK;
    td_series series = take_series(self, gathered, gathered->metric_id);
    return self->reader->visit(self->reader->context, &series);
}

static void forget_call_slots(scan *self) {
    for (slot *one = td_map_first(&self->call_slots); one; one = td_map_next(one))
        free(one->points);
    td_map_free(&self->call_slots);
}

static int visit_slots(scan *self, size_t targets) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < targets * self->metric_count; i++)
        rc = visit_slot(self, &self->slots[i]);
    for (slot *one = td_map_first(&self->call_slots); rc == SQLITE_OK && one;
         one = td_map_next(one))
        rc = visit_slot(self, one);
    forget_call_slots(self);
    return rc;
}

static int visit_targets(scan *self, size_t targets) {
    int rc = SQLITE_OK;
    for (size_t target = 0; rc == SQLITE_OK && target < targets; target++) {
        slot *slots = &self->slots[target * self->metric_count];
        size_t points = 0;
        for (size_t i = 0; i < self->together_count; i++) {
            size_t id = (size_t)self->together[i].key.metric_id;
            self->together[i] = take_series(self, &slots[id], id);
            points += self->together[i].count;
        }
        if (points > 0) rc = self->reader->visit(self->reader->context, self->together);
    }
    return rc;
}

static int read_pass(scan *self, int64_t first, int64_t targets, int64_t *next) {
    int rc = SQLITE_OK;
    *next = INT64_MAX;
    for (size_t i = 0; rc == SQLITE_OK && i < self->place_count; i++) {
        place *at = &self->places[i];
        if (at->next_target - first < targets) rc = gather(self, at, first, targets);
        if (at->next_target < *next) *next = at->next_target;
    }
    if (rc != SQLITE_OK) return rc;
    return (self->together ? visit_targets : visit_slots)(self, (size_t)targets);
}

static void forget_places(scan *self) {
    for (; self->place_count > 0; self->place_count--)
        free(self->places[self->place_count - 1].calls.items);
}

static int read_line(scan *self) {
    int64_t targets = POINTS_IN_A_PASS / ((int64_t)self->place_count + 1) + 1;
    if (targets > MOST_TARGETS_IN_A_PASS) targets = MOST_TARGETS_IN_A_PASS;
    int64_t end = self->selection->end_target > 0 ? self->selection->end_target : INT64_MAX;
    int rc = SQLITE_OK;
    for (int64_t first = self->selection->first_target;
         rc == SQLITE_OK && self->place_count > 0 && first < end;)
        rc = read_pass(self, first, targets < end - first ? targets : end - first, &first);
    forget_places(self);
    return rc;
}

/* A place comes once for each of its metrics. */
static int add_place(scan *self, int64_t line, int64_t number) {
    int rc = line == self->line ? SQLITE_OK : read_line(self);
    if (rc != SQLITE_OK) return rc;
    if (self->place_count > 0 && self->places[self->place_count - 1].number == number)
        return SQLITE_OK;
    if (!TD_RESERVE(self->places, self->place_capacity, self->place_count + 1)) return SQLITE_NOMEM;
    self->line = line;
    place *added = &self->places[self->place_count++];
    *added = (place){.number = number};
    if (self->together) return SQLITE_OK;
    td_row_key key = key_of(self, added);
    return td_call_identities_read(self->db, &self->apis, key.rank, key.step, &added->calls);
}

static int read_lines(scan *self) {
    const td_scope *scope = &self->selection->scope;
    bool is_over_steps = self->reader->axis == TD_OVER_STEPS;
    sqlite3_stmt *row = NULL;
    int rc = write_query(self, self->selection->statistic);
    if (rc != SQLITE_OK) return rc;
    rc = td_db_query(self->db, places_sql, TD_TUPLE(td_int(is_over_steps)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        int64_t rank = td_column_int(row, 0);
        int64_t step = td_column_int(row, 1);
        if (!is_selected(self, (size_t)td_column_int(row, 2))) continue;
        if (!td_ranges_contain(&scope->ranks, rank) || !td_ranges_contain(&scope->steps, step))
            continue;
        rc = is_over_steps ? add_place(self, rank, step) : add_place(self, step, rank);
        if (rc != SQLITE_OK) return rc;
    }
    return rc == SQLITE_DONE ? read_line(self) : rc;
}

static void free_scan(scan *self) {
    for (size_t i = 0; self->slots && i < self->metric_count * MOST_TARGETS_IN_A_PASS; i++)
        free(self->slots[i].points);
    forget_call_slots(self);
    forget_places(self);
    td_map_free(&self->names);
    td_map_free(&self->apis);
    free(self->slots);
    free(self->together);
    free(self->metrics);
    free(self->places);
    sqlite3_free(self->rows_sql);
}

int td_read_series(td_db *db, const td_selection *selection, const td_series_reader *reader) {
    scan self = {.db = db, .selection = selection, .reader = reader};
    int rc = reserve_metrics(&self);
    if (rc == SQLITE_OK) rc = select_metrics(&self, &selection->metric);
    if (rc == SQLITE_OK) rc = read_lines(&self);
    free_scan(&self);
    return rc;
}

int td_read_targets(td_db *db, const td_selection *selection, const char *const *metrics,
                    const td_series_reader *reader) {
    scan self = {.db = db, .selection = selection, .reader = reader};
    int rc = reserve_metrics(&self);
    if (rc == SQLITE_OK) rc = select_together(&self, metrics);
    if (rc == SQLITE_OK) rc = read_lines(&self);
    free_scan(&self);
    return rc;
}
