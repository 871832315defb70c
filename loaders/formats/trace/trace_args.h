/* What the `args` of a trace event say that has a field of its own. */
#ifndef TD_TRACE_ARGS_H
#define TD_TRACE_ARGS_H
#include "loaders/profile/event.h"
#include "loaders/read/json/json_value.h"

/* `args` may be NULL. The texts point into it. */
void td_trace_read_args(const td_json_value *args, td_event *event);
/* The member "trenddb" of an exported event, which has the fields under their own names.
 * False if it is unsound. */
bool td_trace_read_own_fields(const td_json_value *fields, td_event *event);

#endif
