/* Links the records of a profile: a kernel to the operator that launched it and so to its step, a
 * task to its collective, a mark to its times on the device, and a block of memory to its operator
 * and its release. */
#ifndef TD_LINKS_H
#define TD_LINKS_H
#include "loaders/profile/duplicates.h"
#include "loaders/profile/enclosure.h"
#include "loaders/profile/profile.h"
#include "loaders/profile/steps.h"
#include "loaders/profile/streams.h"

/* It must not move once it is built. */
typedef struct td_links {
    td_profile *profile;
    td_notes notes;
    td_spool sources;      /* collectives and mark copies, which other records depend on */
    td_notes source_notes; /* what other records need from `sources`, once those are complete */
    td_duplicates duplicates;
    td_steps steps;
    td_sorter intervals;
    td_sorter blocks;
    td_spool work;      /* Kineto's on the device, in short */
    td_streams streams; /* made of `work` when the first without a launch is met */
    td_spool_reader operators;
    td_buffer shapes, dtypes;
    unsigned char *is_nested; /* a bit for each index: an operator within one of its name */
    int64_t earliest, latest; /* start, not counting 0; and end */
    const td_process *host;   /* of the first operator, or NULL */
    const td_process *caller; /* of the latest launch by an API call */
    bool has_several_callers;
    int64_t first_step, last_step;
    bool has_launches, has_comm_tasks, has_transfers;
    /* Use communication.json, since the tasks of a cut timeline may be incomplete. */
    bool prefers_reports;
} td_links;

/* Goes over the records to learn what td_links_resolve needs. Free it whatever the result. */
int td_links_build(td_links *links, td_profile *profile);
/* Completes `event`, whose texts are then valid until the next call. Ask in the order of the
 * records. `*is_needed` is false for one that only repeats or completes others. */
int td_links_resolve(td_links *links, td_event *event, bool *is_needed);
/* Whether it is an operator within another of the same name, whose time includes its own. */
bool td_links_is_nested(const td_links *links, const td_event *event);
void td_links_free(td_links *links);

#endif
