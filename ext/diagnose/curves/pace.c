/* Steps that stall, and a job that slows down for good. All sizes are logarithms. */
#include "ext/diagnose/curves/detectors.h"

static const double STALL_RATIO = 4, STALL_DEVIATIONS = 6;
static const double SLOWDOWN_RATIO = 1.2;
/* In a slowdown even the quick steps are this much slower than the slow ones were before. */
static const double SLOWDOWN_MARGIN = 1.1;

enum {
    START_ROWS = 2,    /* an attempt compiles and fills its caches in these */
    LEVEL_POINTS = 20, /* on each side of a stall */
    ROUND_STEPS = 50,  /* checkpoints are written at multiples of this */
    BLOCKS = 20,       /* a run is judged in so many blocks, of the following sizes */
    SHORTEST_BLOCK = 10,
    LONGEST_BLOCK = 100,
    SLOW_BLOCKS = 2, /* in a row */
};

/* The time of a row is that since the row before, so it includes what was done after that one. */
static bool has_other_work(const td_logged_curve *curve, size_t row) {
    const td_curve_row *rows = curve->rows;
    return row < START_ROWS || rows[row].attempt != rows[row - START_ROWS].attempt ||
           rows[row].has_validation || rows[row - 1].has_validation;
}

static double level_around(const td_track *times, size_t point) {
    size_t end = point + LEVEL_POINTS < times->count ? point + LEVEL_POINTS : times->count;
    size_t first = td_window_start(point, LEVEL_POINTS);
    double after = td_track_median(times, point, end);
    return first < point ? fmax(td_track_median(times, first, point), after) : after;
}

/* Pauses that come at even distances are scheduled too, as at the end of each epoch. */
static void mark_evenly_spaced(td_curve_event *stalls, size_t count) {
    td_curve_event *first = NULL, *second = NULL;
    for (td_curve_event *third = stalls; third < stalls + count; third++) {
        if (third->sign) continue;
        if (first && second->step - first->step == third->step - second->step)
            first->sign = second->sign = third->sign = "scheduled";
        first = second;
        second = third;
    }
}

static int search_stalls(const td_logged_curve *curve, const td_track *times, td_logged quantity) {
    td_curve_events *events = curve->events;
    size_t first_event = events->count;
    double least =
        fmax(log(STALL_RATIO), STALL_DEVIATIONS * td_track_noise(times, 0, times->count));
    double quickest = td_track_quantile(times, 0, times->count, 0);
    for (size_t point = 0; point < times->count; point++) {
        if (times->logs[point] - quickest < least) continue;
        double level = level_around(times, point);
        if (times->logs[point] - level < least) continue;

        size_t row = times->rows[point];
        td_curve_event *event = td_curve_add_event(curve, "stall", quantity, row);
        if (!event) return SQLITE_NOMEM;
        event->value = exp(times->logs[point]);
        event->baseline = exp(level);
        int64_t previous = curve->rows[row - 1].step;
        bool is_every_step_round = event->step - previous >= ROUND_STEPS;
        if (!is_every_step_round && (event->step % ROUND_STEPS == 0 || previous % ROUND_STEPS == 0))
            event->sign = "scheduled";
    }
    if (events->count > first_event)
        mark_evenly_spaced(&events->items[first_event], events->count - first_event);
    return SQLITE_OK;
}

int td_find_stalls(const td_logged_curve *curve) {
    bool has_seconds = curve->names[TD_LOGGED_STEP_TIME].data != NULL;
    td_logged quantity = has_seconds ? TD_LOGGED_STEP_TIME : TD_LOGGED_SAMPLE_TIME;
    td_track times;
    int rc = td_track_make(&times, curve, quantity, has_other_work);
    if (rc == SQLITE_OK && times.count > 0) rc = search_stalls(curve, &times, quantity);
    td_track_free(&times);
    return rc;
}

/* The pace of the quickest block so far. */
typedef struct pace {
    double median, upper_quartile;
} pace;

static bool is_slow(const td_track *times, size_t first, size_t end, pace usual) {
    return td_track_median(times, first, end) - usual.median >= log(SLOWDOWN_RATIO) &&
           td_track_quantile(times, first, end, 0.25) - usual.upper_quartile >=
               log(SLOWDOWN_MARGIN);
}

static int add_slowdown(const td_logged_curve *curve, const td_track *times, size_t first,
                        size_t end, pace usual) {
    double level = td_track_median(times, first, end);
    double halfway = (level + usual.median) / 2;
    while (times->logs[first] < halfway)
        first++;
    while (first > 0 && times->logs[first - 1] >= halfway)
        first--;
    while (end < times->count && times->logs[end] >= halfway)
        end++;
    td_curve_event *event =
        td_curve_add_event(curve, "slowdown", TD_LOGGED_SAMPLE_TIME, times->rows[first]);
    if (!event) return SQLITE_NOMEM;
    event->value = exp(level);
    event->baseline = exp(usual.median);
    event->points = (int64_t)(end - first);
    if (end + SHORTEST_BLOCK <= times->count)
        event->recovered_step = curve->rows[times->rows[end]].step;
    return SQLITE_OK;
}

static int search_slowdowns(const td_logged_curve *curve, const td_track *times) {
    size_t block = times->count / BLOCKS;
    if (block < SHORTEST_BLOCK) block = SHORTEST_BLOCK;
    if (block > LONGEST_BLOCK) block = LONGEST_BLOCK;
    pace usual = {INFINITY, INFINITY};
    for (size_t first = 0; first + block <= times->count; first += block) {
        size_t end = first;
        while (end + block <= times->count && is_slow(times, end, end + block, usual))
            end += block;
        if (end - first >= SLOW_BLOCKS * block) {
            int rc = add_slowdown(curve, times, first, end, usual);
            if (rc != SQLITE_OK) return rc;
            first = end - block;
        } else if (td_track_median(times, first, first + block) < usual.median) {
            usual = (pace){td_track_median(times, first, first + block),
                           td_track_quantile(times, first, first + block, 0.75)};
        }
    }
    return SQLITE_OK;
}

int td_find_slowdowns(const td_logged_curve *curve) {
    td_track times;
    int rc = td_track_make(&times, curve, TD_LOGGED_SAMPLE_TIME, has_other_work);
    if (rc == SQLITE_OK) rc = search_slowdowns(curve, &times);
    td_track_free(&times);
    return rc;
}
