/* Chooses between the onsets of a dump and a monitor, and between those of several ranks. */
#include "ext/diagnose/onset.h"

int td_onset_compare(const td_onset *a, const td_onset *b) {
    if (a->step != b->step) return TD_COMPARE(a->step, b->step);
    bool is_received = a->cause == TD_RECEIVED;
    if (is_received != (b->cause == TD_RECEIVED)) return is_received ? 1 : -1;
    if (a->site.stage != b->site.stage) return TD_COMPARE(a->site.stage, b->site.stage);
    bool was_given = a->cause >= TD_IN_PARAMETER;
    if (was_given != (b->cause >= TD_IN_PARAMETER)) return was_given ? 1 : -1;
    int order = td_site_compare(&a->site, &b->site);
    return order ? order : TD_COMPARE(a->rank, b->rank);
}
