#include "ext/compare/runs/series.h"

#include <math.h>

/* Two runs part where this many steps in a row lie so many deviations apart, */
enum { LASTING_STEPS = 3, LASTING_DEVIATIONS = 3 };
/* or one step does by this many deviations and this many times the least change, */
enum { JUMP_DEVIATIONS = 6, JUMP_CHANGES = 5 };
/* or this many lie on one side, which chance does once in a billion steps. */
enum { BIASED_STEPS = 30 };

/* A bend is a second difference, so a trend does not count as noise. For normal noise, the
 * geometric mean of the bends is this many deviations of the difference between two runs. */
static const double BEND_IN_DEVIATIONS = 0.918;
static const double LEAST_BEND = 1e-6;

static double log_of(const td_paired_series *series, double value) {
    return log(fabs(value) + series->rules.resolution);
}

void td_paired_series_learn(td_paired_series *series, td_paired_value pair) {
    if (isinf(pair.golden)) return;
    double *recent = series->recent;
    double newest = log_of(series, pair.golden);
    if (series->learned++ >= 2)
        series->log_bends += log(fmax(fabs(newest - 2 * recent[1] + recent[0]), LEAST_BEND));
    recent[0] = recent[1];
    recent[1] = newest;
}

static double noise_of(const td_paired_series *series) {
    int64_t bends = series->learned - 2;
    return bends > 0 ? exp(series->log_bends / (double)bends) / BEND_IN_DEVIATIONS : 0;
}

/* A `ratio` of 0 ends the streak. */
static void extend(td_streak *streak, td_paired_value pair, double ratio) {
    if (ratio * streak->sum <= 0) *streak = (td_streak){.first = pair};
    if (ratio != 0) streak->length++;
    streak->sum += ratio;
}

static void part(td_paired_series *series, td_parting parting, td_paired_value where) {
    if (series->parting != TD_NOT_PARTED) return;
    series->parting = parting;
    series->parted = where;
}

static void judge_ratio(td_paired_series *series, td_paired_value pair) {
    double ratio = log_of(series, pair.value) - log_of(series, pair.golden);
    double least = log1p(series->rules.least_change);
    double noise = noise_of(series);
    td_streak *beyond = &series->beyond_noise, *one_sided = &series->one_sided;
    extend(beyond, pair, fabs(ratio) >= fmax(least, LASTING_DEVIATIONS * noise) ? ratio : 0);
    /* A smaller difference is the drift of rounding errors, and must not date a later bias. */
    extend(one_sided, pair, fabs(ratio) >= least / 2 ? ratio : 0);

    if (fabs(ratio) >= fmax(JUMP_CHANGES * least, JUMP_DEVIATIONS * noise))
        part(series, TD_PARTED_BY_JUMP, beyond->first);
    if (beyond->length >= LASTING_STEPS) part(series, TD_PARTED_BEYOND_NOISE, beyond->first);
    if (one_sided->length >= BIASED_STEPS &&
        fabs(one_sided->sum) >= least * (double)one_sided->length)
        part(series, TD_PARTED_BY_BIAS, one_sided->first);
}

static void add_error(td_paired_series *series, td_paired_value pair) {
    double error = fabs(pair.value - pair.golden);
    series->error_sum += error;
    if (error > 0) series->relative_sum += error / fabs(pair.golden != 0 ? pair.golden : error);
    if (series->finite_steps++ > 0 && error <= series->max_error) return;
    series->max_error = error;
    series->max_error_step = pair.step;
}

void td_paired_series_judge(td_paired_series *series, td_paired_value pair) {
    if (series->steps++ == 0) series->first_step = pair.step;
    series->last_step = pair.step;
    if (pair.value != pair.golden && series->differing++ == 0) {
        series->first_difference = pair.step;
        if (series->rules.is_exact) part(series, TD_PARTED_AT_ALL, pair);
    }
    if (isinf(pair.value) || isinf(pair.golden)) {
        if (pair.value != pair.golden) part(series, TD_PARTED_BY_NAN, pair);
        return;
    }
    add_error(series, pair);
    if (series->parting == TD_NOT_PARTED) judge_ratio(series, pair);
}

double td_paired_series_mean(const td_paired_series *series, double sum) {
    return series->finite_steps > 0 ? sum / (double)series->finite_steps : NAN;
}

const char *td_parting_reason(td_parting parting) {
    static const char *const reasons[] = {
        [TD_NOT_PARTED] = NULL,
        [TD_PARTED_AT_ALL] = "the values differ",
        [TD_PARTED_BY_NAN] = "only one run is finite",
        [TD_PARTED_BY_JUMP] = "a jump far beyond the noise",
        [TD_PARTED_BEYOND_NOISE] = "beyond the noise for several steps",
        [TD_PARTED_BY_BIAS] = "on one side of the golden run for many steps",
    };
    return reasons[parting];
}
