/* Pairs the begins and ends of spans, which a trace may give in any order. */
#ifndef TD_HALVES_H
#define TD_HALVES_H
#include "loaders/base/sorter.h"
#include "loaders/profile/profile.h"

typedef struct td_half {
    int64_t stack; /* equal for those that nest in each other */
    int64_t time, offset;
    int64_t index; /* of the event that it begins; TD_NO_INT for an end */
} td_half;

td_sorter td_halves_make(size_t budget, td_error *err);
/* Ends the spans in `profile`, and warns of halves that are left over. */
int td_halves_pair(td_sorter *halves, td_profile *profile);

#endif
