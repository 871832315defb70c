/* What one rank logged, a row for each step, and the events that are found in it. */
#ifndef TD_CURVE_EVENTS_H
#define TD_CURVE_EVENTS_H
#include "loaders/base/arena.h"
#include "loaders/base/tuple.h"

#include <math.h>

typedef enum td_logged {
    TD_LOGGED_LOSS,
    TD_LOGGED_OTHER_LOSS, /* only whether one of them is not finite */
    TD_LOGGED_GRAD_NORM,
    TD_LOGGED_LOSS_SCALE,
    TD_LOGGED_STEP_TIME,
    TD_LOGGED_SAMPLE_TIME, /* the time for a fixed amount of work, in any unit */
    TD_LOGGED_SKIPPED_STEPS,
    TD_LOGGED_NAN_STEPS,
    TD_LOGGED_COUNT,
} td_logged;

typedef struct td_curve_row {
    int64_t step;
    float values[TD_LOGGED_COUNT]; /* NAN if it was not logged, and INFINITY if it was not finite */
    int32_t attempt;
    bool has_validation;
} td_curve_row;

typedef struct td_curve_event {
    const char *kind;
    int64_t rank, step;
    int64_t peak_step, recovered_step; /* or TD_NO_INT */
    double value, baseline;            /* these three are NAN where they do not apply */
    double grad_ratio;
    int64_t points; /* the logged steps that it lasted */
    const char *sign;
    td_text name;
} td_curve_event;

typedef struct td_curve_events {
    td_curve_event *items;
    size_t count, capacity;
    td_arena texts;
} td_curve_events;

typedef struct td_logged_curve {
    int64_t rank;
    td_text names[TD_LOGGED_COUNT];
    td_curve_row *rows; /* by step */
    size_t count, capacity;
    td_curve_events *events;
} td_logged_curve;

/* The positive, finite values of one quantity, as logarithms, since faults multiply. */
typedef struct td_track {
    double *logs;
    size_t *rows; /* the row of each */
    size_t count;
} td_track;

/* `is_left_out` may be NULL. Call td_track_free whatever the result. */
int td_track_make(td_track *track, const td_logged_curve *curve, td_logged quantity,
                  bool (*is_left_out)(const td_logged_curve *curve, size_t row));
void td_track_free(td_track *track);

enum { TD_LONGEST_WINDOW = 256 };

/* The quantile of the points from `first` up to `end`, of which there is at least one. Of a longer
 * stretch, it samples TD_LONGEST_WINDOW points. */
double td_track_quantile(const td_track *track, size_t first, size_t end, double quantile);
/* The deviation of those points from their local level, by the differences between neighbours. */
double td_track_noise(const td_track *track, size_t first, size_t end);

static inline double td_track_median(const td_track *track, size_t first, size_t end) {
    return td_track_quantile(track, first, end, 0.5);
}

/* The start of the `window` points before `end`. */
static inline size_t td_window_start(size_t end, size_t window) {
    return end > window ? end - window : 0;
}

/* Adds an event of `quantity` that begins in `row`, with no figures yet. NULL if memory is out. */
td_curve_event *td_curve_add_event(const td_logged_curve *curve, const char *kind,
                                   td_logged quantity, size_t row);

#endif
