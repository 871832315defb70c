/* A data-parallel or tensor-parallel group joins ranks of one stage, which all send and receive
 * alike. A group across stages, as for tied embeddings or the gradient's norm, has the first or the
 * last stage in it, and those have one neighbour less than the rest. */
#include "ext/profile/stragglers/stages.h"

#include <stdlib.h>

typedef struct rank_facts {
    td_traffic traffic; /* in most of its steps */
    int votes;
    int pipeline; /* a group in which it sends or receives */
    int leader;   /* a lower rank of its stage, or itself */
} rank_facts;

typedef struct group_facts {
    int first_rank, ranks, pairwise_ranks;
    bool spans_stages;
} group_facts;

static bool is_same_traffic(const td_traffic *a, const td_traffic *b) {
    return a->first == b->first && memcmp(a->counts, b->counts, sizeof a->counts) == 0;
}

/* Boyer and Moore's majority vote, since a recording may begin or end within a step. */
static void find_usual_traffic(const td_job_model *job, rank_facts *ranks) {
    for (size_t i = 0; i < job->rank_step_count; i++) {
        const td_rank_step *each = &job->rank_steps[i];
        rank_facts *rank = &ranks[each->rank];
        if (rank->votes == 0) rank->traffic = each->traffic;
        rank->votes += is_same_traffic(&rank->traffic, &each->traffic) ? 1 : -1;
    }
}

static int leader_of(rank_facts *ranks, int rank) {
    while (ranks[rank].leader != rank)
        rank = ranks[rank].leader = ranks[ranks[rank].leader].leader;
    return rank;
}

static void join(rank_facts *ranks, int one, int other) {
    int a = leader_of(ranks, one), b = leader_of(ranks, other);
    ranks[a > b ? a : b].leader = a > b ? b : a;
}

/* Without directions the two ends of a pipeline look alike, but they share its group. */
static bool are_in_one_pipeline(const td_job_model *job, const group_facts *groups,
                                const rank_facts *a, const rank_facts *b) {
    return a->traffic.first == TD_EXCHANGES && a->pipeline == b->pipeline &&
           a->pipeline != TD_UNNAMED_GROUP && groups[a->pipeline].pairwise_ranks < job->rank_count;
}

static void describe_groups(const td_job_model *job, rank_facts *ranks, group_facts *groups) {
    for (const void *each = td_map_first(&job->members); each; each = td_map_next(each)) {
        td_group_member member = td_group_member_at(each);
        if (!member.is_pairwise) continue;
        ranks[member.rank].pipeline = member.group;
        groups[member.group].pairwise_ranks++;
    }
    for (const void *each = td_map_first(&job->members); each; each = td_map_next(each)) {
        td_group_member member = td_group_member_at(each);
        group_facts *group = &groups[member.group];
        if (member.is_pairwise) continue;
        if (group->ranks++ == 0) group->first_rank = member.rank;
        const rank_facts *first = &ranks[group->first_rank], *rank = &ranks[member.rank];
        if (rank != first && (!is_same_traffic(&first->traffic, &rank->traffic) ||
                              are_in_one_pipeline(job, groups, first, rank)))
            group->spans_stages = true;
    }
}

/* Returns whether any two ranks were joined. */
static bool join_by_groups(const td_job_model *job, rank_facts *ranks, const group_facts *groups) {
    bool has_joined = false;
    for (const void *each = td_map_first(&job->members); each; each = td_map_next(each)) {
        td_group_member member = td_group_member_at(each);
        const group_facts *group = &groups[member.group];
        if (member.is_pairwise || member.group == TD_UNNAMED_GROUP || group->spans_stages) continue;
        join(ranks, group->first_rank, member.rank);
        has_joined = has_joined || group->ranks > 1;
    }
    return has_joined;
}

static int join_by_traffic(const td_job_model *job, rank_facts *ranks) {
    td_map leaders = {0};
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < job->rank_count; i++) {
        size_t known = leaders.count;
        int *leader = td_map_put(&leaders, TD_KEY(ranks[i].traffic), sizeof *leader);
        if (leader && leaders.count > known) *leader = i;
        if (leader) ranks[i].leader = *leader;
        rc = leader ? SQLITE_OK : SQLITE_NOMEM;
    }
    td_map_free(&leaders);
    return rc;
}

/* The stages in the middle all send and receive alike. Frameworks give each stage a block of
 * successive ranks, so the first stage tells where to cut them, if the last is as large. */
static void cut_into_blocks(const td_job_model *job, rank_facts *ranks) {
    int count = job->rank_count, first = 0, last = 0;
    while (first < count && ranks[first].leader == 0)
        first++;
    while (last < count && ranks[count - 1 - last].leader == ranks[count - 1].leader)
        last++;
    if (first == 0 || first != last || count % first != 0) return;
    for (int i = 0; i < count; i++)
        if (ranks[i].leader != ranks[i - i % first].leader) return;
    for (int i = 0; i < count; i++)
        ranks[i].leader = i - i % first;
}

static bool has_pipeline(const td_job_model *job, const rank_facts *ranks) {
    for (int i = 0; i < job->rank_count; i++)
        if (ranks[i].traffic.first != TD_COLLECTIVE) return true;
    return false;
}

static int find_leaders(const td_job_model *job, rank_facts *ranks, group_facts *groups) {
    find_usual_traffic(job, ranks);
    if (!has_pipeline(job, ranks)) return SQLITE_OK;
    for (int i = 0; i < job->rank_count; i++)
        ranks[i].leader = i;
    describe_groups(job, ranks, groups);
    if (join_by_groups(job, ranks, groups)) return SQLITE_OK;
    int rc = join_by_traffic(job, ranks);
    if (rc == SQLITE_OK) cut_into_blocks(job, ranks);
    return rc;
}

int td_infer_stages(td_job_model *job) {
    rank_facts *ranks = calloc((size_t)job->rank_count, sizeof *ranks);
    group_facts *groups = calloc(job->groups.count + 1, sizeof *groups);
    job->stages = calloc((size_t)job->rank_count, sizeof *job->stages);
    int rc = ranks && groups && job->stages ? find_leaders(job, ranks, groups) : SQLITE_NOMEM;
    for (int i = 0; rc == SQLITE_OK && i < job->rank_count; i++) {
        int leader = leader_of(ranks, i);
        job->ranks[i].stage = leader == i ? job->stage_count++ : job->ranks[leader].stage;
        job->stages[job->ranks[i].stage].ranks++;
    }
    free(ranks);
    free(groups);
    return rc;
}
