#include "ext/profile/stragglers/replay.h"

#include <stdlib.h>

typedef struct td_replay_rank {
    int next_point, end_point; /* while ordering */
    int next_in_list;          /* of the ranks that can go on, or wait for one operation */
    int last_point;
    double clock;
    td_own_time scale;
} rank_state;

typedef struct td_replay_point {
    int rank;
    int after; /* the point that decided when this one was reached, or TD_NONE */
} point_state;

typedef struct td_replay_operation {
    int missing_calls, first_waiting; /* while ordering */
    int last_arrival;                 /* a point */
    double ready;
} operation_state;

static int operation_at(const td_step_graph *step, int point) {
    return step->calls[step->points[point].call].operation;
}

static void push(td_replay *replay, int *list, int rank) {
    replay->ranks[rank].next_in_list = *list;
    *list = rank;
}

static int pop(td_replay *replay, int *list) {
    int rank = *list;
    *list = replay->ranks[rank].next_in_list;
    return rank;
}

static void release(td_replay *replay, operation_state *operation, int *runnable) {
    operation->missing_calls = 0;
    while (operation->first_waiting != TD_NONE)
        push(replay, runnable, pop(replay, &operation->first_waiting));
}

/* Orders the points of a rank until it has to wait. */
static void go_on(td_replay *replay, int index, int *runnable, int *ordered) {
    rank_state *rank = &replay->ranks[index];
    for (; rank->next_point < rank->end_point; rank->next_point++) {
        operation_state *operation =
            &replay->operations[operation_at(replay->step, rank->next_point)];
        if (!replay->step->points[rank->next_point].is_end) {
            if (--operation->missing_calls <= 0) release(replay, operation, runnable);
        } else if (operation->missing_calls > 0) {
            push(replay, &operation->first_waiting, index);
            return;
        }
        replay->points[rank->next_point].rank = index;
        replay->order[(*ordered)++] = rank->next_point;
    }
}

/* Ranks can wait in a circle, because a root may leave its broadcast before the others come, and
 * because a match may be wrong. One operation then ends without its missing calls. */
static void order_points(td_replay *replay) {
    const td_step_graph *step = replay->step;
    int runnable = TD_NONE, ordered = 0, unfinished = 0;
    for (int i = 0, first = 0; i < step->rank_count; first += step->ranks[i++].points) {
        replay->ranks[i] = (rank_state){first, .end_point = first + step->ranks[i].points};
        push(replay, &runnable, i);
    }
    for (int i = 0; i < step->operation_count; i++)
        replay->operations[i] =
            (operation_state){step->operations[i].calls, .first_waiting = TD_NONE};
    while (ordered < step->point_count) {
        const rank_state *stuck = &replay->ranks[unfinished];
        if (runnable != TD_NONE)
            go_on(replay, pop(replay, &runnable), &runnable, &ordered);
        else if (stuck->next_point == stuck->end_point)
            unfinished++;
        else
            release(replay, &replay->operations[operation_at(step, stuck->next_point)], &runnable);
    }
}

int td_replay_begin(td_replay *replay, const td_step_graph *step) {
    *replay = (td_replay){
        .step = step,
        .ranks = calloc((size_t)step->rank_count, sizeof *replay->ranks),
        .points = calloc((size_t)step->point_count, sizeof *replay->points),
        .operations = calloc((size_t)step->operation_count, sizeof *replay->operations),
        .order = calloc((size_t)step->point_count, sizeof *replay->order),
    };
    if (!replay->ranks || !replay->points || !replay->operations || !replay->order)
        return SQLITE_NOMEM;
    order_points(replay);
    return SQLITE_OK;
}

static double ratio(double wanted, double recorded) {
    return recorded > 0 ? wanted / recorded : 1;
}

/* If a rank is missing, even the shortest call mostly waited for it, so its time is left out. */
static double transfer_of(const td_step_graph *step, int number, bool has_slow_links) {
    const td_operation *operation = &step->operations[number];
    double usual =
        td_operation_is_whole(step, operation) ? operation->transfer - operation->excess : 0;
    return usual + (has_slow_links ? operation->excess : 0);
}

static void pass_point(td_replay *replay, int index, bool has_slow_links) {
    const td_step_graph *step = replay->step;
    const td_step_point *point = &step->points[index];
    rank_state *rank = &replay->ranks[replay->points[index].rank];
    int number = operation_at(step, index);
    operation_state *operation = &replay->operations[number];

    rank->clock +=
        point->before.compute * rank->scale.compute + point->before.idle * rank->scale.idle;
    replay->points[index].after = rank->last_point;
    rank->last_point = index;
    double done = operation->ready + transfer_of(step, number, has_slow_links);
    if (point->is_end && done > rank->clock) {
        rank->clock = done;
        replay->points[index].after = operation->last_arrival;
    } else if (!point->is_end && rank->clock >= operation->ready) {
        operation->ready = rank->clock;
        operation->last_arrival = index;
    }
}

double td_replay_run(td_replay *replay, const td_own_time *own, bool has_slow_links) {
    const td_step_graph *step = replay->step;
    for (int i = 0; i < step->rank_count; i++) {
        td_own_time recorded = step->ranks[i].own;
        replay->ranks[i] = (rank_state){
            .last_point = TD_NONE,
            .scale = {ratio(own[i].compute, recorded.compute), ratio(own[i].idle, recorded.idle)}};
    }
    for (int i = 0; i < step->operation_count; i++)
        replay->operations[i] = (operation_state){.last_arrival = TD_NONE};
    for (int i = 0; i < step->point_count; i++)
        pass_point(replay, replay->order[i], has_slow_links);

    const rank_state *last = replay->ranks;
    for (int i = 1; i < step->rank_count; i++)
        if (replay->ranks[i].clock > last->clock) last = &replay->ranks[i];
    replay->last_point = last->last_point;
    return last->clock;
}

void td_replay_critical_idle(const td_replay *replay, double *idle) {
    memset(idle, 0, (size_t)replay->step->rank_count * sizeof *idle);
    for (int i = replay->last_point; i != TD_NONE; i = replay->points[i].after) {
        const point_state *point = &replay->points[i];
        if (point->after == TD_NONE || replay->points[point->after].rank == point->rank)
            idle[point->rank] += replay->step->points[i].before.idle;
    }
}

void td_replay_free(td_replay *replay) {
    free(replay->ranks);
    free(replay->points);
    free(replay->operations);
    free(replay->order);
}
