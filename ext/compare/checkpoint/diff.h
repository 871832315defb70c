/* Pairs the tensors of two checkpoints by name, and finds those that differ. */
#ifndef TD_CHECKPOINT_DIFF_H
#define TD_CHECKPOINT_DIFF_H
#include "loaders/base/db.h"
#include "loaders/read/tensor/checkpoint.h"

/* The gravest first. docs/tensors.md explains each. */
typedef enum td_difference_kind {
    TD_DIFFERS_IN_NONFINITE,
    TD_DIFFERS_IN_SHAPE,
    TD_DIFFERS_IN_VALUES,
    TD_ONLY_IN_TARGET,
    TD_ONLY_IN_GOLDEN,
    TD_NOT_READ,
    TD_DIFFERS_IN_DTYPE,
} td_difference_kind;

enum { TD_NAME_TEXT, TD_STATUS_TEXT, TD_TARGET_TEXT, TD_GOLDEN_TEXT, TD_DIFFERENCE_TEXTS };
enum { TD_REL_ERR, TD_MAX_ABS_ERR, TD_COSINE, TD_DIFFERENCE_FIGURES };

typedef struct td_tensor_difference {
    td_difference_kind kind;
    size_t place;                          /* in the order of the files */
    td_text texts[TD_DIFFERENCE_TEXTS];    /* a side is its type and shape, or its problem */
    double figures[TD_DIFFERENCE_FIGURES]; /* NaN where there is none */
} td_tensor_difference;

/* It starts out zeroed. */
typedef struct td_checkpoint_diff {
    td_checkpoint sides[2];
    td_tensor_difference *rows; /* the worst first */
    size_t count, capacity;
    size_t names; /* on either side */
    td_arena texts;
} td_checkpoint_diff;

/* `paths` are the target's and the golden's, and must outlive `self`. With 0 `threads`, each core
 * reads. Call td_checkpoint_diff_free whatever the result. */
int td_checkpoints_compare(td_checkpoint_diff *self, const char *const paths[2], int threads,
                           td_db *host);
void td_checkpoint_diff_free(td_checkpoint_diff *self);

#endif
