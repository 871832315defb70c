/* The version of an input file that a database has loaded, and how two such versions compare. */
#ifndef TD_VERSION_H
#define TD_VERSION_H
#include "loaders/base/db.h"
#include "loaders/base/selection.h"

/* Of a source together with its members. */
typedef struct td_version {
    int64_t id; /* TD_NO_INT if there is no such source */
    int64_t bytes, modified_ns;
    int64_t placing, naming, key_filter;
    int64_t read_in_format;
    td_selection taken;
    td_ranges own_ranks; /* the ranks that it is known to be of; none if there are no items */
    bool has_records, is_profile, is_refused, is_filtered;
} td_version;

/* Call td_version_free whatever the result. */
int td_version_read(td_db *db, int64_t source_id, td_version *version);
void td_version_free(td_version *version);

/* Whether the size and the time are the same. */
bool td_version_same_file(const td_version *a, const td_version *b);
/* Whether `outer` was asked for all the ranks and steps that `inner` was. */
bool td_version_covers(const td_version *outer, const td_version *inner);
bool td_version_selects(const td_version *version, int64_t rank, int64_t step);
bool td_version_shares_rank(const td_version *a, const td_version *b);
/* Whether two versions of one path that share no rank are different files, on two nodes' disks. */
bool td_version_is_other_file(const td_version *a, const td_version *b);

/* How many rows of `coverage` of a source lie within the ranks and steps of some version, and how
 * many not. */
typedef struct td_overlap {
    int64_t inside, outside;
} td_overlap;

int td_version_overlap(td_db *db, int64_t source_id, const td_version *version,
                       td_overlap *overlap);

#endif
