/* Each tensor of an odd rank may be within its noise, so this compares the norm of them all with
 * that of the ranks that have the same tensors. Each step votes, and a stretch of steps with a
 * large surplus of votes is the fault. */
#include "ext/diagnose/whole_model.h"

static const double VOTE_RATIO = 1.7;

/* Of the stretch. Ranks with other data or other sequence lengths differ by less, on the whole. */
static const double LEAST_RATIO = 2.2;

/* Noise that gets one vote in five reaches this once in a million steps. */
enum { LEAST_SURPLUS = 10 };

/* A record too short for that surplus needs every vote, this ratio, and two other ranks. */
enum { FEWEST_STEPS = 3, FEWEST_RANKS = 3 };
static const double SHORT_RATIO = 3;

/* Among fewer, one tensor can move the median as well as the norm. */
enum { FEWEST_TENSORS = 8 };

typedef enum side { LOW, HIGH, SIDES } side;

/* The steps since the surplus was last 0. */
typedef struct stretch {
    int64_t first_step, surplus, most_surplus;
    size_t fewest_ranks;
    td_order excesses, norm_excesses; /* of the steps that reach VOTE_RATIO */
} stretch;

/* Of one rank. The reduced gradients do not vote, but can excuse it. */
typedef struct tally {
    int64_t rank;
    int64_t steps[TD_PARAMETERS_GRAD + 1]; /* by metric */
    stretch stretches[TD_PARAMETERS_GRAD + 1][SIDES];
    bool was_excused[SIDES];
    int64_t excused_step[SIDES];
} tally;

/* Of one quantity, among the ranks with the same layout. */
typedef struct peers {
    double median, sum;
    size_t ranks;
} peers;

static tally *tally_of(td_odd_ranks *self, int64_t rank) {
    tally *own = td_map_put(&self->tallies, TD_KEY(rank), sizeof *own);
    if (own) own->rank = rank;
    return own;
}

static bool comes_first(const td_odd_rank *a, const td_odd_rank *b) {
    if (a->step != b->step) return a->step < b->step;
    return a->metric != b->metric ? a->metric < b->metric : a->ratio < b->ratio;
}

static bool is_fault(stretch *ended, int64_t steps) {
    if (ended->most_surplus >= LEAST_SURPLUS)
        return td_order_median(&ended->excesses) >= LEAST_RATIO;
    return ended->most_surplus == steps && steps >= FEWEST_STEPS &&
           ended->fewest_ranks >= FEWEST_RANKS && td_order_median(&ended->excesses) >= SHORT_RATIO;
}

static int end_stretch(td_odd_ranks *self, tally *own, td_model_metric metric, side which) {
    stretch *ended = &own->stretches[metric][which];
    int rc = SQLITE_OK;
    if (is_fault(ended, own->steps[metric])) {
        double excess = td_order_median(&ended->norm_excesses);
        td_odd_rank odd = {metric, own->rank, ended->first_step,
                           which == HIGH ? excess : 1 / excess};
        size_t known = self->found.count;
        td_odd_rank *kept = td_map_put(&self->found, TD_KEY(own->rank), sizeof *kept);
        if (!kept)
            rc = SQLITE_NOMEM;
        else if (self->found.count > known || comes_first(&odd, kept))
            *kept = odd;
    }
    td_order_free(&ended->excesses);
    td_order_free(&ended->norm_excesses);
    *ended = (stretch){0};
    return rc;
}

/* By what factor a value is on that side of its peers, or NAN. Among few ranks a high one lifts the
 * median, so it is also held against the mean of the others. */
static double excess_of(double value, peers all, side which) {
    double to_median = value / all.median;
    if (which == LOW) return 1 / to_median;
    if (all.sum == value) return NAN;
    return fmax(to_median, value * (double)(all.ranks - 1) / (all.sum - value));
}

static int vote(td_odd_ranks *self, td_model_metric metric, const td_model_norm *now, peers norms,
                peers tensors, side which) {
    tally *own = tally_of(self, now->rank);
    if (!own) return SQLITE_NOMEM;
    double norm_excess = excess_of(now->norm, norms, which);
    /* The stages of a pipeline may look alike, but they still differ after the reduction. */
    if (metric == TD_GRAD_REDUCED) {
        own->was_excused[which] = norm_excess >= VOTE_RATIO;
        own->excused_step[which] = now->step;
        return SQLITE_OK;
    }
    double tensor_excess = excess_of(now->median_tensor, tensors, which);
    bool is_far = norm_excess >= VOTE_RATIO && tensor_excess >= VOTE_RATIO;
    bool is_excused = own->was_excused[which] && own->excused_step[which] == now->step;

    stretch *open = &own->stretches[metric][which];
    if (!is_far || is_excused) {
        if (open->surplus == 0) return SQLITE_OK;
        if (--open->surplus == 0) return end_stretch(self, own, metric, which);
    } else if (open->surplus++ == 0) {
        open->first_step = now->step;
        open->fewest_ranks = norms.ranks;
    }
    if (open->surplus > open->most_surplus) open->most_surplus = open->surplus;
    if (norms.ranks < open->fewest_ranks) open->fewest_ranks = norms.ranks;
    bool fits = !is_far || (td_order_add(&open->excesses, fmin(norm_excess, tensor_excess)) &&
                            td_order_add(&open->norm_excesses, norm_excess));
    return fits ? SQLITE_OK : SQLITE_NOMEM;
}

static int measure(td_order *sample, const td_model_series *alike, bool of_tensors, peers *all) {
    *all = (peers){.ranks = alike->count};
    td_order_clear(sample);
    for (size_t i = 0; i < alike->count; i++) {
        double value = of_tensors ? alike->norms[i].median_tensor : alike->norms[i].norm;
        if (isnan(value)) continue;
        if (!td_order_add(sample, value)) return SQLITE_NOMEM;
        all->sum += value;
    }
    all->median = td_order_median(sample);
    return SQLITE_OK;
}

/* Of two ranks, only the larger can be the odd one. */
static int vote_among(void *context, const td_model_series *alike) {
    td_odd_ranks *self = context;
    peers norms, tensors;
    int rc = measure(&self->sample, alike, false, &norms);
    if (rc == SQLITE_OK) rc = measure(&self->sample, alike, true, &tensors);
    for (size_t i = 0; rc == SQLITE_OK && alike->count > 1 && i < alike->count; i++) {
        rc = vote(self, alike->metric, &alike->norms[i], norms, tensors, HIGH);
        if (rc == SQLITE_OK && alike->count > 2)
            rc = vote(self, alike->metric, &alike->norms[i], norms, tensors, LOW);
    }
    return rc;
}

/* Counts the step for each rank, and keeps the ranks that can vote. */
static int enrol(td_odd_ranks *self, td_model_series *series) {
    size_t kept = 0;
    for (size_t i = 0; i < series->count; i++) {
        td_model_norm now = series->norms[i];
        tally *own = tally_of(self, now.rank);
        if (!own) return SQLITE_NOMEM;
        own->steps[series->metric]++;
        if (now.tensors >= FEWEST_TENSORS && now.norm > 0) series->norms[kept++] = now;
    }
    series->count = kept;
    return SQLITE_OK;
}

int td_vote_on_ranks(td_odd_ranks *self, td_model_series *series) {
    int rc = SQLITE_OK;
    for (int metric = TD_GRAD_REDUCED; rc == SQLITE_OK && metric <= TD_PARAMETERS_GRAD; metric++) {
        rc = enrol(self, &series[metric]);
        if (rc == SQLITE_OK) rc = td_visit_layouts(&series[metric], vote_among, self);
    }
    return rc;
}

int td_end_votes(td_odd_ranks *self, int rc) {
    for (tally *own = td_map_first(&self->tallies); own; own = td_map_next(own)) {
        for (td_model_metric metric = TD_GRAD_UNREDUCED; metric <= TD_PARAMETERS_GRAD; metric++) {
            for (side which = LOW; which < SIDES; which++) {
                int ended = end_stretch(self, own, metric, which);
                if (rc == SQLITE_OK) rc = ended;
            }
        }
    }
    td_map_free(&self->tallies);
    td_order_free(&self->sample);
    return rc;
}
