/* The invariants of one parameter on one rank: it keeps getting gradients, they move it, and the
 * optimizer remembers them. */
#include "ext/diagnose/invariant.h"
#include "ext/diagnose/queries.sql.h"

#include <math.h>

enum { OWN_GRADIENT, REDUCED_GRADIENT, WEIGHT_BEFORE, WEIGHT_AFTER, SECOND_MOMENT };
static const char *const metrics[] = {"grad_unreduced", "grad_reduced", "param_origin",
                                      "param_updated",  "exp_avg_sq",   NULL};

/* A branch that is taken only now and then hardly has so long a run, followed by so long a pause.
 */
enum { SHORTEST_RUN = 5, SHORTEST_PAUSE = 5 };

/* The gradients that must fail to move a weight. It takes more if no weight moves at all, because a
 * long warm-up begins with updates that are too small to see. */
enum { FEWEST_IGNORED = 8, FEWEST_IGNORED_BY_ALL = 50 };

/* Under SGD a small gradient moves a weight too little to see, but not one that is within this
 * factor of a gradient that does move its weight. */
static const double COMPARABLE_GRADIENT = 10;

/* Adam's beta2 is 0.95 to 0.999 in practice. The margin allows for low precision. */
static const double LEAST_BETA2 = 0.9;
static const double DECAY_MARGIN = 0.5;

static td_violation violation_at(td_invariant rule, const td_series *series, size_t point) {
    td_row_key key = td_series_key(series, point);
    return (td_violation){.rule = rule,
                          .key = key,
                          .step = key.step,
                          .value = series->points[point].value,
                          .ranks = 1,
                          .peers = TD_NO_INT,
                          .steps = TD_NO_INT};
}

static bool repeats(const td_series *series, size_t point) {
    const td_point *now = &series->points[point];
    return point > 0 && isfinite(now->value) && now->digest == now[-1].digest;
}

/* msprobe repeats the last row of a parameter that got no gradient. */
static bool is_idle(const td_series *gradient, size_t point) {
    return gradient->points[point].value == 0 || repeats(gradient, point);
}

static size_t skip_while(const td_series *gradient, size_t point, bool idle) {
    while (point < gradient->count && is_idle(gradient, point) == idle)
        point++;
    return point;
}

/* Other writers leave the row out. The weight's rows then show that the run went on. */
static int check_absence(td_parameter_check *self, const td_series *gradient,
                         const td_series *weight, td_violation stop) {
    size_t first = weight->count;
    while (first > 0 && weight->points[first - 1].place > stop.key.step)
        first--;
    if (weight->count - first < SHORTEST_PAUSE) return SQLITE_OK;
    stop.step = weight->points[first].place;
    stop.steps = (int64_t)(weight->count - first);
    int64_t others = TD_NO_INT;
    int rc = td_db_select_int(
        self->db, has_metric_sql,
        TD_TUPLE(td_int(stop.key.rank), td_int(stop.step), td_int(gradient->key.metric_id)),
        &others);
    return rc == SQLITE_OK && others == 1 ? td_add_violation(self->found, stop) : rc;
}

/* The gradient comes in every step but for one pause. It may begin late, as that of LoRA's A does.
 */
static int check_gradient(td_parameter_check *self, const td_series *gradient,
                          const td_series *weight) {
    size_t start = skip_while(gradient, 0, true);
    size_t pause = skip_while(gradient, start, false);
    size_t resumption = skip_while(gradient, pause, true);
    if (pause - start < SHORTEST_RUN) return SQLITE_OK;
    if (skip_while(gradient, resumption, false) < gradient->count) return SQLITE_OK;

    td_violation stop = violation_at(TD_GRADIENT_STOPPED, gradient, pause - 1);
    stop.expected = stop.value;
    stop.value = 0;
    if (!isfinite(stop.expected) || stop.expected < TD_CLEARLY_RECORDED) return SQLITE_OK;
    if (pause == gradient->count) return check_absence(self, gradient, weight, stop);
    if (resumption - pause < SHORTEST_PAUSE) return SQLITE_OK;
    stop.step = gradient->points[pause].place;
    stop.steps = (int64_t)(resumption - pause);
    return td_add_violation(self->found, stop);
}

/* The mean of the gradients from a step on, and their number. */
static double mean_gradient(const td_series *gradient, int64_t step, int64_t *count) {
    double sum = 0;
    *count = 0;
    for (size_t i = 0; i < gradient->count; i++) {
        const td_point *point = &gradient->points[i];
        if (point->place < step || is_idle(gradient, i) || !isfinite(point->value)) continue;
        sum += point->value;
        ++*count;
    }
    return *count > 0 ? sum / (double)*count : 0;
}

/* A learning rate that decays makes the moves fade instead. */
static bool stops_abruptly(const td_series *weight, size_t last_move) {
    double moved = 0;
    for (size_t i = last_move; i > 0 && i + SHORTEST_RUN > last_move; i--)
        moved += fabs(weight->points[i].value - weight->points[i - 1].value);
    return moved >= TD_CLEARLY_RECORDED;
}

static int check_weight(td_parameter_check *self, const td_series *weight,
                        const td_series *gradient) {
    if (weight->count < 2) return SQLITE_OK;
    size_t last_move = weight->count - 1;
    while (repeats(weight, last_move))
        last_move--;
    td_violation stuck = violation_at(TD_WEIGHT_STUCK, weight, last_move);
    if (last_move == weight->count - 1) {
        double usual = mean_gradient(gradient, INT64_MIN, &stuck.steps);
        if (usual > 0) self->least_moving = fmin(self->least_moving, usual);
        return SQLITE_OK;
    }
    if (last_move > 0 && !stops_abruptly(weight, last_move)) return SQLITE_OK;
    stuck.expected = mean_gradient(gradient, stuck.step, &stuck.steps);
    return stuck.steps >= FEWEST_IGNORED ? td_add_violation(&self->stuck, stuck) : SQLITE_OK;
}

/* Each element is beta2 times what it was, plus a square, so the norm falls no faster. */
static int check_second_moment(td_parameter_check *self, const td_series *moment) {
    for (size_t i = 1; i < moment->count; i++) {
        const td_point *now = &moment->points[i];
        if (now->value >= DECAY_MARGIN * now[-1].value) continue;
        double decay = pow(LEAST_BETA2, (double)(now->place - now[-1].place));
        double least = DECAY_MARGIN * decay * (now[-1].value - TD_MONITOR_RESOLUTION);
        bool is_lost = isfinite(least) && now->value + TD_MONITOR_RESOLUTION < least;
        if (!is_lost || now->form_id != now[-1].form_id) continue;
        td_violation loss = violation_at(TD_STATE_LOST, moment, i);
        loss.expected = now[-1].value;
        return td_add_violation(self->found, loss);
    }
    return SQLITE_OK;
}

static const td_series *either(const td_series *first, const td_series *second) {
    return first->count > 0 ? first : second;
}

static int visit(void *context, const td_series *series) {
    td_parameter_check *self = context;
    const td_series *own = &series[OWN_GRADIENT];
    const td_series *reduced = &series[REDUCED_GRADIENT];
    const td_series *weight = either(&series[WEIGHT_BEFORE], &series[WEIGHT_AFTER]);
    int rc = check_gradient(self, either(own, reduced), weight);
    if (rc == SQLITE_OK) rc = check_weight(self, weight, either(reduced, own));
    return rc == SQLITE_OK ? check_second_moment(self, &series[SECOND_MOMENT]) : rc;
}

static int keep_stuck_weights(const td_parameter_check *self) {
    int rc = SQLITE_OK;
    for (const td_violation *stuck = td_map_first(&self->stuck); rc == SQLITE_OK && stuck;
         stuck = td_map_next(stuck)) {
        bool should_move = isinf(self->least_moving)
                               ? stuck->steps >= FEWEST_IGNORED_BY_ALL
                               : stuck->expected >= self->least_moving / COMPARABLE_GRADIENT;
        if (should_move) rc = td_add_violation(self->found, *stuck);
    }
    return rc;
}

td_series_reader td_begin_parameter_check(td_db *db, td_parameter_check *self, td_map *found) {
    *self = (td_parameter_check){.db = db, .found = found, .least_moving = INFINITY};
    return (td_series_reader){metrics, .keeps_spoiled = true, .visit = visit, .context = self};
}

int td_end_parameter_check(td_parameter_check *self, int rc) {
    if (rc == SQLITE_OK) rc = keep_stuck_weights(self);
    td_map_free(&self->stuck);
    return rc;
}
