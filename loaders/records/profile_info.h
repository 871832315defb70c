/* What the writer must know of a profile as a whole. Each of its batches carries a copy. */
#ifndef TD_PROFILE_INFO_H
#define TD_PROFILE_INFO_H
#include "loaders/base/ranges.h"

typedef struct td_profile_extent {
    td_range time;  /* from the first start to the last end; empty if that is not known */
    td_range steps; /* with the step offset; both TD_NO_STEP if it knows of none */
} td_profile_extent;

typedef struct td_profile_info {
    td_profile_extent extent;
    bool has_steps;
    bool is_only_marks; /* its events claim their steps as TD_KIND_MARKS, and enter no total */
    char process[160];  /* the same for the cycles of one process; "" if it is not known */

    /* These are sure only in the last batch. */
    bool has_device;       /* it shows one at work */
    bool has_kernels;      /* they were recorded, so that the time of computing is known */
    bool has_rough_starts; /* some kernels' starts are too coarse to tell what overlaps */
} td_profile_info;

#endif
