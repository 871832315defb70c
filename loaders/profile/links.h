/* Links the records of a profile: a kernel to the operator that launched it and so to its step, a
 * task to its collective, and a mark to its times on the device. */
#ifndef TD_LINKS_H
#define TD_LINKS_H
#include "loaders/profile/duplicates.h"
#include "loaders/profile/enclosure.h"
#include "loaders/profile/profile.h"
#include "loaders/profile/steps.h"

/* It must not move once it is built. */
typedef struct td_links {
    td_profile *profile;
    td_notes notes;
    td_spool sources;      /* collectives and mark copies, which other records depend on */
    td_notes source_notes; /* what other records need from `sources`, once those are complete */
    td_duplicates duplicates;
    td_steps steps;
    td_sorter intervals;
    td_spill_map names;        /* of the operators, by their hashes */
    int64_t recent_names[256]; /* some of those hashes */
    int64_t earliest;          /* start, not counting 0 */
    bool has_steps, has_launches, has_comm_tasks, has_transfers;
    /* Use communication.json, since the tasks of a cut timeline may be incomplete. */
    bool prefers_reports;
} td_links;

/* Goes over the records to learn what td_links_resolve needs. Free it whatever the result. */
int td_links_build(td_links *links, td_profile *profile);
/* Completes `event`, whose texts are then valid until the next call. Ask in the order of the
 * records. `*is_needed` is false for one that only repeats or completes others. */
int td_links_resolve(td_links *links, td_event *event, bool *is_needed);
void td_links_free(td_links *links);

#endif
