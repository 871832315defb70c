#include "ext/diagnose/series.h"

#include "ext/diagnose/queries.sql.h"
#include "loaders/records/values.h"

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
} place;

typedef struct slot {
    td_point *points;
    size_t count, capacity;
} slot;

typedef struct scan {
    td_db *db;
    const td_series_reader *reader;
    char *rows_sql;
    metric *metrics; /* by id */
    size_t metric_count;
    slot *slots;  /* by target within the pass, and metric */
    int64_t line; /* the rank or step in hand */
    place *places;
    size_t place_count, place_capacity;
} scan;

static td_row_key place_key(td_axis axis, td_row_key key, int64_t number) {
    *(axis == TD_OVER_STEPS ? &key.step : &key.rank) = number;
    return key;
}

td_row_key td_series_key(const td_series *series, size_t point) {
    return place_key(series->axis, series->key, series->points[point].place);
}

static int write_query(scan *self, const char *statistic) {
    td_statistic column = statistic ? td_statistic_find(td_text_of(statistic)) : TD_NORM;
    if (column == TD_NO_STATISTIC)
        return td_fail(self->db->err, TD_MISUSE,
                       "unknown statistic \"%.200s\"; name a column of trends, such as norm or max",
                       statistic);
    self->rows_sql =
        sqlite3_mprintf(series_rows_sql, statistic ? td_statistic_name(column) : magnitude_sql);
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

static int select_metrics(scan *self, const td_strings *names) {
    int64_t highest = 0;
    int rc = td_db_select_int(self->db, highest_metric_sql, TD_EMPTY_TUPLE, &highest);
    if (rc != SQLITE_OK) return rc;
    self->metric_count = (size_t)highest + 1;
    self->metrics = calloc(self->metric_count, sizeof *self->metrics);
    self->slots = calloc(self->metric_count, MOST_TARGETS_IN_A_PASS * sizeof *self->slots);
    if (!self->metrics || !self->slots) return SQLITE_NOMEM;
    if (names->count == 0) return select_metric(self, NULL);
    for (size_t i = 0; rc == SQLITE_OK && i < names->count; i++)
        rc = select_metric(self, names->items[i]);
    return rc;
}

static int add_point(scan *self, slot *slots, sqlite3_stmt *row, int64_t number) {
    enum { METRIC_ID = 1, VALUE, FORM_ID, HAS_INF };
    size_t id = (size_t)sqlite3_column_int64(row, METRIC_ID);
    if (id >= self->metric_count || !self->metrics[id].is_selected) return SQLITE_OK;
    int type = sqlite3_column_type(row, VALUE);
    double value = type == SQLITE_FLOAT ? fabs(sqlite3_column_double(row, VALUE)) : NAN;
    /* An infinite value without an infinite element is a statistic that overflowed. */
    bool is_spoiled = isnan(value) || (isinf(value) && sqlite3_column_int(row, HAS_INF));
    if (type == SQLITE_NULL || (is_spoiled && !self->reader->keeps_nonfinite)) return SQLITE_OK;

    slot *series = &slots[id];
    if (!TD_RESERVE(series->points, series->capacity, series->count + 1)) return SQLITE_NOMEM;
    series->points[series->count++] = (td_point){value, number, sqlite3_column_int64(row, FORM_ID)};
    return SQLITE_OK;
}

static int gather(scan *self, place *at, int64_t first_target, int64_t targets) {
    td_row_key key =
        place_key(self->reader->axis, (td_row_key){self->line, self->line, 0, 0}, at->number);
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, self->rows_sql,
                         TD_TUPLE(td_int(key.rank), td_int(key.step), td_int(first_target)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        at->next_target = sqlite3_column_int64(row, 0);
        int64_t offset = at->next_target - first_target;
        if (offset >= targets) {
            td_db_stop(row);
            return SQLITE_OK;
        }
        rc = add_point(self, &self->slots[(size_t)offset * self->metric_count], row, at->number);
        if (rc != SQLITE_OK) return rc;
    }
    at->next_target = INT64_MAX;
    return td_done(rc);
}

static int visit_slots(scan *self, int64_t first_target, int64_t targets) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < (size_t)targets * self->metric_count; i++) {
        slot *gathered = &self->slots[i];
        if (gathered->count == 0) continue;
        size_t metric_id = i % self->metric_count;
        td_series series = {
            .axis = self->reader->axis,
            .key = {self->line, self->line, first_target + (int64_t)(i / self->metric_count),
                    (int64_t)metric_id},
            .stage = self->metrics[metric_id].stage,
            .points = gathered->points,
            .count = gathered->count,
        };
        rc = self->reader->visit(self->reader->context, &series);
        gathered->count = 0;
    }
    return rc;
}

static int read_line(scan *self) {
    int64_t targets = POINTS_IN_A_PASS / ((int64_t)self->place_count + 1) + 1;
    if (targets > MOST_TARGETS_IN_A_PASS) targets = MOST_TARGETS_IN_A_PASS;
    int rc = SQLITE_OK;
    for (int64_t first = 0; rc == SQLITE_OK && self->place_count > 0 && first < INT64_MAX;) {
        int64_t next = INT64_MAX;
        for (size_t i = 0; rc == SQLITE_OK && i < self->place_count; i++) {
            place *at = &self->places[i];
            if (at->next_target - first < targets) rc = gather(self, at, first, targets);
            if (at->next_target < next) next = at->next_target;
        }
        if (rc == SQLITE_OK) rc = visit_slots(self, first, targets);
        first = next;
    }
    self->place_count = 0;
    return rc;
}

static int add_place(scan *self, int64_t line, int64_t number) {
    int rc = line == self->line ? SQLITE_OK : read_line(self);
    if (rc != SQLITE_OK) return rc;
    if (!TD_RESERVE(self->places, self->place_capacity, self->place_count + 1)) return SQLITE_NOMEM;
    self->line = line;
    self->places[self->place_count++] = (place){.number = number};
    return SQLITE_OK;
}

static int read_lines(scan *self, const td_selection *selection) {
    bool is_over_steps = self->reader->axis == TD_OVER_STEPS;
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, places_sql, TD_TUPLE(td_int(is_over_steps)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(self->db, row)) {
        int64_t rank = td_column_int(row, 0);
        int64_t step = td_column_int(row, 1);
        if (!td_ranges_contain(&selection->scope.ranks, rank)) continue;
        if (!td_ranges_contain(&selection->scope.steps, step)) continue;
        rc = is_over_steps ? add_place(self, rank, step) : add_place(self, step, rank);
        if (rc != SQLITE_OK) return rc;
    }
    return rc == SQLITE_DONE ? read_line(self) : rc;
}

int td_read_series(td_db *db, const td_selection *selection, const td_series_reader *reader) {
    scan self = {.db = db, .reader = reader};
    int rc = write_query(&self, selection->statistic);
    if (rc == SQLITE_OK) rc = select_metrics(&self, &selection->metric);
    if (rc == SQLITE_OK) rc = read_lines(&self, selection);

    for (size_t i = 0; self.slots && i < self.metric_count * MOST_TARGETS_IN_A_PASS; i++)
        free(self.slots[i].points);
    free(self.slots);
    free(self.metrics);
    free(self.places);
    sqlite3_free(self.rows_sql);
    return rc;
}
