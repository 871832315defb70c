#include "ext/profile/stragglers/step.h"

#include <math.h>
#include <stdlib.h>

/* `calls` leads from the events of this rank's calls to their places. */
static int add_point(td_step_graph *step, const td_timeline_point *point, td_map *calls,
                     int *counts) {
    int *call = td_map_put(calls, TD_KEY(point->event), sizeof *call);
    if (!call || !TD_RESERVE(step->points, step->point_capacity, (size_t)step->point_count + 1) ||
        !TD_RESERVE(step->calls, step->call_capacity, (size_t)step->call_count + 1))
        return SQLITE_NOMEM;
    if (!point->is_end) {
        *call = step->call_count++;
        int nth = counts[point->call.direction != TD_COLLECTIVE]++;
        step->calls[*call] = (td_step_call){point->call, nth, TD_NONE};
    }
    step->points[step->point_count++] = (td_step_point){point->before, *call, point->is_end};
    return SQLITE_OK;
}

static int read_rank(td_step_graph *step, td_job_model *job, const td_rank_step *rank) {
    td_map calls = {0};
    int counts[2] = {0};
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < rank->points; i++) {
        td_timeline_point point;
        rc = td_sorter_next(&job->points, &point);
        if (rc == SQLITE_ROW) rc = add_point(step, &point, &calls, counts);
    }
    td_map_free(&calls);
    return rc;
}

int td_step_graph_read(td_step_graph *step, td_job_model *job, size_t first) {
    step->ranks = &job->rank_steps[first];
    step->rank_count = (int)(td_job_step_end(job, first) - first);
    step->point_count = step->call_count = step->operation_count = 0;
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < step->rank_count; i++)
        rc = read_rank(step, job, &step->ranks[i]);
    if (rc != SQLITE_OK) return rc;
    bool has_room =
        TD_RESERVE(step->operations, step->operation_capacity, (size_t)step->call_count);
    return has_room ? SQLITE_OK : SQLITE_NOMEM;
}

void td_step_graph_join(td_step_graph *step, int call, int partner) {
    td_step_call *joining = &step->calls[call];
    if (partner == TD_NONE) {
        joining->operation = step->operation_count++;
        step->operations[joining->operation] =
            (td_operation){.first_call = call, .second_call = call, .transfer = INFINITY};
    } else {
        joining->operation = step->calls[partner].operation;
    }
    td_operation *operation = &step->operations[joining->operation];
    if (++operation->calls == 2) operation->second_call = call;
    operation->transfer =
        fmin(operation->transfer, td_time_between(joining->is.start, joining->is.end));
}

bool td_operation_is_whole(const td_step_graph *step, const td_operation *operation) {
    const td_comm_call *call = &step->calls[operation->first_call].is;
    return operation->calls > 1 &&
           (call->direction != TD_COLLECTIVE || operation->calls >= call->group_size);
}

void td_step_graph_free(td_step_graph *step) {
    free(step->points);
    free(step->calls);
    free(step->operations);
}
