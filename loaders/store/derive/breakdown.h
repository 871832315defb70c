/* Splits the time of each step into computing, communication and idleness. */
#ifndef TD_BREAKDOWN_H
#define TD_BREAKDOWN_H
#include "loaders/base/db.h"
#include "loaders/base/sorter.h"

typedef enum td_activity { TD_NO_WORK, TD_COMPUTING, TD_COMMUNICATING, TD_RECEIVING } td_activity;

/* A finished kernel or collective. */
typedef struct td_device_work {
    int64_t rank, step, start, end;
    int64_t activity;
} td_device_work;

/* What the events of a type do. `type` is a packed row of event_types. */
td_activity td_activity_of(td_text type);

td_sorter td_breakdown_make(size_t budget, td_error *err);
/* Writes the rows of step_breakdown. Those of event_totals must be in place. */
int td_breakdown_store(td_sorter *work, td_db *db, int64_t source);

#endif
