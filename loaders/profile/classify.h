/* Decides what kind of event a span of a trace is: from the names of its process and thread for
 * Ascend, and from its category for Kineto. */
#ifndef TD_CLASSIFY_H
#define TD_CLASSIFY_H
#include "loaders/profile/event.h"
#include "loaders/profile/lanes.h"

/* Call it once all lanes have their names, and before the functions below. */
void td_classify_lanes(td_lanes *lanes);
/* Gives a TD_UNCLASSIFIED event its kind, and any event what its lane and name imply. */
void td_classify(td_event *event, const td_lane *lane);

/* The lane of the communication group that a plane (one channel of HCCL) belongs to, or NULL. */
const td_lane *td_group_lane_of(td_lane *plane);

#endif
