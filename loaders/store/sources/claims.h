/* Keeps two runs apart. Before a file's first record of some rank, step and metric is stored, the
 * file claims them, and is checked against the files that hold them in `coverage`. */
#ifndef TD_CLAIMS_H
#define TD_CLAIMS_H
#include "loaders/records/profile_info.h"
#include "loaders/store/insert/pending.h"
#include "loaders/store/sources/sources.h"
#include "loaders/store/sources/sweep.h"

typedef struct td_claim {
    td_coverage_key key;
    td_kind kind;
    bool is_superseded; /* a later start of the job has it, so these records are dropped */
    bool is_shared;     /* trend_data has rows of it from elsewhere */
    int64_t flushes;    /* of the pending rows, when it was made */
    int64_t rows, nan_rows, inf_rows;
    td_statistic_set statistics;
} td_claim;

/* The claims of one file. The caller sets the fields before `origin_id`, and zeroes the rest. */
typedef struct td_claims {
    td_sources *sources;
    td_sweeper *sweeper;
    td_pending *pending;
    const td_job *job;
    int64_t source_id;
    td_report *report;
    bool is_part;            /* see coverage.is_part */
    td_profile_info profile; /* if it is one */

    int64_t origin_id;
    td_map made;
    td_claim *latest;
    int64_t kept_rows; /* in the claims that have been recorded */
    bool has_records;
    bool is_outdated; /* it is a profile, and a later start of the job has one of its steps */
} td_claims;

/* The claim is valid until the next call. Another run is an error, unless it may be replaced. */
int td_claims_make(td_claims *claims, td_coverage_key key, td_kind kind, td_claim **claim);

/* The claim that was made last, if it is for `key`; else NULL. */
static inline td_claim *td_claims_latest(const td_claims *claims, td_coverage_key key) {
    const td_coverage_key *held = claims->latest ? &claims->latest->key : NULL;
    bool is_same =
        held && held->rank == key.rank && held->step == key.step && held->metric == key.metric;
    return is_same ? claims->latest : NULL;
}

/* Writes the claims to `coverage`. */
int td_claims_record(td_claims *claims);
/* Removes all rows of the file again, once its claims are recorded. */
int td_claims_withdraw(td_claims *claims);
void td_claims_free(td_claims *claims);

#endif
