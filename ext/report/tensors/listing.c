#include "ext/report/tensors/listing.h"

#include "sql/report/tensor_values.sql.h"

#include <stdlib.h>

enum {
    MOST_RANKS = 8, /* of more ranks, a tensor shows those of note and the range of the others */
    RANGE_LINES = 2,
    VALUE_BYTES = sizeof "1.2345e-11", /* these two are on the page, at most */
    TENSOR_BYTES = 200,
};
static const double NO_VALUE = -1;
static const double FAULT_ODDNESS = 10; /* a zero or an infinity counts as such a ratio */

typedef enum priority { OF_FINDING, OF_PATTERN, OF_NEITHER } priority;

/* A line has the greatest value of each column, or NO_VALUE. NaN outweighs all. The lines of
 * `ranks` come first, and may be followed by the least and the greatest of all other ranks. */
typedef struct td_tensor_curve {
    int64_t ranks[MOST_RANKS];
    size_t rank_count, line_count;
    double values[];
} curve;

typedef struct candidate {
    td_tensor *tensor;
    priority priority;
    double oddness;
    int64_t nan_step; /* of its first NaN, or else after all steps */
    size_t place;     /* within its metric: in order of execution at first, and then of oddness */
} candidate;

static double oddness_of(const td_tensor *tensor) {
    const td_extremes *extremes = &tensor->extremes;
    if (extremes->with_nan > 0) return INFINITY;
    double oddness = extremes->with_inf > 0 ? FAULT_ODDNESS : 0;
    double fall = extremes->least == 0 ? FAULT_ODDNESS : tensor->median / extremes->least;
    return isnan(tensor->median) ? oddness
                                 : fmax(oddness, fmax(extremes->peak / tensor->median, fall));
}

static bool matches(const char *pattern, const td_tensor *tensor) {
    return strstr(tensor->name, pattern) || sqlite3_strglob(pattern, tensor->name) == 0;
}

static candidate candidate_of(td_tensor *tensor, const td_findings *findings,
                              const td_strings *patterns) {
    int64_t nan_step = tensor->extremes.with_nan > 0 ? tensor->step : INT64_MAX;
    candidate self = {tensor, OF_NEITHER, oddness_of(tensor), nan_step, 0};
    for (size_t i = 0; i < findings->count && self.priority == OF_NEITHER; i++)
        if (strcmp(findings->items[i].subject, tensor->name) == 0) self.priority = OF_FINDING;
    for (size_t i = 0; i < patterns->count && self.priority == OF_NEITHER; i++)
        if (matches(patterns->items[i], tensor)) self.priority = OF_PATTERN;
    return self;
}

static int by_oddness(const void *a, const void *b) {
    const candidate *left = a, *right = b;
    if (left->oddness != right->oddness) return TD_COMPARE(right->oddness, left->oddness);
    if (left->nan_step != right->nan_step) return TD_COMPARE(left->nan_step, right->nan_step);
    return TD_COMPARE(left->place, right->place);
}

static int by_turn(const void *a, const void *b) {
    const candidate *left = a, *right = b;
    if (left->priority != right->priority) return TD_COMPARE(left->priority, right->priority);
    if (left->place != right->place) return TD_COMPARE(left->place, right->place);
    return TD_COMPARE(left->tensor->metric->index, right->tensor->metric->index);
}

static size_t list_candidates(const td_survey *survey, const td_findings *findings,
                              const td_strings *patterns, candidate *all) {
    candidate *next = all;
    for (td_metric *metric = td_map_first(&survey->metrics); metric; metric = td_map_next(metric)) {
        for (size_t i = 0; i < metric->tensor_count; i++) {
            next[i] = candidate_of(metric->tensors[i], findings, patterns);
            next[i].place = i;
        }
        qsort(next, metric->tensor_count, sizeof *next, by_oddness);
        for (size_t i = 0; i < metric->tensor_count; i++)
            next++->place = i;
    }
    size_t count = (size_t)(next - all);
    qsort(all, count, sizeof *all, by_turn);
    return count;
}

static void add_rank(curve *self, int64_t rank) {
    for (size_t i = 0; i < self->rank_count; i++)
        if (self->ranks[i] == rank) return;
    if (self->rank_count < MOST_RANKS && rank != TD_NO_INT) self->ranks[self->rank_count++] = rank;
}

/* Sets all but the values. The ranks of note are its own worst, and those of its findings. */
static void plan_curve(curve *self, const td_tensor *tensor, const td_findings *findings) {
    const td_bins *ranks = &tensor->metric->ranks;
    self->rank_count = 0;
    if (ranks->seen.count <= MOST_RANKS) {
        for (size_t i = 0; i < ranks->count; i++)
            add_rank(self, ranks->items[i].first);
        self->line_count = self->rank_count;
        return;
    }
    add_rank(self, tensor->rank);
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].subject, tensor->name) == 0)
            add_rank(self, findings->items[i].rank);
    self->line_count = self->rank_count + RANGE_LINES;
}

static bool give_curve(td_survey *survey, td_tensor *tensor, const curve *planned, size_t values) {
    curve *self = td_arena_alloc(&survey->tensors.arena, sizeof *self + values * sizeof(double));
    if (!self) return false;
    *self = *planned;
    for (size_t i = 0; i < values; i++)
        self->values[i] = NO_VALUE;
    tensor->curve = self;
    return true;
}

static int check_patterns(const td_survey *survey, const td_strings *patterns, td_error *err) {
    for (size_t i = 0; i < patterns->count; i++) {
        const td_tensor *tensor = td_map_first(&survey->tensors);
        while (tensor && !(tensor->is_chosen && matches(patterns->items[i], tensor)))
            tensor = td_map_next(tensor);
        if (!tensor)
            return td_fail(err, SQLITE_ERROR, "option tensors: no tensor matches \"%.200s\"",
                           patterns->items[i]);
    }
    return SQLITE_OK;
}

int td_listing_choose(td_survey *survey, const td_findings *findings, const td_strings *patterns,
                      size_t room, td_page_data *data) {
    int rc = check_patterns(survey, patterns, data->db->err);
    if (rc != SQLITE_OK || survey->tensors.count == 0) return rc;
    candidate *all = calloc(survey->tensors.count, sizeof *all);
    if (!all) return SQLITE_NOMEM;

    size_t count = list_candidates(survey, findings, patterns, all), bytes = 0;
    int64_t left_out = 0;
    for (size_t i = 0; rc == SQLITE_OK && i < count; i++) {
        td_tensor *tensor = all[i].tensor;
        curve planned = {0};
        plan_curve(&planned, tensor, findings);
        size_t values = planned.line_count * tensor->metric->steps.count;
        bytes += TENSOR_BYTES + strlen(tensor->name) + values * VALUE_BYTES;
        if (bytes > room)
            left_out += all[i].priority == OF_PATTERN;
        else if (!give_curve(survey, tensor, &planned, values))
            rc = SQLITE_NOMEM;
    }
    td_page_add_int(data, "tensors_left_out", left_out);
    free(all);
    return rc;
}

static void raise_to(double *kept, double value) {
    if (isnan(value) || value > *kept) *kept = value;
}

void td_listing_add(const td_reading *reading, int64_t rank, size_t column) {
    curve *self = reading->tensor->curve;
    size_t columns = reading->tensor->metric->steps.count, line = 0;
    if (isnan(reading->value) && !reading->has_nan && !reading->has_inf) return;
    double value = reading->value;
    if (reading->has_inf) value = INFINITY;
    if (reading->has_nan) value = NAN;

    while (line < self->rank_count && self->ranks[line] != rank)
        line++;
    double *kept = &self->values[line * columns + column];
    if (line < self->rank_count) {
        raise_to(kept, value);
        return;
    }
    if (isfinite(value) && (*kept == NO_VALUE || value < *kept)) *kept = value;
    raise_to(kept + columns, value);
}

/* Each line is its rank and its values. The two lines of the other ranks have null for a rank. */
static void write_lines(const curve *self, size_t columns, td_page_data *data) {
    td_page_open(data, NULL, '[');
    for (size_t line = 0; line < self->line_count; line++) {
        td_page_open(data, NULL, '[');
        if (line < self->rank_count)
            td_page_add_int(data, NULL, self->ranks[line]);
        else
            td_page_add_text(data, NULL, NULL);
        for (size_t column = 0; column < columns; column++) {
            double value = self->values[line * columns + column];
            if (isnan(value))
                td_page_add_text(data, NULL, "NaN");
            else
                td_page_add_real(data, NULL, value == NO_VALUE ? NAN : value);
        }
        td_page_close(data, ']');
    }
    td_page_close(data, ']');
}

static void write_tensor(const td_tensor *tensor, td_page_data *data) {
    bool is_dump = tensor->metric->is_dump; /* its micro_step is the call's number in its name */
    const int64_t numbers[] = {
        tensor->target_id,
        tensor->vpp_stage,
        is_dump ? 0 : tensor->micro_step,
        (int64_t)tensor->row,
        tensor->rank,
        tensor->step,
        tensor->extremes.with_nan,
        tensor->extremes.with_inf,
    };
    td_page_begin_row(data);
    td_page_add_text(data, NULL, tensor->name);
    for (size_t i = 0; i < TD_COUNT(numbers); i++)
        td_page_add_int(data, NULL, numbers[i]);
    td_page_add_real(data, NULL, tensor->median);
    td_page_add_real(data, NULL, tensor->extremes.least);
    td_page_add_real(data, NULL, tensor->extremes.peak);
    write_lines(tensor->curve, tensor->metric->steps.count, data);
    td_page_close(data, ']');
}

void td_listing_write(const td_metric *metric, td_page_data *data) {
    td_page_begin_dataset(data, "tensors", tensor_values_sql,
                          "[\"name\",\"target_id\",\"vpp_stage\",\"micro_step\",\"row\",\"rank\","
                          "\"step\",\"with_nan\",\"with_inf\",\"median\",\"least\",\"peak\","
                          "\"lines\"]");
    for (size_t i = 0; i < metric->tensor_count; i++)
        if (metric->tensors[i]->curve) write_tensor(metric->tensors[i], data);
    td_page_end_dataset(data);
}
