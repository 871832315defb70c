/* A rank's lateness in a step is its own time over that of its peers, less 1. */
#include "ext/profile/stragglers/suspects.h"

#include "ext/profile/stragglers/median.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_SAMPLE = 4, /* of steps or ranks; among fewer, the spread is the lateness itself */
    LEAST_FLEET = 8,  /* ranks, to tell how far healthy ones differ */
    /* Computing far longer now and then is a matter of the data if so many ranks do it. */
    LEAST_UNEVEN_RANKS = 3,
};

static const double mad_to_deviation = 1.4826;
static const double least_noise = 0.002;
/* Healthy devices differ by a percent or two. */
static const double least_worker_lateness = 0.02;
static const double least_worker_certainty = 5;
static const double least_worker_deviations = 4; /* from the other ranks' usual lateness */
/* Of its steps, in which it has at least a quarter of its typical lateness. */
static const double least_worker_step_share = 0.75;
static const double least_pause_lateness = 0.1;
static const double least_pause_certainty = 6;
/* The scheduler often stalls a process on a CPU for part of a step. */
static const double least_cpu_pause_in_steps = 0.75;
static const double least_stage_ratio = 1.1;
static const double least_uneven_spread = 0.05;

/* A rank_step, to be sorted into lists. */
typedef struct entry {
    int64_t major, minor;
    td_rank_step *of;
} entry;

typedef struct judge {
    td_job_model *job;
    entry *entries;
    double *typical; /* the median lateness of each rank */
    td_median median, second;
    double noise;     /* the deviation of a lateness, or NaN */
    double fleet_top; /* the most typical lateness that the differences between ranks explain */
    double step_span;
} judge;

static int by_key(const void *first, const void *second) {
    const entry *a = first, *b = second;
    return a->major != b->major ? TD_COMPARE(a->major, b->major) : TD_COMPARE(a->minor, b->minor);
}

typedef enum listing { BY_STAGE_AND_STEP, BY_STAGE, BY_RANK } listing;
typedef void list_visitor(judge *self, const entry *list, size_t count);

static void for_each_list(judge *self, listing how, list_visitor *visit) {
    const td_job_model *job = self->job;
    size_t count = job->rank_step_count;
    for (size_t i = 0; i < count; i++) {
        td_rank_step *each = &job->rank_steps[i];
        self->entries[i] = (entry){how == BY_RANK ? each->rank : job->ranks[each->rank].stage,
                                   how == BY_STAGE_AND_STEP ? each->step : 0, each};
    }
    qsort(self->entries, count, sizeof *self->entries, by_key);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_key(&self->entries[first], &self->entries[end]) == 0)
            end++;
        visit(self, &self->entries[first], end - first);
    }
}

static double excess_of(const td_rank_step *each) {
    return td_own_total(each->own) - td_own_total(each->usual);
}

static double lateness_of(const td_rank_step *each) {
    return excess_of(each) / fmax(td_own_total(each->usual), 1);
}

static void measure_stage(judge *self, const entry *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        td_median_add(&self->median, list[i].of->own.compute);
    self->job->stages[list->major].compute = td_median_take(&self->median);
}

/* A rank without peers is held against its own other steps, and the idle time of the whole job. */
static void assume_no_peers(judge *self) {
    td_job_model *job = self->job;
    for (size_t first = 0, end; first < job->rank_step_count; first = end) {
        end = td_job_step_end(job, first);
        for (size_t i = first; i < end; i++)
            td_median_add(&self->median, job->rank_steps[i].own.idle);
        double idle = td_median_take(&self->median);
        for (td_rank_step *each = &job->rank_steps[first]; each < &job->rank_steps[end]; each++)
            each->usual = (td_own_time){job->stages[job->ranks[each->rank].stage].compute, idle};
    }
}

static void compare_with_peers(judge *self, const entry *list, size_t count) {
    if (count < 2) return;
    for (size_t i = 0; i < count; i++) {
        td_median_add(&self->median, list[i].of->own.compute);
        td_median_add(&self->second, list[i].of->own.idle);
    }
    for (size_t i = 0; i < count; i++) {
        td_rank_step *each = list[i].of;
        each->usual = (td_own_time){td_median_of_others(&self->median, each->own.compute),
                                    td_median_of_others(&self->second, each->own.idle)};
    }
    td_median_clear(&self->median);
    td_median_clear(&self->second);
}

/* It also collects in `second` how far each step is from what is typical of the rank. */
static void measure_rank(judge *self, const entry *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        td_median_add(&self->median, lateness_of(list[i].of));
    double typical = td_median_take(&self->median);
    self->typical[list->major] = typical;
    bool has_skipped_median = false;
    for (size_t i = 0; count >= LEAST_SAMPLE && i < count; i++) {
        double distance = fabs(lateness_of(list[i].of) - typical);
        if (distance > 0 || has_skipped_median) td_median_add(&self->second, distance);
        has_skipped_median = has_skipped_median || distance == 0;
    }
}

/* The noise is how a rank varies from step to step, or in a short recording how ranks differ. */
static void measure_noise(judge *self) {
    const td_job_model *job = self->job;
    for_each_list(self, BY_RANK, measure_rank);
    bool has_many_ranks = job->rank_count >= LEAST_SAMPLE;
    bool has_many_steps = self->second.values.count > 0;
    for (size_t i = 0; !has_many_steps && i < job->rank_step_count; i++)
        td_median_add(&self->second, fabs(lateness_of(&job->rank_steps[i])));
    double noise = fmax(mad_to_deviation * td_median_take(&self->second), least_noise);
    self->noise = has_many_steps || has_many_ranks ? noise : NAN;

    for (int i = 0; i < job->rank_count; i++)
        td_median_add(&self->median, self->typical[i]);
    double middle = td_median_take(&self->median);
    for (int i = 0; i < job->rank_count; i++)
        td_median_add(&self->median, fabs(self->typical[i] - middle));
    double deviation = mad_to_deviation * td_median_take(&self->median);
    self->fleet_top =
        job->rank_count >= LEAST_FLEET ? middle + least_worker_deviations * deviation : 0;

    for (size_t i = 0; i < job->rank_step_count; i++)
        td_median_add(&self->median, job->rank_steps[i].span);
    self->step_span = td_median_take(&self->median);
}

static bool is_pause(const judge *self, const td_rank_step *each) {
    double lateness = lateness_of(each);
    if (!self->job->has_device && excess_of(each) < least_cpu_pause_in_steps * self->step_span)
        return false;
    return lateness >= least_pause_lateness &&
           (isnan(self->noise) || lateness >= least_pause_certainty * self->noise);
}

static void judge_rank(judge *self, const entry *list, size_t count) {
    td_job_rank *rank = &self->job->ranks[list->major];
    double typical = self->typical[list->major];
    rank->certainty = typical * sqrt((double)count) / self->noise;
    size_t late_steps = 0;
    for (size_t i = 0; i < count; i++)
        late_steps += lateness_of(list[i].of) >= typical / 4;
    if (typical >= fmax(least_worker_lateness, self->fleet_top) &&
        (double)late_steps >= least_worker_step_share * (double)count &&
        (isnan(self->noise) || rank->certainty >= least_worker_certainty)) {
        rank->pattern = TD_SLOW_WORKER;
        for (size_t i = 0; i < count; i++)
            list[i].of->is_late = excess_of(list[i].of) > 0;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        td_rank_step *each = list[i].of;
        each->is_late = is_pause(self, each);
        if (!each->is_late) continue;
        rank->pattern = TD_PAUSE;
        rank->certainty = fmax(rank->certainty, lateness_of(each) / self->noise);
    }
}

static bool is_compute_pause(const td_job_model *job, const td_rank_step *each) {
    return each->is_late && job->ranks[each->rank].pattern == TD_PAUSE &&
           each->own.compute - each->usual.compute >= excess_of(each) / 2;
}

/* Leaves in `second` one value for each rank that has such a pause. */
static void count_compute_pauses(judge *self, const entry *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_compute_pause(self->job, list[i].of)) {
            td_median_add(&self->second, 0);
            return;
        }
}

static void judge_evenness(judge *self) {
    td_job_model *job = self->job;
    for (size_t i = 0; i < job->rank_step_count; i++) {
        const td_rank_step *each = &job->rank_steps[i];
        if (job->ranks[each->rank].pattern == TD_SLOW_WORKER) continue;
        double distance = fabs(each->own.compute - each->usual.compute);
        td_median_add(&self->median, distance / fmax(td_own_total(each->usual), 1));
    }
    job->compute_spread = mad_to_deviation * td_median_take(&self->median);
    for_each_list(self, BY_RANK, count_compute_pauses);
    job->is_uneven = job->compute_spread >= least_uneven_spread ||
                     self->second.values.count >= LEAST_UNEVEN_RANKS;
    td_median_clear(&self->second);
    for (size_t i = 0; job->is_uneven && i < job->rank_step_count; i++)
        if (is_compute_pause(job, &job->rank_steps[i])) job->rank_steps[i].is_late = false;
}

static void judge_stages(judge *self) {
    td_job_model *job = self->job;
    for (int i = 0; i < job->stage_count; i++)
        td_median_add(&self->median, job->stages[i].compute);
    job->usual_stage_compute = td_median_take(&self->median);
    for (int i = 0; job->usual_stage_compute > 0 && i < job->stage_count; i++)
        job->stages[i].is_heavy =
            job->stages[i].compute >= least_stage_ratio * job->usual_stage_compute;
}

int td_find_suspects(td_job_model *job) {
    judge self = {.job = job,
                  .entries = calloc(job->rank_step_count, sizeof *self.entries),
                  .typical = calloc((size_t)job->rank_count, sizeof *self.typical)};
    bool has_memory = self.entries && self.typical;
    if (has_memory) {
        for_each_list(&self, BY_STAGE, measure_stage);
        assume_no_peers(&self);
        for_each_list(&self, BY_STAGE_AND_STEP, compare_with_peers);
        measure_noise(&self);
        for_each_list(&self, BY_RANK, judge_rank);
        judge_evenness(&self);
        judge_stages(&self);
    }
    free(self.entries);
    free(self.typical);
    return has_memory && !self.median.failed && !self.second.failed ? SQLITE_OK : SQLITE_NOMEM;
}
