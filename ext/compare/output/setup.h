/* Gathers what differs in how the two runs were set up, as their first compared step shows it. */
#ifndef TD_SETUP_H
#define TD_SETUP_H
#include "ext/compare/pair/match.h"
#include "loaders/base/map.h"

typedef enum td_setup_kind {
    TD_SETUP_ARGUMENT,
    TD_SETUP_CLASS,
    TD_SETUP_DTYPE,
    TD_SETUP_SHAPE,
    TD_SETUP_WEIGHT,
    TD_SETUP_KINDS
} td_setup_kind;

/* It starts out zeroed. */
typedef struct td_setup {
    td_map differences[TD_SETUP_KINDS]; /* the first few distinct ones of each kind */
    int64_t unlisted;                   /* items beyond those */
    td_map lone_modules;                /* the path of a module without a partner to its class */
    int64_t step;
    bool has_step;
    td_buffer key;
} td_setup;

/* Call it for each op in turn. `has_diverged` tells whether an earlier op of its rank has. */
int td_setup_watch(td_setup *setup, const td_op_matches *call, bool has_diverged);
/* Adds the members "setup" and "more_setup" to the JSON object in `out`. */
void td_setup_write(const td_setup *setup, td_buffer *out);
void td_setup_free(td_setup *setup);

#endif
