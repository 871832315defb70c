/* The nth part of a rank's step is what follows the start of its call n - 1, up to that of call n.
 * The last part follows the start of its last call. */
#include "ext/profile/stragglers/micro_batches.h"

#include <stdlib.h>

typedef struct stage_parts {
    double *compute; /* of all its ranks, for each part */
    double total;
    int calls;
    bool is_unlike;
} stage_parts;

static int count_calls(const td_step_point *points, int count) {
    int calls = 0;
    for (int i = 0; i < count; i++)
        calls += !points[i].is_end;
    return calls;
}

/* A stage takes the room for its parts from `room`. */
static void add_rank(stage_parts *stage, const td_step_point *points, int count, double **room) {
    int calls = count_calls(points, count);
    if (!stage->compute) {
        *stage = (stage_parts){*room, .calls = calls};
        *room += calls + 1;
    }
    stage->is_unlike = stage->is_unlike || calls != stage->calls;
    for (int i = 0, part = 0; !stage->is_unlike && i < count; part += !points[i++].is_end) {
        stage->compute[part] += points[i].before.compute;
        stage->total += points[i].before.compute;
    }
}

static void spread_rank(const stage_parts *stage, td_step_point *points, int count, double sum) {
    if (!stage->compute || stage->is_unlike || stage->total <= 0) return;
    for (int first = 0, end = 0, part = 0; first < count; first = end, part++) {
        double recorded = 0;
        do {
            recorded += points[end].before.compute;
        } while (points[end++].is_end && end < count);
        double wanted = sum * stage->compute[part] / stage->total;
        for (int i = first; recorded > 0 && i < end; i++)
            points[i].before.compute *= wanted / recorded;
        if (recorded <= 0) points[end - 1].before.compute = wanted;
    }
}

int td_even_out_micro_batches(const td_job_model *job, td_step_graph *step) {
    stage_parts *stages = calloc((size_t)job->stage_count, sizeof *stages);
    double *parts = calloc((size_t)step->call_count + (size_t)step->rank_count, sizeof *parts);
    bool has_memory = stages && parts;
    const td_rank_step *ranks = step->ranks, *end = ranks + (has_memory ? step->rank_count : 0);
    double *room = parts;
    td_step_point *points = step->points;
    for (const td_rank_step *rank = ranks; rank < end; points += rank++->points)
        add_rank(&stages[job->ranks[rank->rank].stage], points, rank->points, &room);
    points = step->points;
    for (const td_rank_step *rank = ranks; rank < end; points += rank++->points)
        spread_rank(&stages[job->ranks[rank->rank].stage], points, rank->points, rank->own.compute);
    free(stages);
    free(parts);
    return has_memory ? SQLITE_OK : SQLITE_NOMEM;
}
