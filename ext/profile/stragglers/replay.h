/* Replays a step with other durations. A rank spends its own time between its points, and an
 * operation ends when its last rank has come and its transfer is done. */
#ifndef TD_STRAGGLERS_REPLAY_H
#define TD_STRAGGLERS_REPLAY_H
#include "ext/profile/stragglers/step.h"

typedef struct td_replay {
    const td_step_graph *step;
    struct td_replay_rank *ranks;
    struct td_replay_point *points;
    struct td_replay_operation *operations;
    int *order;     /* of the points, each after all that it waits for */
    int last_point; /* of the last run */
} td_replay;

/* Orders the points of a step whose calls are matched. Free the replay even if this fails. */
int td_replay_begin(td_replay *replay, const td_step_graph *step);
/* The time of the step if each of its ranks had the own time in `own`, spread as recorded. */
double td_replay_run(td_replay *replay, const td_own_time *own, bool has_slow_links);
/* Sets for each rank how much of its recorded idle time lay on the last run's critical path. */
void td_replay_critical_idle(const td_replay *replay, double *idle);
void td_replay_free(td_replay *replay);

#endif
