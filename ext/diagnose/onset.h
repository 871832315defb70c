/* The first NaN or infinity that matters in one step of one rank. */
#ifndef TD_ONSET_H
#define TD_ONSET_H
#include "ext/diagnose/causality.h"

/* Those that come first here speak more for an origin. */
typedef enum td_cause {
    TD_NO_CAUSE,
    TD_MADE,
    TD_MADE_BESIDE_MASK,
    TD_MADE_INSIDE,
    TD_FLAGGED,
    TD_FIRST_OUTPUT,
    TD_IN_GRADIENT,
    TD_IN_OPTIMIZER,
    TD_IN_PARAMETER,
    TD_IN_INPUT,
    TD_IN_SAVED_VALUE,
    TD_RECEIVED,
    TD_RECEIVED_FROM_NOWHERE,
} td_cause;

typedef struct td_onset {
    int64_t rank, step;
    td_cause cause;
    bool is_nan; /* else an infinity */
    td_site site;
    td_text op, module, source;
} td_onset;

/* Each looks at the rank and step of `onset`, and leaves it without a cause if it finds nothing.
 * Texts are kept in `arena`. */
typedef int td_onset_finder(td_db *db, td_arena *arena, td_onset *onset);
td_onset_finder td_find_dump_onset, td_find_monitor_onset;

/* Copies the texts of `onset` into `arena`. */
static inline int td_onset_keep(td_arena *arena, td_onset *onset) {
    td_text *texts[] = {&onset->site.name, &onset->site.metric, &onset->site.target,
                        &onset->op,        &onset->module,      &onset->source};
    for (size_t i = 0; i < TD_COUNT(texts); i++)
        if (!td_arena_keep(arena, texts[i])) return SQLITE_NOMEM;
    return SQLITE_OK;
}

/* Negative if `a` is the likelier origin. */
int td_onset_compare(const td_onset *a, const td_onset *b);

#endif
