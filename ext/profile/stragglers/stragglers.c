#include "ext/profile/stragglers/stragglers.h"

#include "ext/profile/stragglers/stages.h"
#include "ext/profile/stragglers/suspects.h"
#include "ext/profile/stragglers/timeline.h"

#include <stdlib.h>

static int add(td_stragglers *found, td_straggler straggler) {
    if (straggler.cost.time < 1) return SQLITE_OK;
    if (!TD_RESERVE(found->items, found->capacity, found->count + 1)) return SQLITE_NOMEM;
    found->items[found->count++] = straggler;
    return SQLITE_OK;
}

/* Adds one straggler from each item of `ranks`, and zeroes them. */
static int add_ranks(td_stragglers *found, td_straggler *ranks) {
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < found->job.rank_count; i++) {
        ranks[i].rank = i;
        rc = add(found, ranks[i]);
        ranks[i] = (td_straggler){0};
    }
    return rc;
}

static void add_late_step(td_straggler *straggler, const td_rank_step *late) {
    straggler->late_steps++;
    straggler->excess.compute += late->own.compute - late->usual.compute;
    straggler->excess.idle += late->own.idle - late->usual.idle;
    straggler->usual.compute += late->usual.compute;
    straggler->usual.idle += late->usual.idle;
    /* A pause at the end of one step is felt in the next. */
    bool is_worst = late->step == straggler->cost.worst_step;
    bool is_idle = late->own.idle - late->usual.idle > late->own.compute - late->usual.compute;
    if (is_worst && is_idle && late->longest_idle_step >= 0 && late->longest_idle_step < late->step)
        straggler->cost.worst_step = late->longest_idle_step;
}

static void describe_late_ranks(const td_stragglers *found, td_straggler *ranks) {
    const td_job_model *job = &found->job;
    for (int i = 0; i < job->rank_count; i++)
        ranks[i] = (td_straggler){job->ranks[i].pattern, .cost = found->savings.ranks[i]};
    for (size_t i = 0; i < job->rank_step_count; i++) {
        const td_rank_step *each = &job->rank_steps[i];
        ranks[each->rank].steps++;
        if (each->is_late) add_late_step(&ranks[each->rank], each);
    }
}

static void describe_stages(const td_stragglers *found, td_straggler *ranks) {
    for (int i = 0; i < found->job.rank_count; i++) {
        int stage = found->job.ranks[i].stage;
        ranks[i] = (td_straggler){TD_HEAVY_STAGE, .cost = found->savings.stages[stage]};
        ranks[i].cost.time /= found->job.stages[stage].ranks;
    }
}

static bool is_slow_group(const td_stragglers *found, td_group_member member) {
    td_link_ends ends = {member.group, {TD_NONE, TD_NONE}};
    const td_link *link = td_map_find(&found->savings.links, TD_KEY(ends));
    return link && !member.is_pairwise && td_link_is_slow(link);
}

static void count_slow_links(const td_stragglers *found, td_straggler *ranks) {
    const td_map *links = &found->savings.links;
    for (const td_link *link = td_map_first(links); link; link = td_map_next(link)) {
        if (link->ends.ranks[0] == TD_NONE || !td_link_is_slow(link)) continue;
        ranks[link->ends.ranks[0]].links++;
        if (link->ends.ranks[1] != link->ends.ranks[0]) ranks[link->ends.ranks[1]].links++;
    }
    for (const void *each = td_map_first(&found->job.members); each; each = td_map_next(each))
        if (is_slow_group(found, td_group_member_at(each)))
            ranks[td_group_member_at(each).rank].links++;
}

/* A bad adapter slows all links of its rank, so a link is charged to the rank that has most slow
 * ones. `in_group` gets that rank for each group, or TD_NONE if no member stands out. */
static void find_rank_in_groups(const td_stragglers *found, const td_straggler *ranks,
                                int *in_group) {
    for (size_t i = 0; i <= found->job.groups.count; i++)
        in_group[i] = TD_NONE;
    for (const void *each = td_map_first(&found->job.members); each; each = td_map_next(each)) {
        td_group_member member = td_group_member_at(each);
        int *chosen = &in_group[member.group];
        if (ranks[member.rank].links > (*chosen == TD_NONE ? 1 : ranks[*chosen].links))
            *chosen = member.rank;
    }
}

static int rank_at_fault(const td_link *link, const td_straggler *ranks, const int *in_group) {
    const int *ends = link->ends.ranks;
    if (ends[0] == TD_NONE) return in_group[link->ends.group];
    int order = TD_COMPARE(ranks[ends[1]].links, ranks[ends[0]].links);
    /* If both directions are slow, it is the lower rank. */
    return ends[order != 0 ? order > 0 : link->sent_excess[1] > 2 * link->sent_excess[0]];
}

static int add_links(td_stragglers *found, td_straggler *ranks) {
    int *in_group = calloc(found->job.groups.count + 1, sizeof *in_group);
    if (!in_group) return SQLITE_NOMEM;
    count_slow_links(found, ranks);
    find_rank_in_groups(found, ranks, in_group);
    int rc = SQLITE_OK;
    for (const td_link *link = td_map_first(&found->savings.links); rc == SQLITE_OK && link;
         link = td_map_next(link)) {
        if (!td_link_is_slow(link)) continue;
        int rank = rank_at_fault(link, ranks, in_group);
        if (rank == TD_NONE) {
            rc = add(found, (td_straggler){TD_SLOW_LINK, rank, link->cost, link, .links = 1});
            continue;
        }
        td_straggler *at = &ranks[rank];
        at->pattern = TD_SLOW_LINK;
        if (!at->link || link->cost.time > at->link->cost.time) at->link = link;
        td_cost_add(&at->cost, link->cost.worst_step, link->cost.time);
    }
    free(in_group);
    return rc == SQLITE_OK ? add_ranks(found, ranks) : rc;
}

static int by_cost(const void *first, const void *second) {
    const td_straggler *a = first, *b = second;
    if (a->cost.time != b->cost.time) return TD_COMPARE(b->cost.time, a->cost.time);
    return a->rank != b->rank ? TD_COMPARE(a->rank, b->rank) : TD_COMPARE(a->pattern, b->pattern);
}

static int list_causes(td_stragglers *found) {
    td_straggler *ranks = calloc((size_t)found->job.rank_count, sizeof *ranks);
    if (!ranks) return SQLITE_NOMEM;
    int rc = add_links(found, ranks);
    describe_late_ranks(found, ranks);
    if (rc == SQLITE_OK) rc = add_ranks(found, ranks);
    describe_stages(found, ranks);
    if (rc == SQLITE_OK) rc = add_ranks(found, ranks);
    if (rc == SQLITE_OK)
        rc = add(found, (td_straggler){TD_UNEVEN_WORK, TD_NONE, .cost = found->savings.uneven});
    free(ranks);
    if (found->count > 0) qsort(found->items, found->count, sizeof *found->items, by_cost);
    return rc;
}

int td_find_stragglers(td_db *db, td_stragglers *found) {
    int rc = td_read_timelines(db, &found->job);
    if (rc != SQLITE_OK || found->job.rank_step_count == 0) return rc;
    rc = td_infer_stages(&found->job);
    if (rc == SQLITE_OK) rc = td_find_suspects(&found->job);
    if (rc == SQLITE_OK) rc = td_find_savings(&found->job, &found->savings);
    return rc == SQLITE_OK ? list_causes(found) : rc;
}

void td_stragglers_free(td_stragglers *found) {
    td_job_model_free(&found->job);
    td_savings_free(&found->savings);
    free(found->items);
    td_arena_free(&found->texts);
}
