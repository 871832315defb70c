/* Values that are not finite, whether or not the log prints them, and the loss scale. */
#include "ext/diagnose/curves/detectors.h"

/* A loss that has really converged passes below this before it prints as 0. */
static const double LEAST_LOSS_BEFORE_ZERO = 0.01;
/* A scale moves a few doublings in a healthy run. This many mean that the gradients exploded. */
static const double COLLAPSE_RATIO = 256;
/* A scaler that has to go down to 1 has found no scale at which the gradients are finite. */
static const double LOWEST_SCALE = 1;
enum { ROWS_THAT_SETTLE_A_SCALE = 5, ROWS_THAT_CONFIRM = 2 };

/* How a row shows a NaN, from the weakest sign to the plainest. */
typedef enum sign { NO_SIGN, GRADIENT, ZERO_LOSS, COUNTED, DROPPED_LOSS, OTHER_LOSS, LOSS } sign;

static const struct {
    const char *name;
    td_logged quantity;
} signs[] = {
    [GRADIENT] = {"grad_norm", TD_LOGGED_GRAD_NORM},   [ZERO_LOSS] = {"zero_loss", TD_LOGGED_LOSS},
    [DROPPED_LOSS] = {"dropped_loss", TD_LOGGED_LOSS}, [COUNTED] = {"counter", TD_LOGGED_NAN_STEPS},
    [OTHER_LOSS] = {"loss", TD_LOGGED_OTHER_LOSS},     [LOSS] = {"loss", TD_LOGGED_LOSS},
};

typedef struct episode {
    size_t first_row, points;
    sign plainest;
} episode;

static sign sign_of(const td_curve_row *row, double last_loss) {
    const float *values = row->values;
    if (isinf(values[TD_LOGGED_LOSS])) return LOSS;
    if (isinf(values[TD_LOGGED_OTHER_LOSS])) return OTHER_LOSS;
    if (values[TD_LOGGED_NAN_STEPS] > 0) return COUNTED;

    bool has_bad_gradient = isinf(values[TD_LOGGED_GRAD_NORM]);
    bool has_good_gradient = isfinite(values[TD_LOGGED_GRAD_NORM]);
    /* Megatron, which has both counters, leaves out a NaN. So it does the loss of a skipped step,
     * which under DeepSpeed is not counted, and has no gradient either. */
    bool was_trained = values[TD_LOGGED_SKIPPED_STEPS] == 0 && values[TD_LOGGED_NAN_STEPS] == 0 &&
                       (has_bad_gradient || values[TD_LOGGED_LOSS_SCALE] <= LOWEST_SCALE);
    if (isnan(values[TD_LOGGED_LOSS]) && was_trained && !has_good_gradient) return DROPPED_LOSS;
    /* Hugging Face leaves a NaN out of its mean, which is then 0. */
    if (values[TD_LOGGED_LOSS] == 0 && !has_good_gradient &&
        (has_bad_gradient || last_loss >= LEAST_LOSS_BEFORE_ZERO))
        return ZERO_LOSS;
    return has_bad_gradient ? GRADIENT : NO_SIGN;
}

/* A row without the quantity that showed the NaN, such as a validation's, proves nothing. */
static bool shows_recovery(const td_curve_row *row, sign plainest) {
    if (plainest == GRADIENT) return isfinite(row->values[TD_LOGGED_GRAD_NORM]);
    return isfinite(row->values[plainest == OTHER_LOSS ? TD_LOGGED_OTHER_LOSS : TD_LOGGED_LOSS]);
}

static int add_episode(const td_logged_curve *curve, episode found, int64_t recovered_step) {
    /* A loss scaler overflows on purpose, and skips those steps. */
    bool has_scaler = curve->rows[found.first_row].values[TD_LOGGED_LOSS_SCALE] > LOWEST_SCALE;
    if (found.plainest == GRADIENT && has_scaler) return SQLITE_OK;
    bool is_doubtful = found.plainest == ZERO_LOSS && found.points < ROWS_THAT_CONFIRM &&
                       !isinf(curve->rows[found.first_row].values[TD_LOGGED_GRAD_NORM]);
    if (is_doubtful) return SQLITE_OK;

    td_curve_event *event =
        td_curve_add_event(curve, "nonfinite", signs[found.plainest].quantity, found.first_row);
    if (!event) return SQLITE_NOMEM;
    event->sign = signs[found.plainest].name;
    event->points = (int64_t)found.points;
    event->recovered_step = recovered_step;
    return SQLITE_OK;
}

int td_find_logged_nans(td_logged_curve *curve) {
    episode open = {0};
    double last_loss = 0;
    for (size_t i = 0; i < curve->count; i++) {
        const td_curve_row *row = &curve->rows[i];
        sign shown = sign_of(row, last_loss);
        if (row->values[TD_LOGGED_LOSS] > 0) last_loss = row->values[TD_LOGGED_LOSS];
        if (shown != NO_SIGN) {
            if (open.points++ == 0) open.first_row = i;
            if (shown > open.plainest) open.plainest = shown;
        } else if (open.points > 0 && shows_recovery(row, open.plainest)) {
            int rc = add_episode(curve, open, row->step);
            if (rc != SQLITE_OK) return rc;
            open = (episode){0};
        }
    }
    if (open.points == 0) return SQLITE_OK;
    int rc = add_episode(curve, open, TD_NO_INT);
    if (open.plainest != GRADIENT) curve->count = open.first_row;
    return rc;
}

/* The fall began after the last point that had the `level` it fell from. */
static int add_collapse(const td_logged_curve *curve, const td_track *scales, size_t low,
                        double level) {
    size_t first = low;
    while (first > 1 && scales->logs[first - 1] < level)
        first--;
    td_curve_event *event =
        td_curve_add_event(curve, "scale_collapse", TD_LOGGED_LOSS_SCALE, scales->rows[first]);
    if (!event) return SQLITE_NOMEM;
    size_t end = low;
    for (; end < scales->count && level - scales->logs[end] > log(COLLAPSE_RATIO) / 2; end++)
        if (scales->logs[end] < scales->logs[low]) low = end;
    event->baseline = exp(level);
    event->value = curve->rows[scales->rows[low]].values[TD_LOGGED_LOSS_SCALE];
    event->peak_step = curve->rows[scales->rows[low]].step;
    event->points = (int64_t)(end - first);
    if (end < scales->count) event->recovered_step = curve->rows[scales->rows[end]].step;
    return SQLITE_OK;
}

/* A scale starts far too high and falls until it settles, so only one that was held counts. */
static int search_scales(const td_logged_curve *curve, const td_track *scales) {
    const double rounding = 1e-6;
    double held = -INFINITY;
    size_t rows_held = 0;
    for (size_t i = 0; i < scales->count; i++) {
        double scale = scales->logs[i];
        rows_held = i > 0 && scale >= scales->logs[i - 1] ? rows_held + 1 : 1;
        if (rows_held >= ROWS_THAT_SETTLE_A_SCALE) held = fmax(held, scale);
        double level = scale <= log(LOWEST_SCALE) && isinf(held) ? scales->logs[0] : held;
        if (level - scale >= log(COLLAPSE_RATIO) - rounding)
            return add_collapse(curve, scales, i, level);
    }
    return SQLITE_OK;
}

int td_find_scale_collapse(const td_logged_curve *curve) {
    td_track scales;
    int rc = td_track_make(&scales, curve, TD_LOGGED_LOSS_SCALE, NULL);
    if (rc == SQLITE_OK) rc = search_scales(curve, &scales);
    td_track_free(&scales);
    return rc;
}
