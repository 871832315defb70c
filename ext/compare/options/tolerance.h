/* How much relative error each floating-point type is allowed. */
#ifndef TD_TOLERANCE_H
#define TD_TOLERANCE_H
#include "loaders/names/dtype.h"

#define TD_GROWTH 4.0 /* how much one op may enlarge the errors before it */

/* From fine to coarse. */
typedef enum td_precision {
    TD_NOT_ROUNDED,
    TD_DOUBLE,
    TD_SINGLE,
    TD_HALF,
    TD_BFLOAT,
    TD_MINIFLOAT,
    TD_PRECISIONS
} td_precision;

typedef struct td_tolerances {
    double of[TD_PRECISIONS];
    bool is_set[TD_PRECISIONS]; /* by the user, whose figure is then never widened */
} td_tolerances;

extern const td_tolerances td_default_tolerances;

td_precision td_precision_of(const td_dtype *type); /* `type` may be NULL */

#endif
