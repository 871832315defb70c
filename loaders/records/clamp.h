/* How msprobe's trend databases store large values. They hold no infinity, because the Trend
 * Analyzer would send it to the browser as a word that JSON lacks. */
#ifndef TD_CLAMP_H
#define TD_CLAMP_H
#include <math.h>

#define TD_CLAMP_LIMIT 1e9
#define TD_CLAMPED_INFINITY (TD_CLAMP_LIMIT + 1)

static inline double td_clamp(double value) {
    if (isinf(value)) return copysign(TD_CLAMPED_INFINITY, value);
    return fabs(value) > TD_CLAMP_LIMIT ? copysign(TD_CLAMP_LIMIT, value) : value;
}

/* Only infinities can be told again. */
static inline double td_unclamp(double value) {
    return fabs(value) == TD_CLAMPED_INFINITY ? copysign(INFINITY, value) : value;
}

#endif
