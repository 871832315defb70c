/* One series of two runs, side by side. It is given each step twice: first to learn the golden
 * run's noise, and then to judge the target by it. */
#ifndef TD_RUN_SERIES_H
#define TD_RUN_SERIES_H
#include "loaders/base/tuple.h"

/* A value that is not finite is INFINITY. */
typedef struct td_paired_value {
    int64_t step;
    double value, golden;
} td_paired_value;

typedef enum td_parting {
    TD_NOT_PARTED,
    TD_PARTED_AT_ALL,
    TD_PARTED_BY_NAN,
    TD_PARTED_BY_JUMP,
    TD_PARTED_BEYOND_NOISE,
    TD_PARTED_BY_BIAS,
} td_parting;

typedef struct td_series_rules {
    double least_change; /* the relative difference that matters, however smooth the series is */
    double resolution;   /* values far below this are all alike */
    bool is_exact;       /* any difference is a parting */
} td_series_rules;

/* Successive steps in which the target lay on one side of the golden run. */
typedef struct td_streak {
    td_paired_value first;
    int64_t length;
    double sum; /* of the log ratios */
} td_streak;

/* It starts out zeroed, but for its rules. */
typedef struct td_paired_series {
    td_series_rules rules;
    double recent[2], log_bends; /* for the noise */
    int64_t learned;
    td_streak beyond_noise, one_sided;

    int64_t steps, first_step, last_step;
    int64_t differing; /* steps; the first of them is the next */
    int64_t first_difference;
    td_parting parting;
    td_paired_value parted;
    int64_t finite_steps;
    double error_sum, relative_sum, max_error; /* over those */
    int64_t max_error_step;
} td_paired_series;

void td_paired_series_learn(td_paired_series *series, td_paired_value pair);
void td_paired_series_judge(td_paired_series *series, td_paired_value pair);
/* The mean of a sum over the finite steps, or NAN if there are none. */
double td_paired_series_mean(const td_paired_series *series, double sum);
const char *td_parting_reason(td_parting parting);

#endif
