#include "ext/diagnose/onset_search.h"

int td_find_onset(td_db *db, td_arena *arena, td_onset *onset) {
    int rc = td_find_dump_onset(db, arena, onset);
    if (rc != SQLITE_OK || onset->cause != TD_NO_CAUSE) return rc;
    return td_find_monitor_onset(db, arena, onset);
}
