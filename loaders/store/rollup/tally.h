/* The figures of a row of a summary table, or a change to them. Zeroed, it stands for no rows.
 *
 * Rows are taken away by subtraction. That cannot tell the next greatest norm, and loses the small
 * ones beside a huge one. Both matter only when the greatest norm itself has gone: `at_max` is then
 * 0, and the rows that remain must be counted again. */
#ifndef TD_TALLY_H
#define TD_TALLY_H
#include <math.h>
#include <stdint.h>

typedef struct td_tally {
    int64_t tensors, with_nan, with_inf;
    double max_norm; /* of all that were added or taken away */
    int64_t at_max;
    double squares; /* of the norms as fractions of max_norm, which keeps them from overflowing */
} td_tally;

static inline void td_tally_add(td_tally *whole, const td_tally *part) {
    whole->tensors += part->tensors;
    whole->with_nan += part->with_nan;
    whole->with_inf += part->with_inf;
    if (part->max_norm < whole->max_norm) {
        double ratio = part->max_norm / whole->max_norm;
        whole->squares += part->squares * ratio * ratio;
    } else if (part->max_norm > whole->max_norm) {
        double ratio = whole->max_norm / part->max_norm;
        whole->squares = whole->squares * ratio * ratio + part->squares;
        whole->max_norm = part->max_norm;
        whole->at_max = part->at_max;
    } else {
        whole->squares += part->squares;
        whole->at_max += part->at_max;
    }
}

/* This and the next are NaN if no row has a norm. */
static inline double td_tally_max_norm(const td_tally *tally) {
    return tally->max_norm == 0 && tally->at_max == 0 ? NAN : tally->max_norm;
}

static inline double td_tally_norm(const td_tally *tally) {
    if (isinf(tally->max_norm)) return INFINITY;
    return td_tally_max_norm(tally) * sqrt(fmax(tally->squares, 0));
}

/* Sets `squares` from a norm that td_tally_norm gave. */
static inline void td_tally_set_norm(td_tally *tally, double norm) {
    double ratio = norm / tally->max_norm;
    tally->squares = isnan(ratio) ? (double)tally->at_max : ratio * ratio;
}

#endif
