#include "ext/diagnose/invariant.h"

int td_add_violation(td_map *found, td_violation violation) {
    const int64_t key[] = {violation.rule, violation.key.metric_id, violation.key.target_id};
    td_violation *kept = td_map_put(found, TD_KEY(key), sizeof *kept);
    if (!kept) return SQLITE_NOMEM;
    int64_t ranks = kept->ranks + violation.ranks;
    if (kept->ranks == 0 || violation.step < kept->step) *kept = violation;
    kept->ranks = ranks;
    return SQLITE_OK;
}
