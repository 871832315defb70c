/* What a host call is doing, as far as its name tells. In SQL it is trend_activity(name). */
#ifndef TD_ACTIVITY_H
#define TD_ACTIVITY_H

typedef enum td_activity {
    TD_OTHER_ACTIVITY,
    TD_DATA_LOADER,
    TD_GARBAGE_COLLECTION,
    TD_SYNCHRONISATION, /* the host waits for its device */
    TD_ACTIVITIES
} td_activity;

/* It tries every rule, so call it once for a type of event, not for each event. Calls of one
 * activity may nest: take the union of their times, not the sum. */
td_activity td_activity_of(const char *name);
/* "data loader", "garbage collection" or "synchronisation"; NULL for any other. */
const char *td_activity_name(td_activity activity);

#endif
