/* How far apart the elements of two tensor files are. Each pair is read once, in bounded memory. */
#ifndef TD_PAIR_H
#define TD_PAIR_H
#include "loaders/base/db.h"
#include "loaders/names/dtype.h"

#include <stdatomic.h>

/* The first that applies. Axes of length 1 do not count, so a tensor of one element is a scalar. */
typedef enum td_pair_status {
    TD_PAIR_UNREADABLE,       /* a file is missing, damaged or of a type that we cannot read */
    TD_PAIR_EMPTY,            /* the target has no elements; `golden.count` tells of the other */
    TD_PAIR_SHAPES_DIFFER,    /* the golden may be the empty one */
    TD_PAIR_SCALAR,           /* of the six metrics, only max_abs_err and max_rel_err */
    TD_PAIR_NONFINITE_DIFFER, /* NaNs or infinities are not in the same places */
    TD_PAIR_COMPARED,
} td_pair_status;

/* msprobe's six, with its rounding and its float32 relative errors. NaN where it gives no number.
 */
typedef struct td_element_metrics {
    double cosine, euc_dist, max_abs_err, max_rel_err, within_1e3, within_5e3;
} td_element_metrics;

typedef struct td_pair_side {
    const char *path;             /* the caller's */
    const struct td_tensor *open; /* a tensor that the caller has open, instead; or NULL */
    /* These two are known unless the pair is unreadable. */
    const td_dtype *dtype; /* as stored: MindSpore saves bfloat16 as float32 */
    int64_t count;
    double norm, largest; /* the L2 norm and the largest magnitude */
} td_pair_side;

/* Norms, distances and counts are known from TD_PAIR_SCALAR on. They are not rounded, and the norms
 * and distances leave out every place where either side is NaN or infinite. */
typedef struct td_tensor_pair {
    td_pair_side target, golden;
    td_pair_status status;
    char *message; /* if unreadable: "<path>: <the cause>" */
    td_element_metrics msprobe;
    double distance, largest_difference; /* the L2 norm and largest magnitude of target - golden */
    int64_t nonfinite_mismatches;        /* places where one side alone is NaN, or alone infinite */
    int64_t opposite_infinities;         /* places with inf against -inf, which msprobe accepts */
} td_tensor_pair;

/* Fills in a pair, on the calling thread. It fails only for lack of memory, or with
 * SQLITE_INTERRUPT once `cancelled` is set. */
int td_pair_measure(td_tensor_pair *pair, const atomic_bool *cancelled);

#endif
