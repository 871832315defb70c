/* Reads the raw collections that msprof leaves on the recording machine. stages.h has the plan. */
#ifndef TD_RAW_COLLECTION_H
#define TD_RAW_COLLECTION_H
#include "loaders/profile/profile.h"

bool td_raw_is_among(const td_job *job);
/* Reads all the slices among the job's files; the path is that of its folder. */
td_profile_reader td_raw_read_collections;

#endif
