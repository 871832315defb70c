/* The calls in which a host launches nothing: its data loader, garbage collections and
 * synchronisations. They are few beside its other calls, and are held in memory. */
#ifndef TD_PAUSES_H
#define TD_PAUSES_H
#include "ext/profile/recordings.h"

/* The calls of one activity. It starts out zeroed. */
typedef struct td_pauses {
    td_host_event *calls;
    size_t count, capacity;
} td_pauses;

int td_pauses_add(td_pauses *pauses, const td_host_event *call);
/* Leaves out the calls of the threads that mark no steps. */
void td_pauses_keep_training_thread(td_pauses *pauses);
/* Call it after the last addition. Of nested calls, the outermost that is no Python frame stays. */
void td_pauses_seal(td_pauses *pauses);
void td_pauses_free(td_pauses *pauses); /* leaves it empty and usable */

/* The calls that meet a span of time. */
typedef struct td_pause_total {
    int64_t within_ns, whole_ns;  /* their time within the span, and in all */
    const td_host_event *longest; /* NULL if there is none */
} td_pause_total;

td_pause_total td_pauses_during(const td_pauses *pauses, int64_t start, int64_t end);

#endif
