/* All the searches of a diagnosis in the values of tensors, from two readings of the rows: one over
 * the steps of each rank, and one over the ranks of each step. */
#ifndef TD_SCREENING_H
#define TD_SCREENING_H
#include "ext/diagnose/anomaly.h"
#include "ext/diagnose/invariant.h"

/* The last three are of the whole model, and have no target. */
typedef enum td_screening_kind {
    TD_SPIKES,
    TD_LONE_SPIKES,
    TD_DRIFTS,
    TD_RANK_OUTLIERS,
    TD_ODD_RANKS,
    TD_QUICKENING,
    TD_LOSS_SCALE,
    TD_SCREENING_KINDS
} td_screening_kind;

/* It starts out zeroed. Free it whatever the result. */
typedef struct td_screening {
    td_anomalies anomalies[TD_SCREENING_KINDS];
    td_violations violations;
} td_screening;

int td_screen_tensors(td_db *db, const td_scope *scope, td_screening *screening);
void td_screening_free(td_screening *screening);

#endif
