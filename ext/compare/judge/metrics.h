/* How far apart two leaves are. Nothing here judges. */
#ifndef TD_COMPARE_METRICS_H
#define TD_COMPARE_METRICS_H
#include "ext/compare/pair/match.h"

/* The cases of msprobe's table. */
typedef enum td_gap_kind {
    TD_GAP_UNMATCHED,
    TD_GAP_NONE,
    TD_GAP_DEVICES,
    TD_GAP_NOT_NUMBERS,
    TD_GAP_NAN,
    TD_GAP_INFINITE,
    TD_GAP_FROM_ZERO,
    TD_GAP_FINITE,
} td_gap_kind;

/* The target's statistic less the golden's, and the ratio of that to the golden's; or NaN. */
typedef struct td_gap {
    td_gap_kind kind;
    double difference, ratio;
} td_gap;

td_gap td_gap_in(const td_match *match, td_statistic statistic);

/* With all checksums, the runs must agree to the bit. Those of integers alone stand in for
 * statistics, and rounding may explain why they differ. */
typedef enum td_checksum_use {
    TD_NO_CHECKSUMS,
    TD_INTEGER_CHECKSUMS,
    TD_ALL_CHECKSUMS
} td_checksum_use;

/* Fills in the metrics of `match`. Its `files` must have been measured. */
void td_measure(td_match *match, td_checksum_use checksums);
/* The L2 norm, if the match tells it, of the larger side; else 0. */
double td_match_norm(const td_match *match);

#endif
