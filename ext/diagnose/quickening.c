/* How fast the norm of all weights grows shows a raised learning rate long before they swell. */
#include "ext/diagnose/whole_model.h"

/* A pace is measured over the first, and may take the second to rise. */
enum { PACE_STEPS = 8, RISE_STEPS = 32 };

/* Adam moves a weight by about the learning rate. So weights grow fastest when the warm-up ends,
 * and a schedule that restarts only brings that pace back. */
static const double LEAST_QUICKENING = 2.5;

/* A pace that rose less than this in so many steps has finished its warm-up. */
static const double SETTLED_RISE = 1.5;
enum { SETTLED_STEPS = 16 };

/* In the steps after. Where growth and weight decay cancel, any pace is a multiple of the last. */
static const double LEAST_GROWTH = 1.1;

static double pace_at(const td_model_norm *now) {
    const td_model_norm *before = now - PACE_STEPS;
    return (now->norm - before->norm) / (double)(now->step - before->step);
}

static bool comes_first(const td_quickening *a, const td_quickening *b) {
    if (!b->is_found) return true;
    if (a->step != b->step) return a->step < b->step;
    return a->rank != b->rank ? a->rank < b->rank : a->metric < b->metric;
}

static int judge_weights(void *context, const td_model_series *weights) {
    const td_model_norm *norms = weights->norms;
    /* The highest paces up to RISE_STEPS ago, and up to SETTLED_STEPS before that. */
    double earlier = 0, earliest = 0;
    for (size_t i = PACE_STEPS + RISE_STEPS; i < weights->count; i++) {
        earlier = fmax(earlier, fabs(pace_at(&norms[i - RISE_STEPS])));
        if (i < PACE_STEPS + RISE_STEPS + SETTLED_STEPS) continue;
        earliest = fmax(earliest, fabs(pace_at(&norms[i - RISE_STEPS - SETTLED_STEPS])));

        size_t later = i + RISE_STEPS < weights->count ? i + RISE_STEPS : weights->count - 1;
        td_quickening now = {
            .is_found = true,
            .metric = weights->metric,
            .rank = norms[i].rank,
            .step = norms[i].step,
            .pace = pace_at(&norms[i]),
            .earlier_pace = earlier,
            .growth = norms[later].norm / norms[i].norm,
        };
        if (now.pace >= LEAST_QUICKENING * earlier && earlier < SETTLED_RISE * earliest &&
            now.growth >= LEAST_GROWTH && comes_first(&now, context))
            *(td_quickening *)context = now;
    }
    return SQLITE_OK;
}

int td_find_quickening(td_quickening *first, td_model_series *series) {
    int rc = td_visit_layouts(&series[TD_PARAM_ORIGIN], judge_weights, first);
    return rc == SQLITE_OK ? td_visit_layouts(&series[TD_PARAM_UPDATED], judge_weights, first) : rc;
}
