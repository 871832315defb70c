/* The searches of a logged curve. Each adds to its events; docs/curves.md gives the rules. */
#ifndef TD_CURVE_DETECTORS_H
#define TD_CURVE_DETECTORS_H
#include "ext/diagnose/curves/curve.h"

/* Also cuts off the rows from a NaN that lasts, because they say nothing more. */
int td_find_logged_nans(td_logged_curve *curve);
int td_find_scale_collapse(const td_logged_curve *curve);
int td_find_loss_events(const td_logged_curve *curve);
int td_find_stalls(const td_logged_curve *curve);
int td_find_slowdowns(const td_logged_curve *curve);

#endif
