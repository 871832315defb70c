/* The causes that held a job up, the costliest first. */
#ifndef TD_STRAGGLERS_H
#define TD_STRAGGLERS_H
#include "ext/profile/stragglers/links.h"
#include "ext/profile/stragglers/savings.h"

typedef struct td_straggler {
    td_pattern pattern;
    int rank; /* or TD_NONE */
    td_cost cost;
    const td_link *link; /* the costliest of its slow links */
    int links;

    /* Of a worker or a pause, over the steps in which it was late. */
    td_own_time excess, usual;
    int steps, late_steps;

    const char *activity, *evidence; /* see evidence.h */
} td_straggler;

/* Starts out zeroed. */
typedef struct td_stragglers {
    td_job_model job;
    td_savings savings;
    td_straggler *items;
    size_t count, capacity;
    td_arena texts;
} td_stragglers;

/* Leaves the texts NULL. */
int td_find_stragglers(td_db *db, td_stragglers *found);
void td_stragglers_free(td_stragglers *found);

/* Whether the time was lost between the rank's kernels or operators, and not in them. */
static inline bool td_straggler_is_host(const td_straggler *straggler) {
    return straggler->excess.idle > straggler->excess.compute;
}

#endif
