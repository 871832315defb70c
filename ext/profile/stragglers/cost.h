/* What the job would save without one cause, summed over its steps. */
#ifndef TD_STRAGGLERS_COST_H
#define TD_STRAGGLERS_COST_H
#include <stdint.h>

/* Starts out zeroed. */
typedef struct td_cost {
    double time, worst_time;
    int64_t worst_step;
} td_cost;

static inline void td_cost_add(td_cost *cost, int64_t step, double time) {
    if (time <= 0) return;
    cost->time += time;
    if (time <= cost->worst_time) return;
    cost->worst_time = time;
    cost->worst_step = step;
}

#endif
