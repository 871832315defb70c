/* The spans of a profile's steps. It starts out zeroed. */
#ifndef TD_STEPS_H
#define TD_STEPS_H
#include "loaders/profile/event.h"

typedef struct td_steps {
    struct td_step_span *spans;
    size_t count, capacity;
    /* They are the host's ProfilerStep spans, which replace the device's iterations. */
    bool are_hosts;
} td_steps;

int td_steps_add(td_steps *steps, const td_event *event);
/* Call it after the last td_steps_add. */
void td_steps_sort(td_steps *steps);
/* The step around `time`, or TD_NO_STEP. */
int64_t td_steps_at(const td_steps *steps, int64_t time);
void td_steps_free(td_steps *steps);

#endif
