/* Pairs the begins and ends of spans, which a trace may give in any order. */
#ifndef TD_SPAN_EDGES_H
#define TD_SPAN_EDGES_H
#include "loaders/base/sorter.h"
#include "loaders/profile/profile.h"

typedef struct td_span_edge {
    int64_t stack; /* equal for spans that may nest in each other */
    int64_t time, offset;
    int64_t index; /* of the event that it begins; TD_NO_INT for an end */
} td_span_edge;

td_sorter td_span_edges_make(size_t budget, td_error *err);
/* Ends the spans in `profile`, and warns of each begin or end that has no partner. */
int td_span_edges_pair(td_sorter *edges, td_profile *profile);

#endif
