#include "ext/profile/stragglers/savings.h"

#include "ext/profile/stragglers/links.h"
#include "ext/profile/stragglers/match.h"
#include "ext/profile/stragglers/median.h"
#include "ext/profile/stragglers/micro_batches.h"
#include "ext/profile/stragglers/replay.h"

#include <math.h>
#include <stdlib.h>

/* A stage in the step at hand. */
typedef struct stage_totals {
    int ranks;
    double compute, critical_idle;
} stage_totals;

typedef struct estimator {
    td_job_model *job;
    td_savings *savings;
    td_step_graph step;
    td_replay replay;
    td_median median;
    stage_totals *stages;
    td_own_time *own;      /* these two have an item for each rank of the step */
    double *critical_idle; /* as recorded */
    double time;           /* of the step, without the causes that were removed so far */
} estimator;

static stage_totals *stage_of(const estimator *self, int index) {
    return &self->stages[self->job->ranks[self->step.ranks[index].rank].stage];
}

/* Replays the step with `own`, and gives what that saves. */
static double replay_again(estimator *self, bool has_slow_links) {
    double before = self->time;
    self->time = td_replay_run(&self->replay, self->own, has_slow_links);
    return before - self->time;
}

/* Idle time counts against a rank only as far as the job was seen to wait for it. */
static double blame_of(const estimator *self, int index) {
    const td_rank_step *rank = &self->step.ranks[index];
    if (!rank->is_late) return 0;
    double idle = fmin(rank->own.idle - rank->usual.idle, self->critical_idle[index]);
    return fmax(rank->own.compute - rank->usual.compute + idle, 0);
}

/* A profile may lack some calls, and the wait in them then looks idle. So idle time that is beyond
 * the job's usual, and that held nobody up, is taken for waiting and does not limit the saving. */
static void drop_hidden_waits(estimator *self) {
    const td_step_graph *step = &self->step;
    for (int i = 0; i < step->rank_count; i++) {
        stage_totals *stage = stage_of(self, i);
        if (!step->ranks[i].is_late)
            stage->critical_idle = fmax(stage->critical_idle, self->critical_idle[i]);
        td_median_add(&self->median, step->ranks[i].own.idle);
    }
    double usual = td_median_take(&self->median);
    for (int i = 0; i < step->rank_count; i++)
        self->own[i].idle = fmin(self->own[i].idle, fmax(usual, stage_of(self, i)->critical_idle));
}

static void remove_late_ranks(estimator *self) {
    const td_step_graph *step = &self->step;
    double blame = 0;
    for (int i = 0; i < step->rank_count; i++) {
        const td_rank_step *rank = &step->ranks[i];
        blame += blame_of(self, i);
        if (rank->is_late)
            self->own[i] = (td_own_time){fmin(rank->own.compute, rank->usual.compute),
                                         fmin(rank->own.idle, rank->usual.idle)};
    }
    drop_hidden_waits(self);
    double saved = fmin(replay_again(self, true), blame);
    for (int i = 0; blame > 0 && i < step->rank_count; i++)
        td_cost_add(&self->savings->ranks[step->ranks[i].rank], step->ranks->step,
                    saved * (blame_of(self, i) / blame));
}

static void remove_slow_links(estimator *self) {
    td_map *links = &self->savings->links;
    double excess = 0;
    for (const td_link *link = td_map_first(links); link; link = td_map_next(link))
        excess += link->step_excess;
    if (excess <= 0) return;
    double saved = replay_again(self, false);
    for (td_link *link = td_map_first(links); link; link = td_map_next(link)) {
        td_cost_add(&link->cost, self->step.ranks->step, saved * (link->step_excess / excess));
        link->step_excess = 0;
    }
}

/* Work can be moved but not dropped, so the ideal is the mean, here and among the stages. */
static int even_out_peers(estimator *self) {
    int rc = td_even_out_micro_batches(self->job, &self->step);
    if (rc != SQLITE_OK) return rc;
    for (int i = 0; i < self->step.rank_count; i++) {
        stage_of(self, i)->ranks++;
        stage_of(self, i)->compute += self->own[i].compute;
    }
    for (int i = 0; i < self->step.rank_count; i++)
        self->own[i].compute = stage_of(self, i)->compute / stage_of(self, i)->ranks;
    td_cost_add(&self->savings->uneven, self->step.ranks->step, replay_again(self, false));
    return SQLITE_OK;
}

static double overload_of(const td_job_model *job, int stage) {
    return job->stages[stage].is_heavy ? job->stages[stage].compute - job->usual_stage_compute : 0;
}

static void balance_stages(estimator *self) {
    const td_job_model *job = self->job;
    double mean = 0, overload = 0;
    for (int i = 0; i < job->stage_count; i++) {
        mean += job->stages[i].compute / job->stage_count;
        overload += overload_of(job, i);
    }
    if (overload <= 0) return;
    for (int i = 0; i < self->step.rank_count; i++) {
        double compute = job->stages[job->ranks[self->step.ranks[i].rank].stage].compute;
        if (compute > 0) self->own[i].compute *= mean / compute;
    }
    double saved = replay_again(self, false);
    for (int i = 0; i < job->stage_count; i++)
        td_cost_add(&self->savings->stages[i], self->step.ranks->step,
                    saved * (overload_of(job, i) / overload));
}

static int remove_causes(estimator *self) {
    for (int i = 0; i < self->step.rank_count; i++) {
        self->own[i] = self->step.ranks[i].own;
        td_median_add(&self->median, self->step.ranks[i].span);
    }
    memset(self->stages, 0, (size_t)self->job->stage_count * sizeof *self->stages);
    self->time = td_replay_run(&self->replay, self->own, true);
    self->savings->job_time += fmax(td_median_take(&self->median), self->time);
    td_replay_critical_idle(&self->replay, self->critical_idle);

    remove_late_ranks(self);
    remove_slow_links(self);
    int rc = self->job->is_uneven ? even_out_peers(self) : SQLITE_OK;
    if (rc == SQLITE_OK) balance_stages(self);
    return rc;
}

static int estimate_step(estimator *self, size_t first) {
    int rc = td_step_graph_read(&self->step, self->job, first);
    if (rc == SQLITE_OK) rc = td_match_calls(self->job, &self->step);
    if (rc == SQLITE_OK) rc = td_measure_links(self->job, &self->step, &self->savings->links);
    if (rc != SQLITE_OK) return rc;
    rc = td_replay_begin(&self->replay, &self->step);
    if (rc == SQLITE_OK) rc = remove_causes(self);
    td_replay_free(&self->replay);
    return self->median.failed ? SQLITE_NOMEM : rc;
}

int td_find_savings(td_job_model *job, td_savings *savings) {
    size_t ranks = (size_t)job->rank_count, stages = (size_t)job->stage_count;
    estimator self = {.job = job,
                      .savings = savings,
                      .stages = calloc(stages, sizeof *self.stages),
                      .own = calloc(ranks, sizeof *self.own),
                      .critical_idle = calloc(ranks, sizeof *self.critical_idle)};
    savings->ranks = calloc(ranks, sizeof *savings->ranks);
    savings->stages = calloc(stages, sizeof *savings->stages);
    bool has_memory =
        self.stages && self.own && self.critical_idle && savings->ranks && savings->stages;
    int rc = has_memory ? SQLITE_OK : SQLITE_NOMEM;
    for (size_t i = 0; rc == SQLITE_OK && i < job->rank_step_count; i = td_job_step_end(job, i))
        rc = estimate_step(&self, i);
    td_step_graph_free(&self.step);
    free(self.stages);
    free(self.own);
    free(self.critical_idle);
    return rc;
}

void td_savings_free(td_savings *savings) {
    free(savings->ranks);
    free(savings->stages);
    td_map_free(&savings->links);
}
