/* A loss that spikes, diverges, or jumps at a restart. All sizes are logarithms. */
#include "ext/diagnose/curves/detectors.h"

/* The least rise that matters, and how many deviations of the loss's noise it must be. */
static const double LEAST_RISE = 1.05, SPIKE_DEVIATIONS = 6;
/* Small batches have a long tail, so a spike must also be well beyond the recent high values. */
static const double HIGH_QUANTILE = 0.85, HIGH_MARGIN = 2;
/* A loss is back when it is this near its level before. */
static const double RECOVERED_RISE = 1.02, RECOVERED_DEVIATIONS = 3;
/* A gradient that grows this much makes a rise a spike, however noisy the loss is. */
static const double EXPLODED_GRADIENT = 30;
/* The first losses swing widely, so the noise is at least this over the number of points so far. */
static const double WARM_UP_NOISE = 0.5;
static const double DIVERGED_RISE = 1.5, LASTING_DEVIATIONS = 4;
/* A loss near zero wanders by large factors, so a rise must also be a share of the first loss. */
static const double SPIKE_SHARE = 0.01, DIVERGENCE_SHARE = 0.05;
/* Below this share of the first loss, one wrong sample multiplies the loss. */
static const double CONVERGED_SHARE = 0.05;
/* A curve of few points has diverged if it climbs to this many times its first value. */
static const double SHORT_CURVE_RISE = 3;
/* A loss that is negative this often can have either sign. */
static const double SIGNED_SHARE = 0.05;

enum {
    LEVEL_POINTS = 20,   /* their median is the level of the loss */
    NOISE_POINTS = 100,  /* the noise changes more slowly */
    LASTING_POINTS = 5,  /* their median is not moved by a batch or two */
    CALM_POINTS = 3,     /* a spike ends when so many are back, since it often comes in bursts */
    LONGEST_SPIKE = 200, /* after so many, a loss that is only a little higher has a new level */
};

typedef struct search {
    const td_logged_curve *curve;
    td_track loss;
    double noise;  /* of the whole curve */
    double lowest; /* the lowest level since the last event */
    size_t since;  /* the point at which that event ended */
} search;

/* What the loss was like before some point. */
typedef struct past {
    double level, noise;
    double gradient; /* the median gradient norm, or NAN; not a logarithm */
} past;

static const td_curve_row *row_of(const search *self, size_t point) {
    return &self->curve->rows[self->loss.rows[point]];
}

static double gradient_at(const search *self, size_t point) {
    return row_of(self, point)->values[TD_LOGGED_GRAD_NORM];
}

static double usual_gradient(const search *self, size_t first, size_t end) {
    double norms[LEVEL_POINTS];
    td_track found = {.logs = norms};
    for (size_t point = first; point < end; point++)
        if (isfinite(gradient_at(self, point))) norms[found.count++] = gradient_at(self, point);
    return found.count > 0 ? td_track_median(&found, 0, found.count) : NAN;
}

static past look_back(const search *self, size_t point) {
    size_t first = td_window_start(point, LEVEL_POINTS);
    double noise = td_track_noise(&self->loss, td_window_start(point, NOISE_POINTS), point);
    return (past){td_track_median(&self->loss, first, point),
                  fmax(fmax(noise, self->noise), WARM_UP_NOISE / (double)point),
                  usual_gradient(self, first, point)};
}

static bool is_share_of_first(const search *self, double from, double to, double share) {
    return exp(to) - exp(from) >= share * exp(self->loss.logs[0]);
}

static bool is_back(double value, past before) {
    return value - before.level <= fmax(log(RECOVERED_RISE), RECOVERED_DEVIATIONS * before.noise);
}

/* Describes the points from `first` up to `end` by the highest of them. */
static td_curve_event *add_rise(const search *self, const char *kind, size_t first, size_t end,
                                past before) {
    td_curve_event *event =
        td_curve_add_event(self->curve, kind, TD_LOGGED_LOSS, self->loss.rows[first]);
    if (!event) return NULL;
    size_t peak = first;
    for (size_t point = first; point < end; point++) {
        if (self->loss.logs[point] > self->loss.logs[peak]) peak = point;
        event->grad_ratio = fmax(event->grad_ratio, gradient_at(self, point) / before.gradient);
    }
    event->peak_step = row_of(self, peak)->step;
    event->value = row_of(self, peak)->values[TD_LOGGED_LOSS];
    event->baseline = exp(before.level);
    event->points = (int64_t)(end - first);
    return event;
}

/* Whether the level changes at the first point of an attempt, by more than it was changing. */
static bool jumps_at_restart(const search *self, size_t point, double *before, double *after) {
    const td_track *loss = &self->loss;
    if (point < LASTING_POINTS || row_of(self, point)->attempt == row_of(self, point - 1)->attempt)
        return false;
    size_t first = point - LASTING_POINTS;
    size_t end = point + CALM_POINTS < loss->count ? point + CALM_POINTS : loss->count;
    *before = td_track_median(loss, first, point);
    *after = td_track_median(loss, point, end);
    double slope =
        fabs(td_track_median(loss, td_window_start(first, LASTING_POINTS), first + 1) - *before);
    /* Where steps are missing between the attempts, the loss may have fallen in them. */
    bool is_seamless = row_of(self, point)->step - row_of(self, point - 1)->step <=
                       row_of(self, point - 1)->step - row_of(self, first)->step;
    double jump = is_seamless ? fabs(*after - *before) : *after - *before;
    return jump >= fmax(log(LEAST_RISE), LASTING_DEVIATIONS * look_back(self, point).noise) &&
           jump >= LASTING_DEVIATIONS * slope;
}

/* A converged loss must rise to where it began, or stay up. */
static bool is_more_than_a_wrong_sample(const search *self, size_t point, double level) {
    const td_track *loss = &self->loss;
    size_t end = loss->count - point > LEVEL_POINTS ? point + LEVEL_POINTS : loss->count;
    if (level >= loss->logs[0] + log(CONVERGED_SHARE) || loss->logs[point] >= loss->logs[0])
        return true;
    return end - point >= LASTING_POINTS &&
           is_share_of_first(self, level, td_track_quantile(loss, point, end, 0.25), SPIKE_SHARE);
}

static bool starts_spike(const search *self, size_t point, double level, past *before) {
    double value = self->loss.logs[point];
    if (value - level < log(LEAST_RISE)) return false;
    *before = look_back(self, point);
    bool has_exploded = gradient_at(self, point) >= EXPLODED_GRADIENT * before->gradient;
    size_t first = td_window_start(point, LEVEL_POINTS);
    double high = td_track_quantile(&self->loss, first, point, HIGH_QUANTILE);
    if (point >= LEVEL_POINTS && value - level < HIGH_MARGIN * (high - level)) return false;
    return is_share_of_first(self, level, value, SPIKE_SHARE) &&
           is_more_than_a_wrong_sample(self, point, level) &&
           (value - level >= SPIKE_DEVIATIONS * before->noise || has_exploded);
}

static bool is_far_above(const search *self, double level, double lowest) {
    return level - lowest >= fmax(log(DIVERGED_RISE), LASTING_DEVIATIONS * self->noise) &&
           is_share_of_first(self, lowest, level, DIVERGENCE_SHARE);
}

/* The first of the points before `end` that all lie above `before`. */
static size_t find_departure(const search *self, size_t end, past before) {
    while (end > self->since && !is_back(self->loss.logs[end - 1], before))
        end--;
    return end;
}

/* The first point after `first` from which the loss stays back, or else `limit`. */
static size_t find_recovery(const search *self, size_t first, size_t limit, past before) {
    size_t calm = 0;
    size_t point = first + 1;
    for (; point < limit && calm < CALM_POINTS; point++) {
        bool has_exploded = gradient_at(self, point) >= EXPLODED_GRADIENT * before.gradient;
        calm = is_back(self->loss.logs[point], before) && !has_exploded ? calm + 1 : 0;
    }
    return point - calm;
}

/* Adds the rise that began at `first` and is seen at `*point`, and moves past it. */
static td_curve_event *take_rise(search *self, const char *kind, size_t first, size_t *point,
                                 size_t limit, past before) {
    *point = find_recovery(self, *point, limit, before);
    self->since = *point;
    self->lowest = INFINITY;
    td_curve_event *event = add_rise(self, kind, first, *point, before);
    if (event && *point < limit) event->recovered_step = row_of(self, *point)->step;
    return event;
}

/* Adds the event that shows at `*point`, if any, and moves on. */
static int judge_point(search *self, size_t *point, size_t end) {
    size_t here = *point;
    size_t limit = end - here > LONGEST_SPIKE ? here + LONGEST_SPIKE : end;
    double level = td_track_median(&self->loss, td_window_start(here, LEVEL_POINTS), here);
    if (here >= self->since + LEVEL_POINTS) self->lowest = fmin(self->lowest, level);

    past before = {.gradient = NAN};
    double after = 0;
    if (jumps_at_restart(self, here, &before.level, &after)) {
        before.noise = look_back(self, here).noise;
        td_curve_event *event = take_rise(self, "restart_jump", here, point, limit, before);
        if (!event) return SQLITE_NOMEM;
        event->value = exp(after);
        if (after < before.level) event->recovered_step = TD_NO_INT;
        return SQLITE_OK;
    }
    if (starts_spike(self, here, level, &before)) {
        if (limit < end && is_far_above(self, self->loss.logs[limit], level)) limit = end;
        return take_rise(self, "loss_spike", here, point, limit, before) ? SQLITE_OK : SQLITE_NOMEM;
    }
    /* A slow rise carries the level up with it, so it shows only against the lowest level. */
    if (is_far_above(self, level, self->lowest)) {
        before = (past){self->lowest, self->noise, NAN};
        size_t first = find_departure(self, here, before);
        return take_rise(self, "loss_spike", first, point, end, before) ? SQLITE_OK : SQLITE_NOMEM;
    }
    ++*point;
    return SQLITE_OK;
}

/* So few points tell no noise, so the loss must climb steadily, and far. */
static size_t find_short_divergence(const search *self, past *lowest) {
    const td_track *loss = &self->loss;
    size_t first = loss->count;
    while (first > 1 && loss->logs[first - 1] > loss->logs[first - 2])
        first--;
    if (loss->count - first < CALM_POINTS ||
        loss->logs[loss->count - 1] - loss->logs[0] < log(SHORT_CURVE_RISE))
        return loss->count;
    *lowest = (past){loss->logs[first - 1], 0, NAN};
    return first;
}

/* The point from which the loss stayed above its lowest level, if it ends far above that. */
static size_t find_divergence(const search *self, past *lowest) {
    const td_track *loss = &self->loss;
    size_t first = loss->count < LEVEL_POINTS ? find_short_divergence(self, lowest) : loss->count;
    if (first < loss->count || loss->count < 2 * (size_t)LASTING_POINTS) return first;

    size_t last = loss->count - LASTING_POINTS;
    size_t width = last < 4 * (size_t)LEVEL_POINTS ? LASTING_POINTS : LEVEL_POINTS;
    *lowest = (past){INFINITY, self->noise, NAN};
    for (size_t block = 0; block + width <= last; block += LASTING_POINTS)
        lowest->level = fmin(lowest->level, td_track_median(loss, block, block + width));
    if (!is_far_above(self, td_track_median(loss, last, loss->count), lowest->level))
        return loss->count;
    first = find_departure(self, loss->count, *lowest);
    return loss->count - first >= LASTING_POINTS ? first : loss->count;
}

static int search_loss(search *self) {
    past lowest = {0};
    double before, after;
    size_t end = find_divergence(self, &lowest);
    if (end < self->loss.count && jumps_at_restart(self, end, &before, &after))
        end = self->loss.count;

    int rc = SQLITE_OK;
    for (size_t point = 1; rc == SQLITE_OK && point < end;)
        rc = judge_point(self, &point, end);
    if (rc != SQLITE_OK || end == self->loss.count) return rc;
    return add_rise(self, "divergence", end, self->loss.count, lowest) ? SQLITE_OK : SQLITE_NOMEM;
}

/* The ratios of a loss that can be negative, such as a policy's, mean nothing. */
static bool is_signed(const td_logged_curve *curve) {
    size_t logged = 0;
    size_t negative = 0;
    for (size_t row = 0; row < curve->count; row++) {
        logged += !isnan(curve->rows[row].values[TD_LOGGED_LOSS]);
        negative += curve->rows[row].values[TD_LOGGED_LOSS] < 0;
    }
    return (double)negative > SIGNED_SHARE * (double)logged;
}

int td_find_loss_events(const td_logged_curve *curve) {
    if (is_signed(curve)) return SQLITE_OK;
    search self = {.curve = curve, .lowest = INFINITY, .since = 1};
    int rc = td_track_make(&self.loss, curve, TD_LOGGED_LOSS, NULL);
    if (rc == SQLITE_OK) {
        self.noise = td_track_noise(&self.loss, 0, self.loss.count);
        rc = search_loss(&self);
    }
    td_track_free(&self.loss);
    return rc;
}
