/* A loss that spikes, diverges, or jumps at a restart. All sizes are logarithms. */
#include "ext/diagnose/curves/detectors.h"

/* The least rise that matters, and how many deviations of the loss's noise it must be. */
static const double LEAST_RISE = 1.05, SPIKE_DEVIATIONS = 6;
/* A loss is back when it is this near its level before. */
static const double RECOVERED_RISE = 1.02, RECOVERED_DEVIATIONS = 3;
/* A gradient that grows this much makes a rise a spike, however noisy the loss is. */
static const double EXPLODED_GRADIENT = 30;
/* The first losses swing widely, so the noise is at least this over the number of points so far. */
static const double WARM_UP_NOISE = 0.5;
static const double DIVERGED_RISE = 1.5, LASTING_DEVIATIONS = 4;
/* A loss near zero wanders by large factors, so a rise must also be a share of the first loss. */
static const double SPIKE_SHARE = 0.01, DIVERGENCE_SHARE = 0.05;

enum {
    LEVEL_POINTS = 20,   /* their median is the level of the loss */
    NOISE_POINTS = 100,  /* the noise changes more slowly */
    LASTING_POINTS = 5,  /* their median is not moved by a batch or two */
    CALM_POINTS = 3,     /* a spike ends when so many are back, since it often comes in bursts */
    LONGEST_SPIKE = 200, /* after so many, the loss has a new level */
};

typedef struct search {
    const td_logged_curve *curve;
    td_track loss;
    double noise; /* of the whole curve */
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
    double slope = fabs(td_track_median(loss, td_window_start(first, LASTING_POINTS), first + 1) -
                        *before);
    /* Where steps are missing between the attempts, the loss may have fallen in them. */
    bool is_seamless = row_of(self, point)->step - row_of(self, point - 1)->step <=
                       row_of(self, point - 1)->step - row_of(self, first)->step;
    double jump = is_seamless ? fabs(*after - *before) : *after - *before;
    return jump >= fmax(log(LEAST_RISE), LASTING_DEVIATIONS * look_back(self, point).noise) &&
           jump >= LASTING_DEVIATIONS * slope;
}

static bool starts_spike(const search *self, size_t point, past *before) {
    double value = self->loss.logs[point];
    size_t first = td_window_start(point, LEVEL_POINTS);
    if (value - td_track_median(&self->loss, first, point) < log(LEAST_RISE)) return false;
    *before = look_back(self, point);
    return is_share_of_first(self, before->level, value, SPIKE_SHARE) &&
           (value - before->level >= SPIKE_DEVIATIONS * before->noise ||
            gradient_at(self, point) >= EXPLODED_GRADIENT * before->gradient);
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

/* Adds the jump or the spike that begins at `*point`, if any, and moves past it. */
static int judge_point(const search *self, size_t *point, size_t end) {
    size_t first = (*point)++;
    past before = {0};
    double after = 0;
    bool is_jump = jumps_at_restart(self, first, &before.level, &after);
    if (is_jump)
        before = (past){before.level, look_back(self, first).noise, NAN};
    else if (!starts_spike(self, first, &before))
        return SQLITE_OK;

    size_t limit = end - first > LONGEST_SPIKE ? first + LONGEST_SPIKE : end;
    *point = find_recovery(self, first, limit, before);
    td_curve_event *event =
        add_rise(self, is_jump ? "restart_jump" : "loss_spike", first, *point, before);
    if (!event) return SQLITE_NOMEM;
    if (is_jump) event->value = exp(after);
    if (*point < limit && !(is_jump && after < before.level))
        event->recovered_step = row_of(self, *point)->step;
    return SQLITE_OK;
}

/* The point from which the loss stayed above its lowest level, if it ends far above that. */
static size_t find_divergence(const search *self, past *lowest) {
    const td_track *loss = &self->loss;
    if (loss->count < 2 * (size_t)LASTING_POINTS) return loss->count;
    size_t last = loss->count - LASTING_POINTS;
    size_t width = last < 4 * (size_t)LEVEL_POINTS ? LASTING_POINTS : LEVEL_POINTS;
    *lowest = (past){INFINITY, self->noise, NAN};
    for (size_t first = 0; first + width <= last; first += LASTING_POINTS)
        lowest->level = fmin(lowest->level, td_track_median(loss, first, first + width));

    double final = td_track_median(loss, last, loss->count);
    if (final - lowest->level < fmax(log(DIVERGED_RISE), LASTING_DEVIATIONS * self->noise) ||
        !is_share_of_first(self, lowest->level, final, DIVERGENCE_SHARE))
        return loss->count;
    size_t first = loss->count;
    while (first > 1 && !is_back(loss->logs[first - 1], *lowest))
        first--;
    return loss->count - first >= LASTING_POINTS ? first : loss->count;
}

static int search_loss(const search *self) {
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
    for (size_t row = 0; row < curve->count; row++)
        if (curve->rows[row].values[TD_LOGGED_LOSS] < 0) return true;
    return false;
}

int td_find_loss_events(const td_logged_curve *curve) {
    if (is_signed(curve)) return SQLITE_OK;
    search self = {.curve = curve};
    int rc = td_track_make(&self.loss, curve, TD_LOGGED_LOSS, NULL);
    if (rc == SQLITE_OK) {
        self.noise = td_track_noise(&self.loss, 0, self.loss.count);
        rc = search_loss(&self);
    }
    td_track_free(&self.loss);
    return rc;
}
