/* The nth collective of a type in a group is the same on all ranks that made as many.
 *
 * Profiles seldom name the peer of a send or a receive. But the peer is in a neighbouring stage of
 * the same pipeline, and the two calls end together. That holds for any schedule. */
#include "ext/profile/stragglers/match.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A stage's first receive answers one of the first few calls of the stage before it, and the
     * same holds at the end of the step. */
    ANCHORS = 3,
    NEARBY_CALLS = 4, /* on each side of an end, that may be its partner */
};

/* Two ends are together within this share of the mean time from one call to the next. */
static const double tolerance_share = 0.02;

/* A call, to be sorted into series. */
typedef struct entry {
    int group;
    int op_type; /* TD_NONE for sends and receives */
    int rank, call;
    int64_t time; /* the start of a collective, the end of any other */
} entry;

/* The calls of one rank that have the same group and op_type. */
typedef struct series {
    const entry *entries;
    int count, stage;
    int set;       /* only series of the same set are matched */
    double offset; /* what its clock shows when that of the series before it shows 0 */
} series;

typedef struct matcher {
    const td_job_model *job;
    td_step_graph *step;
    series *series;
    size_t count, capacity;
} matcher;

/* The rounds of matching, the surest first. */
typedef enum rule {
    END_TOGETHER,
    JOIN_A_BATCH, /* a batch of unknown directions may have a partner on either side */
    OVERLAP,      /* the calls of a batch all end with its slowest */
    RULES
} rule;

typedef struct neighbours {
    const series *from, *to;
    double offset, tolerance;
} neighbours;

static int by_series(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (a->group != b->group) return TD_COMPARE(a->group, b->group);
    if (a->op_type != b->op_type) return TD_COMPARE(a->op_type, b->op_type);
    if (a->rank != b->rank) return TD_COMPARE(a->rank, b->rank);
    return a->time != b->time ? TD_COMPARE(a->time, b->time) : TD_COMPARE(a->call, b->call);
}

static int by_set(const void *first, const void *second) {
    const series *a = first, *b = second;
    if (a->set != b->set) return TD_COMPARE(a->set, b->set);
    if (a->stage != b->stage) return TD_COMPARE(a->stage, b->stage);
    return TD_COMPARE(a->entries->rank, b->entries->rank);
}

static int by_set_and_count(const void *first, const void *second) {
    const series *a = first, *b = second;
    if (a->set == b->set && a->count != b->count) return TD_COMPARE(a->count, b->count);
    return by_set(a, b);
}

/* Where the profile names no groups, a collective is taken to stay within its stage. */
static void match_in_turn(matcher *self) {
    for (series *each = self->series; each < self->series + self->count; each++)
        each->set = each->entries->group == TD_UNNAMED_GROUP ? each->stage : 0;
    qsort(self->series, self->count, sizeof *self->series, by_set_and_count);
    const series *first = self->series;
    for (const series *each = first; each < self->series + self->count; each++) {
        if (each->set != first->set || each->count != first->count) first = each;
        for (int i = 0; i < each->count; i++)
            td_step_graph_join(self->step, each->entries[i].call,
                               each == first ? TD_NONE : first->entries[i].call);
    }
}

static td_step_call *call_at(const matcher *self, const series *of, int index) {
    return &self->step->calls[of->entries[index].call];
}

static bool can_pair(const td_step_call *a, const td_step_call *b, rule how) {
    bool is_a_free = a->operation == TD_NONE, is_b_free = b->operation == TD_NONE;
    if (how == JOIN_A_BATCH)
        return is_a_free != is_b_free && (is_a_free ? b : a)->is.direction == TD_EXCHANGES;
    return is_a_free && is_b_free &&
           (a->is.direction != b->is.direction || a->is.direction == TD_EXCHANGES);
}

/* The call of `pair->to` that ends nearest to `call`, among those that the rule allows. `cursor`
 * follows the calls of `pair->from` as they are given. */
static int find_partner(const matcher *self, const neighbours *pair, const td_step_call *call,
                        rule how, int *cursor) {
    const series *to = pair->to;
    while (*cursor < to->count &&
           td_time_between(call->is.end, to->entries[*cursor].time) < pair->offset)
        ++*cursor;
    int partner = TD_NONE;
    double nearest = how == OVERLAP ? INFINITY : pair->tolerance;
    int first = *cursor > NEARBY_CALLS ? *cursor - NEARBY_CALLS : 0;
    for (int i = first; i < to->count && i < *cursor + NEARBY_CALLS; i++) {
        const td_step_call *other = call_at(self, to, i);
        double distance = fabs(td_time_between(call->is.end, other->is.end) - pair->offset);
        double apart = fmax(td_time_between(call->is.end, other->is.start) - pair->offset,
                            pair->offset - td_time_between(call->is.start, other->is.end));
        if (distance >= nearest || apart > pair->tolerance || !can_pair(call, other, how)) continue;
        nearest = distance;
        partner = to->entries[i].call;
    }
    return partner;
}

static int count_partners(const matcher *self, const neighbours *pair) {
    int found = 0;
    for (int i = 0, cursor = 0; i < pair->from->count; i++)
        found += find_partner(self, pair, call_at(self, pair->from, i), END_TOGETHER, &cursor) !=
                 TD_NONE;
    return found;
}

static void pair_up(matcher *self, const neighbours *pair, rule how) {
    td_step_graph *step = self->step;
    for (int i = 0, cursor = 0; i < pair->from->count; i++) {
        int call = pair->from->entries[i].call;
        bool is_free = step->calls[call].operation == TD_NONE;
        int partner = find_partner(self, pair, &step->calls[call], how, &cursor);
        if (partner == TD_NONE) continue;
        bool is_partner_free = step->calls[partner].operation == TD_NONE;
        bool partner_leads =
            is_free && (!is_partner_free || step->calls[call].is.direction == TD_RECEIVES);
        int leader = partner_leads ? partner : call;
        if (is_free && is_partner_free) td_step_graph_join(step, leader, TD_NONE);
        td_step_graph_join(step, partner_leads ? call : partner, leader);
    }
}

static double spacing_of(const matcher *self, const series *of) {
    int64_t last = of->entries[of->count - 1].time;
    return td_time_between(call_at(self, of, 0)->is.start, last) / of->count;
}

static neighbours neighbours_of(const matcher *self, const series *from, const series *to,
                                double offset) {
    double spacing = fmin(spacing_of(self, from), spacing_of(self, to));
    return (neighbours){from, to, offset, tolerance_share * spacing};
}

/* The offset between two clocks under which most calls end together. No offset wins a tie. */
static double find_offset(const matcher *self, const series *from, const series *to) {
    neighbours best = neighbours_of(self, from, to, 0);
    int most = count_partners(self, &best);
    for (int i = 0; i < 2 * ANCHORS && i / 2 < from->count; i++) {
        bool at_end = i % 2;
        const entry *a = &from->entries[at_end ? from->count - 1 - i / 2 : i / 2];
        const entry *b = &to->entries[at_end ? to->count - 1 : 0];
        neighbours tried = neighbours_of(self, from, to, td_time_between(a->time, b->time));
        int found = count_partners(self, &tried);
        if (found > most) best = tried;
        if (found > most) most = found;
    }
    return best.offset;
}

/* They are not if the rank between them was not loaded. */
static bool are_neighbours(const matcher *self, const series *a, const series *b) {
    int distance = abs(a->stage - b->stage);
    return distance == 1 || distance == self->job->stage_count - 1;
}

/* Each stage is matched with the next before that one's other calls are looked at, because in a
 * steady pipeline the calls to either side look alike. An interleaved schedule also leads from the
 * last stage back to the first. */
static void match_pipeline(matcher *self, series *stages, size_t count) {
    size_t pairs = count > 2 ? count : count - 1;
    for (rule how = END_TOGETHER; how < RULES; how++)
        for (size_t i = 0; i < pairs; i++) {
            series *next = &stages[(i + 1) % count];
            if (!are_neighbours(self, &stages[i], next)) continue;
            if (how == END_TOGETHER && next != stages) {
                next->offset = find_offset(self, &stages[i], next);
                stages->offset -= next->offset;
            }
            neighbours pair = neighbours_of(self, &stages[i], next, next->offset);
            pair_up(self, &pair, how);
        }
}

/* If a group holds several pipelines, the nth rank of each stage is in the nth of them. */
static void match_pipelines(matcher *self) {
    series *all = self->series;
    qsort(all, self->count, sizeof *all, by_set);
    for (size_t i = 1; i < self->count; i++)
        all[i].set = all[i].stage == all[i - 1].stage ? all[i - 1].set + 1 : 0;
    qsort(all, self->count, sizeof *all, by_set);
    for (size_t first = 0, end = 0; first < self->count; first = end) {
        while (end < self->count && all[end].set == all[first].set)
            end++;
        match_pipeline(self, &all[first], end - first);
    }
}

/* Sends and receives within one stage, as of an all-to-all or a ring, are a collective. */
static void match_series(matcher *self) {
    bool spans_stages = false;
    for (size_t i = 1; i < self->count; i++)
        spans_stages = spans_stages || self->series[i].stage != self->series->stage;
    if (spans_stages && self->series->entries->op_type == TD_NONE)
        match_pipelines(self);
    else
        match_in_turn(self);
    self->count = 0;
}

static int match_entries(matcher *self, const entry *entries, const entry *end) {
    for (const entry *each = entries; each < end; each++) {
        if (self->count == 0 || each->rank != each[-1].rank) {
            if (!TD_RESERVE(self->series, self->capacity, self->count + 1)) return SQLITE_NOMEM;
            self->series[self->count++] =
                (series){each, .stage = self->job->ranks[each->rank].stage};
        }
        self->series[self->count - 1].count++;
        if (each + 1 == end || each[1].group != each->group || each[1].op_type != each->op_type)
            match_series(self);
    }
    return SQLITE_OK;
}

int td_match_calls(const td_job_model *job, td_step_graph *step) {
    entry *entries = calloc((size_t)step->call_count, sizeof *entries);
    if (!entries) return SQLITE_NOMEM;
    for (int i = 0; i < step->call_count; i++) {
        const td_comm_call *call = &step->calls[i].is;
        entries[i] = call->direction == TD_COLLECTIVE
                         ? (entry){call->group, call->op_type, call->rank, i, call->start}
                         : (entry){call->group, TD_NONE, call->rank, i, call->end};
    }
    qsort(entries, (size_t)step->call_count, sizeof *entries, by_series);
    matcher self = {.job = job, .step = step};
    int rc = match_entries(&self, entries, entries + step->call_count);
    for (int i = 0; i < step->call_count; i++)
        if (step->calls[i].operation == TD_NONE) td_step_graph_join(step, i, TD_NONE);
    free(self.series);
    free(entries);
    return rc;
}
