/* What a span of a trace is. Ascend tells by the names of its process and thread, and Kineto by
 * its category. */
#ifndef TD_CLASSIFY_H
#define TD_CLASSIFY_H
#include "loaders/profile/event.h"
#include "loaders/profile/lanes.h"

/* Call it when all lanes have their names, and before the others. */
void td_classify_lanes(td_lanes *lanes);
/* Gives a TD_UNCLASSIFIED event its kind, and any event what its lane and name imply. */
void td_classify(td_event *event, const td_lane *lane);

/* The lane of the group that a plane works for, or NULL. */
const td_lane *td_group_lane_of(td_lane *plane);

#endif
