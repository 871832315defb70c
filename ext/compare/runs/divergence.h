/* When two long runs began to part, by their curves and their monitors. */
#ifndef TD_RUN_DIVERGENCE_H
#define TD_RUN_DIVERGENCE_H
#include "ext/compare/runs/series.h"
#include "ext/diagnose/causality.h"
#include "loaders/store/reading.h"

typedef struct td_run_series {
    td_row_key key; /* of a row of the target */
    td_site site;
    td_paired_series compared;
} td_run_series;

typedef struct td_run_series_list {
    td_run_series *items;
    size_t count, capacity;
} td_run_series_list;

/* It starts out zeroed. */
typedef struct td_run_divergence {
    td_scope scope;
    const char *rule;
    int64_t threads; /* for loading two paths */
    cJSON *options;

    td_run_series_list parted; /* the earliest first */
    td_run_series_list losses; /* of the first rank that has one, parted or not */
    td_run_series first_to_differ;
    int64_t paired, unpaired, parted_count; /* series of the target, on each rank */
    int64_t first_step, last_step;          /* of those that were paired */
    td_arena texts;
} td_run_divergence;

/* Call td_run_divergence_free whatever the result. */
int td_run_divergence_init(td_run_divergence *self, td_text options, td_error *err);
/* It is an error if the two have no series and step in common. */
int td_run_divergence_find(td_run_divergence *self, td_db *db, const char *target,
                           const char *golden);
void td_run_divergence_free(td_run_divergence *self);

#endif
