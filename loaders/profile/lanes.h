/* The processes and threads of a profile. A lane is one thread or stream: one row of a timeline. A
 * trace may give their names later than their events. */
#ifndef TD_LANES_H
#define TD_LANES_H
#include "loaders/base/map.h"
#include "loaders/base/tuple.h"

typedef struct td_process {
    td_text id, name, label;
    int64_t device; /* or TD_NO_INT */
    struct td_lane *lanes;
} td_process;

/* What Ascend's names of a process and thread say of their spans. */
typedef enum td_lane_role {
    TD_PLAIN_LANE,
    TD_DERIVED_LANE,
    TD_STEP_LANE,
    TD_PLANE_LANE,
    TD_COMM_LANE,
    TD_HARDWARE_LANE,
    TD_CANN_LANE,
} td_lane_role;

typedef struct td_lane {
    td_process *process;
    td_text id, name;
    int64_t number;
    struct td_lane *next; /* of the same process */

    /* What td_classify_lanes makes of the names. */
    td_lane_role role;
    int64_t device, plane; /* or TD_NO_INT */
    /* A hash of the label that a merged trace gives the processes of one rank, or 0. */
    int64_t part;
    bool is_group;               /* it holds the collectives of a group, and not their tasks */
    const struct td_lane *group; /* the lane of a plane's group; set by td_group_lane_of */
} td_lane;

/* It starts out zeroed. */
typedef struct td_lanes {
    td_map processes, threads;
    td_lane **by_number;
    size_t capacity;
    td_lane *latest;
    td_buffer key;
} td_lanes;

/* The lane of a thread, which is added if it is new. Ids are per `device`, or TD_NO_INT. */
int td_lanes_find(td_lanes *lanes, int64_t device, td_text pid, td_text tid, td_lane **lane,
                  td_error *err);
/* Sets the name or label of a process or lane to a copy of `text`. */
int td_lanes_name(td_lanes *lanes, td_text *field, td_text text);
void td_lanes_free(td_lanes *lanes);

/* Each falls back to the id. */
static inline td_text td_process_name(const td_lane *lane) {
    return lane->process->name.data ? lane->process->name : lane->process->id;
}

static inline td_text td_thread_name(const td_lane *lane) {
    return lane->name.data ? lane->name : lane->id;
}

#endif
