#include "ext/profile/stragglers/links.h"

#include <math.h>
#include <stdlib.h>

static const double slow_ratio = 1.5;
/* Of a link's usual time. It may be slow in one direction only, or for large messages only. */
static const double least_slow_share = 1.0 / 3;
enum { LEAST_SLOW_TRANSFERS = 2 };

/* The time of a transfer. Those with equal keys should take equally long. */
typedef struct sample {
    int64_t key[5];
    double time;
    int operation;
    td_link_ends ends;
    int sender; /* one of the two ends */
} sample;

static int by_key(const void *first, const void *second) {
    const sample *a = first, *b = second;
    for (size_t i = 0; i < TD_COUNT(a->key); i++)
        if (a->key[i] != b->key[i]) return TD_COMPARE(a->key[i], b->key[i]);
    return 0;
}

static int by_key_and_time(const void *first, const void *second) {
    const sample *a = first, *b = second;
    int order = by_key(a, b);
    return order ? order : TD_COMPARE(a->time, b->time);
}

static int add_to_link(td_step_graph *step, td_map *links, const sample *taken, double usual) {
    td_link *link = td_map_put(links, TD_KEY(taken->ends), sizeof *link);
    if (!link) return SQLITE_NOMEM;
    link->ends = taken->ends;
    link->transfers++;
    link->time += taken->time;
    link->usual_time += usual;
    if (taken->time < slow_ratio * usual) return SQLITE_OK;

    td_operation *operation = &step->operations[taken->operation];
    double excess = fmin(taken->time - usual, operation->transfer);
    operation->excess = fmax(operation->excess, excess);
    link->slow_transfers++;
    link->slow_usual_time += usual;
    link->sent_excess[taken->sender] += excess;
    link->step_excess += excess;
    return SQLITE_OK;
}

static int compare_samples(td_step_graph *step, td_map *links, sample *samples, size_t count) {
    qsort(samples, count, sizeof *samples, by_key_and_time);
    int rc = SQLITE_OK;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_key(&samples[first], &samples[end]) == 0)
            end++;
        double usual = samples[first + (end - first - 1) / 2].time;
        for (size_t i = first; rc == SQLITE_OK && end - first > 1 && i < end; i++)
            rc = add_to_link(step, links, &samples[i], usual);
    }
    return rc;
}

/* Where the profile times each rank's transfers, the ranks of a collective are compared. */
static size_t sample_ranks(const td_step_graph *step, sample *samples) {
    size_t count = 0;
    for (const td_step_call *call = step->calls; call < step->calls + step->call_count; call++)
        if (call->is.transit > 0 && call->is.direction == TD_COLLECTIVE)
            samples[count++] = (sample){.key = {call->operation, call->is.bytes},
                                        .time = (double)call->is.transit,
                                        .operation = call->operation,
                                        .ends = {TD_NONE, {call->is.rank, call->is.rank}}};
    return count;
}

/* An operation is compared with the same one in the other groups or pipelines. Stages may move
 * different amounts, so they are mixed only for a collective whose size is known. */
static sample sample_of(const td_job_model *job, const td_step_graph *step, int index) {
    const td_operation *operation = &step->operations[index];
    const td_step_call *call = &step->calls[operation->first_call];
    bool is_collective = call->is.direction == TD_COLLECTIVE;
    bool is_alike_in_all_stages = is_collective && call->is.bytes != TD_NO_INT;
    sample taken = {.key = {is_collective ? call->is.op_type : TD_NONE, operation->calls, call->nth,
                            call->is.bytes,
                            is_alike_in_all_stages ? TD_NONE : job->ranks[call->is.rank].stage},
                    .time = operation->transfer,
                    .operation = index,
                    .ends = {call->is.group, {TD_NONE, TD_NONE}}};
    if (is_collective || operation->calls > 2) return taken;
    int receiver = step->calls[operation->second_call].is.rank;
    taken.sender = call->is.rank > receiver;
    taken.ends.ranks[taken.sender] = call->is.rank;
    taken.ends.ranks[!taken.sender] = receiver;
    return taken;
}

/* Without names, it is a guess which calls form a collective. */
static size_t sample_operations(const td_job_model *job, const td_step_graph *step,
                                sample *samples) {
    size_t count = 0;
    for (int i = 0; i < step->operation_count; i++) {
        const td_operation *operation = &step->operations[i];
        const td_comm_call *call = &step->calls[operation->first_call].is;
        bool is_guess = call->direction == TD_COLLECTIVE && call->group == TD_UNNAMED_GROUP;
        if (td_operation_is_whole(step, operation) && !is_guess && operation->excess == 0)
            samples[count++] = sample_of(job, step, i);
    }
    return count;
}

int td_measure_links(const td_job_model *job, td_step_graph *step, td_map *links) {
    sample *samples = calloc((size_t)step->call_count, sizeof *samples);
    if (!samples) return SQLITE_NOMEM;
    int rc = compare_samples(step, links, samples, sample_ranks(step, samples));
    if (rc == SQLITE_OK)
        rc = compare_samples(step, links, samples, sample_operations(job, step, samples));
    free(samples);
    return rc;
}

bool td_link_is_slow(const td_link *link) {
    bool is_timed_by_profile = link->ends.group == TD_NONE;
    return link->slow_transfers >= (is_timed_by_profile ? 1 : LEAST_SLOW_TRANSFERS) &&
           link->slow_usual_time >= least_slow_share * link->usual_time;
}
