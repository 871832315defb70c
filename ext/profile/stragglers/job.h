/* A parallel job as the search for stragglers sees it. docs/stragglers.md gives the method.
 *
 * A rank's timeline is a list of points, at which it entered a call or stopped waiting for one,
 * with the rank's own time between them. The points stay in a sorter and are read a step at a
 * time. Only a summary of each rank and step is kept in memory. A rank is known by its index in
 * td_job_model.ranks, and all times are in nanoseconds. */
#ifndef TD_STRAGGLERS_JOB_H
#define TD_STRAGGLERS_JOB_H
#include "loaders/base/db.h"
#include "loaders/base/sorter.h"

enum { TD_NONE = -1, TD_UNNAMED_GROUP = 0 };

typedef enum td_direction {
    TD_COLLECTIVE,
    TD_SENDS,
    TD_RECEIVES,
    TD_EXCHANGES, /* sends, receives or both: the profile does not tell */
    TD_DIRECTIONS
} td_direction;

/* Exact for any two times of one run, and it cannot overflow. */
static inline double td_time_between(int64_t from, int64_t to) {
    if (to < from) return -(double)((uint64_t)from - (uint64_t)to);
    return (double)((uint64_t)to - (uint64_t)from);
}

/* The time in which a rank did not wait for another. */
typedef struct td_own_time {
    double compute;
    double idle; /* neither computing nor in a call */
} td_own_time;

static inline double td_own_total(td_own_time time) {
    return time.compute + time.idle;
}

/* One rank's part in a collective or a transfer. */
typedef struct td_comm_call {
    int64_t start, end;     /* on the rank's own clock */
    int64_t bytes, transit; /* or TD_NO_INT */
    int rank, group, op_type;
    int group_size; /* 0 if it is not known */
    td_direction direction;
} td_comm_call;

typedef struct td_timeline_point {
    int64_t step, order, event;
    td_own_time before; /* since the rank's previous point */
    td_comm_call call;
    bool is_end;
} td_timeline_point;

/* The sends and receives of a rank in a step. The ranks of one stage have the same. */
typedef struct td_traffic {
    int counts[TD_DIRECTIONS];
    td_direction first;
} td_traffic;

typedef struct td_rank_step {
    int64_t step;
    int rank, points;
    td_own_time own;
    td_own_time usual; /* of its peers */
    double span;       /* with the waiting */
    double longest_idle;
    int64_t longest_idle_step; /* the end of the step before counts as part of this one */
    td_traffic traffic;
    bool is_late;
} td_rank_step;

typedef enum td_pattern {
    TD_NO_PATTERN,
    TD_SLOW_WORKER,
    TD_PAUSE,
    TD_HEAVY_STAGE,
    TD_UNEVEN_WORK,
    TD_SLOW_LINK
} td_pattern;

typedef struct td_job_rank {
    int64_t number;
    int stage;
    td_pattern pattern; /* TD_SLOW_WORKER, TD_PAUSE or none */
    double certainty;   /* NaN if the noise is not known */
} td_job_rank;

typedef struct td_job_stage {
    int ranks;
    double compute; /* of a typical rank in a typical step */
    bool is_heavy;
} td_job_stage;

/* A key of td_job_model.members. */
typedef struct td_group_member {
    int group, rank;
    int is_pairwise; /* whether the rank sends or receives in the group, or joins collectives */
} td_group_member;

/* Starts out zeroed. */
typedef struct td_job_model {
    bool has_device;
    td_job_rank *ranks; /* ascending */
    int rank_count;
    td_job_stage *stages;
    int stage_count;
    td_rank_step *rank_steps; /* by step, and then by rank */
    size_t rank_step_count;
    td_map groups; /* from a name to its number, an int from 1 */
    td_map members;
    td_sorter points; /* by step, rank and order */

    double usual_stage_compute;
    double compute_spread; /* among peers, as a share of their own time */
    bool is_uneven;
} td_job_model;

/* The end of the rank_steps that have the same step as the one at `first`. */
size_t td_job_step_end(const td_job_model *job, size_t first);
/* TD_NO_TEXT for TD_UNNAMED_GROUP. */
td_text td_job_group_name(const td_job_model *job, int group);
void td_job_model_free(td_job_model *job);

static inline td_group_member td_group_member_at(const void *value) {
    td_group_member member;
    memcpy(&member, td_map_key(value).data, sizeof member);
    return member;
}

#endif
