/* Reads the logged values as curves, one for each rank and run. It follows the key of curve_points
 * and sorts nothing. */
#ifndef TD_LOGGED_H
#define TD_LOGGED_H
#include "ext/diagnose/curves/curve.h"
#include "loaders/base/db.h"

typedef int td_curve_search(td_logged_curve *curve);

/* Calls `search` on each curve, by rank and run. Their names are kept in `events`. */
int td_search_logged_curves(td_db *db, td_curve_search *search, td_curve_events *events);

#endif
