/* Which of two tensors of one step can have caused the other. */
#ifndef TD_CAUSALITY_H
#define TD_CAUSALITY_H
#include "loaders/base/db.h"

/* The parts of a training step, in order. A dump has all of them, and orders them itself. */
typedef enum td_stage {
    TD_ANY_STAGE,
    TD_WEIGHTS,
    TD_ACTIVATIONS,
    TD_ACTIVATION_GRADIENTS,
    TD_OWN_GRADIENTS,
    TD_REDUCED_GRADIENTS,
    TD_MOMENTS,
    TD_UPDATED_WEIGHTS,
} td_stage;

td_stage td_stage_of(td_text metric);

static inline bool td_stage_is_weights(td_stage stage) {
    return stage == TD_WEIGHTS || stage == TD_UPDATED_WEIGHTS;
}

static inline bool td_stage_is_pass(td_stage stage) {
    return stage == TD_ACTIVATIONS || stage == TD_ACTIVATION_GRADIENTS;
}

typedef struct td_row_key {
    int64_t rank, step, target_id, metric_id;
} td_row_key;

/* A row of trend_data: its names, and its place in its step. */
typedef struct td_site {
    td_text metric, target, name, layer;
    int64_t vpp_stage, micro_step;
    td_stage stage;
    int64_t seq;      /* of its dump entry, or TD_NO_INT */
    int64_t position; /* within that entry, or else within its metric */
    bool is_signal;   /* not integers, nor what may be a buffer that has yet to be written */
} td_site;

/* The texts are kept in `arena`. */
int td_site_find(td_db *db, td_row_key key, td_arena *arena, td_site *site);
/* The same, for many rows. `known` starts out zeroed, and keeps the texts. */
int td_site_recall(td_db *db, td_row_key key, td_map *known, td_site *site);
/* Negative if `a` ran before `b`. The rows of one metric of parameters are simultaneous. */
int td_site_compare(const td_site *a, const td_site *b);

#endif
