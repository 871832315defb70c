#include "ext/diagnose/series.h"

#include "ext/diagnose/call_identity.h"
#include "ext/diagnose/queries.sql.h"

#include <math.h>
#include <stdlib.h>

/* A pass over the places of a line gathers so many targets that it has this many points at most. */
enum { POINTS_IN_A_PASS = 1 << 21, MOST_TARGETS_IN_A_PASS = 1024 };

typedef struct metric {
    bool is_selected, is_listed; /* by the selection, and by a reader of series */
    bool is_read_by_row;
    size_t row_index; /* in the list of that reader */
    td_stage stage;
} metric;

/* One step of the rank in hand, or one rank of the step. */
typedef struct place {
    int64_t number;
    int64_t next_target;       /* the first that has not been read; INT64_MAX after the last */
    td_call_identities *calls; /* NULL without a dump */
} place;

typedef struct slot {
    td_point *points;
    size_t count, capacity;
    size_t metric_id;
    bool has_spoiled;
    uint64_t call;          /* the identity of the call that this target's last row belonged to, */
    struct slot *call_slot; /* and the slot of that, which its next row most likely has too */
} slot;

typedef struct scan {
    td_db *db;
    const td_selection *selection;
    const td_readers *readers;
    size_t reader_count;
    size_t listed[TD_MOST_SERIES_READERS][TD_MOST_METRICS_TOGETHER]; /* the ids of their metrics */
    td_rows rows;
    metric *metrics; /* by id */
    size_t metric_count;
    slot *slots;       /* by target within the pass, and metric */
    size_t targets;    /* of the pass, up to the last that has a point */
    td_map call_slots; /* of the pass, by the identity of a call and the name of its tensor */
    td_map names;      /* a hash of each target's name, by id */
    td_call_cache calls;
    int64_t line;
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

/* Choosing the metrics */

static int reserve_metrics(scan *self) {
    int64_t highest = 0;
    int rc = td_db_select_int(self->db, highest_metric_sql, TD_EMPTY_TUPLE, &highest);
    if (rc != SQLITE_OK) return rc;
    self->metric_count = (size_t)highest + 1;
    self->metrics = calloc(self->metric_count, sizeof *self->metrics);
    if (!self->metrics) return SQLITE_NOMEM;
    if (self->reader_count == 0) return SQLITE_OK;
    self->slots = calloc(self->metric_count, MOST_TARGETS_IN_A_PASS * sizeof *self->slots);
    return self->slots ? SQLITE_OK : SQLITE_NOMEM;
}

/* A metric that the file lacks gets the id 0, which no row has. */
static size_t known_metric(const scan *self, int64_t id) {
    return id > 0 && (size_t)id < self->metric_count ? (size_t)id : 0;
}

static int find_metric(scan *self, const char *name, size_t *id) {
    int64_t found = 0;
    int rc = td_db_select_int(self->db, metric_id_sql, TD_TUPLE(td_str(name)), &found);
    *id = known_metric(self, found);
    self->metrics[*id].stage = td_stage_of(td_text_of(name));
    return rc;
}

static int select_all_metrics(scan *self) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, tensor_metrics_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        td_text name;
        if (td_column_text(row, 1, &name) != SQLITE_OK) return SQLITE_NOMEM;
        metric *selected = &self->metrics[known_metric(self, td_column_int(row, 0))];
        selected->is_selected = true;
        selected->stage = td_stage_of(name);
    }
    return td_done(rc);
}

static int select_metrics(scan *self, const td_strings *names) {
    if (names->count == 0) return select_all_metrics(self);
    for (size_t i = 0; i < names->count; i++) {
        size_t id = 0;
        int rc = find_metric(self, names->items[i], &id);
        if (rc != SQLITE_OK) return rc;
        if (id == 0)
            return td_fail(self->db->err, TD_MISUSE,
                           "no metric is called \"%.200s\"; see the table monitoring_metrics",
                           names->items[i]);
        self->metrics[id].is_selected = true;
    }
    return SQLITE_OK;
}

static int choose_metrics(scan *self) {
    bool wants_selection = false;
    int rc = reserve_metrics(self);
    for (size_t reader = 0; reader < self->reader_count; reader++) {
        const char *const *names = self->readers->of_series[reader].metrics;
        wants_selection |= !names;
        for (size_t i = 0; rc == SQLITE_OK && names && names[i]; i++) {
            rc = find_metric(self, names[i], &self->listed[reader][i]);
            self->metrics[self->listed[reader][i]].is_listed = true;
        }
    }
    const char *const *names = self->readers->of_rows.metrics;
    for (size_t i = 0, id = 0; rc == SQLITE_OK && names && names[i]; i++) {
        rc = find_metric(self, names[i], &id);
        self->metrics[id].is_read_by_row = true;
        self->metrics[id].row_index = i;
    }
    if (rc == SQLITE_OK && wants_selection) rc = select_metrics(self, &self->selection->metric);
    if (rc == SQLITE_OK) self->metrics[0] = (metric){0};
    return rc;
}

static bool is_gathered(const metric *one) {
    return one->is_selected || one->is_listed;
}

/* Gathering a pass */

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
static int follow_call(scan *self, const place *at, slot **series) {
    enum { CALL, METRIC, NAME, PARTS };
    const td_row *row = &self->rows.current;
    uint64_t key[PARTS] = {[CALL] = td_identity_of_call(at->calls, td_rows_seq(&self->rows)),
                           [METRIC] = (uint64_t)row->metric_id};
    if (key[CALL] == 0) return SQLITE_OK;
    slot *own = *series;
    if (own->call != key[CALL]) {
        int rc = hash_name(self, row->target_id, &key[NAME]);
        if (rc != SQLITE_OK) return rc;
        own->call_slot = td_map_put(&self->call_slots, TD_KEY(key), sizeof *own);
        if (!own->call_slot) return SQLITE_NOMEM;
        own->call = key[CALL];
    }
    *series = own->call_slot;
    return SQLITE_OK;
}

static int add_point(scan *self, const place *at, size_t target, size_t metric_id) {
    const td_row *row = &self->rows.current;
    if (isnan(row->value) && !row->has_nan && !row->has_inf) return SQLITE_OK;
    slot *series = &self->slots[target * self->metric_count + metric_id];
    int rc = at->calls ? follow_call(self, at, &series) : SQLITE_OK;
    if (rc != SQLITE_OK) return rc;
    if (!TD_RESERVE(series->points, series->capacity, series->count + 1)) return SQLITE_NOMEM;

    /* An infinite value without an infinite element is a statistic that overflowed. */
    bool is_spoiled = isnan(row->value) || (isinf(row->value) && row->has_inf);
    if (target >= self->targets) self->targets = target + 1;
    series->metric_id = metric_id;
    series->has_spoiled |= is_spoiled;
    series->points[series->count++] = (td_point){
        .value = fabs(row->value),
        .place = at->number,
        .target_id = row->target_id,
        .digest = self->metrics[metric_id].is_listed ? td_rows_digest(&self->rows) : 0,
        .form_id = (uint32_t)row->form_id,
        .is_spoiled = is_spoiled,
    };
    return SQLITE_OK;
}

static td_row_key key_of(const scan *self, const place *at) {
    return place_key(self->readers->axis, (td_row_key){self->line, self->line, 0, 0}, at->number);
}

static int gather(scan *self, size_t index, int64_t first_target, int64_t targets) {
    const td_row_reader *by_row = &self->readers->of_rows;
    const td_row *row = &self->rows.current;
    place *at = &self->places[index];
    td_row_key key = key_of(self, at);
    int rc = td_rows_seek(&self->rows, key.rank, key.step, first_target);
    for (; rc == SQLITE_ROW; rc = td_rows_next(&self->rows)) {
        at->next_target = row->target_id;
        int64_t target = row->target_id - first_target;
        if (target >= targets) {
            td_db_stop(self->rows.statement);
            return SQLITE_OK;
        }
        size_t id = known_metric(self, row->metric_id);
        const metric *its = &self->metrics[id];
        rc = is_gathered(its) ? add_point(self, at, (size_t)target, id) : SQLITE_OK;
        if (rc == SQLITE_OK && its->is_read_by_row)
            rc = by_row->add(by_row->context, index, its->row_index, row);
        if (rc != SQLITE_OK) return rc;
    }
    at->next_target = INT64_MAX;
    if (rc != SQLITE_DONE || !by_row->end_place) return td_done(rc);
    return by_row->end_place(by_row->context, index, key.rank, key.step);
}

/* Visiting it */

static td_series series_of(const scan *self, const slot *gathered, size_t metric_id) {
    return (td_series){
        .axis = self->readers->axis,
        .key = {self->line, self->line, 0, (int64_t)metric_id},
        .stage = self->metrics[metric_id].stage,
        .points = gathered->points,
        .count = gathered->count,
    };
}

static int visit_slots(const scan *self, const td_series_reader *reader, const slot *slots,
                       size_t count) {
    int rc = SQLITE_OK;
    for (const slot *one = slots; rc == SQLITE_OK && one < slots + count; one++) {
        if (one->count == 0 || !self->metrics[one->metric_id].is_selected) continue;
        td_series series = series_of(self, one, one->metric_id);
        rc = reader->visit(reader->context, &series);
    }
    return rc;
}

static int visit_together(const scan *self, size_t index, const slot *slots) {
    const td_series_reader *reader = &self->readers->of_series[index];
    td_series together[TD_MOST_METRICS_TOGETHER];
    size_t points = 0;
    for (size_t i = 0; reader->metrics[i]; i++) {
        size_t id = self->listed[index][i];
        together[i] = series_of(self, &slots[id], id);
        points += together[i].count;
    }
    return points > 0 ? reader->visit(reader->context, together) : SQLITE_OK;
}

static void drop_spoiled(slot *gathered) {
    if (!gathered->has_spoiled) return;
    size_t kept = 0;
    for (size_t i = 0; i < gathered->count; i++)
        if (!gathered->points[i].is_spoiled) gathered->points[kept++] = gathered->points[i];
    gathered->count = kept;
    gathered->has_spoiled = false;
}

/* `slots` are those of all the metrics of a target, or else the one of a call. */
static int call_readers(const scan *self, const slot *slots, size_t count, bool with_spoiled) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < self->reader_count; i++) {
        const td_series_reader *reader = &self->readers->of_series[i];
        if (reader->keeps_spoiled != with_spoiled) continue;
        if (!reader->metrics)
            rc = visit_slots(self, reader, slots, count);
        else if (count == self->metric_count)
            rc = visit_together(self, i, slots);
    }
    return rc;
}

static int visit_and_empty(const scan *self, slot *slots, size_t count) {
    int rc = call_readers(self, slots, count, true);
    for (size_t i = 0; i < count; i++)
        drop_spoiled(&slots[i]);
    if (rc == SQLITE_OK) rc = call_readers(self, slots, count, false);
    for (size_t i = 0; i < count; i++) {
        slots[i].count = 0;
        slots[i].call = 0;
    }
    return rc;
}

static void forget_call_slots(scan *self) {
    for (slot *one = td_map_first(&self->call_slots); one; one = td_map_next(one))
        free(one->points);
    td_map_free(&self->call_slots);
}

static int visit_pass(scan *self) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < self->targets; i++)
        rc = visit_and_empty(self, &self->slots[i * self->metric_count], self->metric_count);
    for (slot *one = td_map_first(&self->call_slots); rc == SQLITE_OK && one;
         one = td_map_next(one))
        rc = visit_and_empty(self, one, 1);
    self->targets = 0;
    forget_call_slots(self);
    return rc;
}

/* Going through the lines */

static int read_pass(scan *self, int64_t first, int64_t targets, int64_t *next) {
    int rc = SQLITE_OK;
    *next = INT64_MAX;
    for (size_t i = 0; rc == SQLITE_OK && i < self->place_count; i++) {
        const place *at = &self->places[i];
        if (at->next_target - first < targets) rc = gather(self, i, first, targets);
        if (at->next_target < *next) *next = at->next_target;
    }
    return rc == SQLITE_OK ? visit_pass(self) : rc;
}

static int64_t targets_in_a_pass(const scan *self) {
    size_t gathered = 0;
    for (size_t id = 0; id < self->metric_count; id++)
        gathered += is_gathered(&self->metrics[id]);
    if (gathered == 0) return INT64_MAX;
    size_t targets = POINTS_IN_A_PASS / gathered / self->place_count + 1;
    return targets < MOST_TARGETS_IN_A_PASS ? (int64_t)targets : MOST_TARGETS_IN_A_PASS;
}

static void forget_places(scan *self) {
    for (; self->place_count > 0; self->place_count--) {
        td_call_identities *calls = self->places[self->place_count - 1].calls;
        if (calls) free(calls->items);
        free(calls);
    }
}

static int read_line(scan *self) {
    if (self->place_count == 0) return SQLITE_OK;
    const td_readers *readers = self->readers;
    int64_t targets = targets_in_a_pass(self);
    int64_t end = self->selection->end_target > 0 ? self->selection->end_target : INT64_MAX;
    int rc = SQLITE_OK;
    for (int64_t first = self->selection->first_target; rc == SQLITE_OK && first < end;)
        rc = read_pass(self, first, targets < end - first ? targets : end - first, &first);
    forget_places(self);

    for (size_t i = 0; rc == SQLITE_OK && i < self->reader_count; i++) {
        const td_series_reader *reader = &readers->of_series[i];
        if (reader->end_line) rc = reader->end_line(reader->context);
    }
    if (rc != SQLITE_OK || !readers->of_rows.end_line) return rc;
    return readers->of_rows.end_line(readers->of_rows.context);
}

/* A place comes once for each of its metrics. */
static int add_place(scan *self, int64_t line, int64_t number, bool follows_calls) {
    int rc = line == self->line ? SQLITE_OK : read_line(self);
    if (rc != SQLITE_OK) return rc;
    self->line = line;
    if (self->place_count == 0 || self->places[self->place_count - 1].number != number) {
        if (!TD_RESERVE(self->places, self->place_capacity, self->place_count + 1))
            return SQLITE_NOMEM;
        self->places[self->place_count++] = (place){.number = number};
    }
    place *last = &self->places[self->place_count - 1];
    if (last->calls || !follows_calls) return SQLITE_OK;
    last->calls = calloc(1, sizeof *last->calls);
    if (!last->calls) return SQLITE_NOMEM;
    td_row_key key = key_of(self, last);
    return td_call_identities_read(self->db, &self->calls, key.rank, key.step, last->calls);
}

static int read_lines(scan *self) {
    enum { RANK, STEP, METRIC_ID, IS_DUMPED };
    const td_scope *scope = &self->selection->scope;
    const td_ranges *ranks = &scope->ranks;
    int64_t first_rank = ranks->count > 0 ? ranks->items[0].first : -INT64_MAX;
    int64_t last_rank = ranks->count > 0 ? ranks->items[ranks->count - 1].last : INT64_MAX;
    bool is_over_steps = self->readers->axis == TD_OVER_STEPS;
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, is_over_steps ? places_by_rank_sql : places_by_step_sql,
                         TD_TUPLE(td_int(first_rank), td_int(last_rank)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        int64_t rank = sqlite3_column_int64(row, RANK);
        int64_t step = sqlite3_column_int64(row, STEP);
        const metric *its =
            &self->metrics[known_metric(self, sqlite3_column_int64(row, METRIC_ID))];
        if (!is_gathered(its) && !its->is_read_by_row) continue;
        if (!td_ranges_contain(ranks, rank) || !td_ranges_contain(&scope->steps, step)) continue;
        bool follows_calls = its->is_selected && sqlite3_column_int(row, IS_DUMPED);
        rc = is_over_steps ? add_place(self, rank, step, follows_calls)
                           : add_place(self, step, rank, follows_calls);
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
    td_call_cache_free(&self->calls);
    free(self->slots);
    free(self->metrics);
    free(self->places);
}

int td_read_series(td_db *db, const td_selection *selection, const td_readers *readers) {
    scan self = {.db = db, .selection = selection, .readers = readers};
    while (self.reader_count < TD_MOST_SERIES_READERS &&
           readers->of_series[self.reader_count].visit)
        self.reader_count++;
    int rc = choose_metrics(&self);
    if (rc == SQLITE_OK) rc = td_rows_prepare(&self.rows, db, selection->statistic);
    if (rc == SQLITE_OK) rc = read_lines(&self);
    free_scan(&self);
    return rc;
}
