/* Finds the transfers that were slow even after all their ranks had come. */
#ifndef TD_STRAGGLERS_LINKS_H
#define TD_STRAGGLERS_LINKS_H
#include "ext/profile/stragglers/cost.h"
#include "ext/profile/stragglers/step.h"

/* One of three things: the way between two ranks, the lower first; a whole group, with both ranks
 * TD_NONE; or all transfers of one rank as its profile times them, with that rank twice. */
typedef struct td_link_ends {
    int group, ranks[2];
} td_link_ends;

/* A value of a map by its ends. The times are sums over the transfers that could be compared. */
typedef struct td_link {
    td_link_ends ends;
    int transfers, slow_transfers;
    double time, usual_time;
    double slow_usual_time; /* what the slow transfers usually take */
    double sent_excess[2];  /* by the end that sent */
    double step_excess;     /* in the step at hand */
    td_cost cost;
} td_link;

/* Adds a step's transfers to `links`, and sets the excess of its operations. */
int td_measure_links(const td_job_model *job, td_step_graph *step, td_map *links);
/* Whether it was slow throughout, and not by chance. */
bool td_link_is_slow(const td_link *link);

#endif
