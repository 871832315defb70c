#include "ext/diagnose/invariant.h"

#include <math.h>
#include <stdlib.h>

static const char *const rule_names[] = {
    [TD_REPLICAS_DIFFER] = "replicas_differ",
    [TD_GRADIENT_STOPPED] = "gradient_stopped",
    [TD_WEIGHT_STUCK] = "weight_stuck",
    [TD_STATE_LOST] = "optimizer_reset",
};

const char *td_invariant_name(td_invariant rule) {
    return rule_names[rule];
}

int td_add_violation(td_map *found, td_violation violation) {
    const int64_t key[] = {violation.rule, violation.key.metric_id, violation.key.target_id};
    td_violation *kept = td_map_put(found, TD_KEY(key), sizeof *kept);
    if (!kept) return SQLITE_NOMEM;
    int64_t ranks = kept->ranks + violation.ranks;
    if (kept->ranks == 0 || violation.step < kept->step) *kept = violation;
    kept->ranks = ranks;
    return SQLITE_OK;
}

/* Clipping spreads the difference of one replica's gradient thinly over all the others. */
static double size_of(const td_violation *one) {
    if (one->rule != TD_REPLICAS_DIFFER) return one->expected;
    return fabs(td_log_ratio(one->value, one->expected));
}

static int by_time(const void *first, const void *second) {
    const td_violation *a = first, *b = second;
    if (a->step != b->step) return TD_COMPARE(a->step, b->step);
    if (a->site.stage != b->site.stage) return TD_COMPARE(a->site.stage, b->site.stage);
    if (a->rule != b->rule) return TD_COMPARE(a->rule, b->rule);
    if (size_of(a) != size_of(b)) return TD_COMPARE(size_of(b), size_of(a));
    return TD_COMPARE(a->key.target_id, b->key.target_id);
}

int td_list_violations(td_db *db, const td_map *found, td_violations *list) {
    if (found->count == 0) return SQLITE_OK;
    if (!TD_RESERVE(list->items, list->capacity, found->count)) return SQLITE_NOMEM;
    for (td_violation *one = td_map_first(found); one; one = td_map_next(one)) {
        int rc = td_site_find(db, one->key, &list->texts, &one->site);
        if (rc != SQLITE_OK) return rc;
        list->items[list->count++] = *one;
    }
    qsort(list->items, list->count, sizeof *list->items, by_time);
    return SQLITE_OK;
}

void td_violations_free(td_violations *list) {
    free(list->items);
    td_arena_free(&list->texts);
}
