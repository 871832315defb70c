/* Chrome trace JSON, as Ascend's profilers, Kineto and trenddb itself write it. */
#ifndef TD_TRACE_H
#define TD_TRACE_H
#include "loaders/profile/profile.h"

td_profile_reader td_trace_read;

#endif
