/* Finds the step of work on a device whose launch is not recorded. A stream runs its work in the
 * order of the launches, so the work around it tells. */
#ifndef TD_STREAMS_H
#define TD_STREAMS_H
#include "loaders/base/sorter.h"
#include "loaders/profile/event.h"

typedef struct td_streams {
    td_sorter work;
    struct td_stream_run *runs;    /* by lane and time */
    struct td_stream_run *by_time; /* the same, each with the latest step begun so far */
    size_t count, capacity;
} td_streams;

td_streams td_streams_make(size_t budget, td_error *err);
/* Adds work whose step is known from its launch. */
int td_streams_add(td_streams *streams, int64_t lane, int64_t start, int64_t step);
/* Call it after the last td_streams_add. */
int td_streams_seal(td_streams *streams);
/* The step of `work`, or TD_NO_STEP. `*is_guess` unless its stream leaves no doubt. */
int64_t td_streams_step_of(const td_streams *streams, const td_event *work, bool *is_guess);
void td_streams_free(td_streams *streams);

#endif
