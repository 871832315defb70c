/* Loads a profile: reads each of its files, and then emits the completed records. */
#ifndef TD_PROFILE_LOAD_H
#define TD_PROFILE_LOAD_H
#include "loaders/profile/profile.h"

/* The reader of one of the job's files, or NULL for one that has no records. */
typedef td_profile_reader *td_reader_choice(const td_job *job, int file);

/* The `load` of every profile format. If one file is refused, the others are still loaded. */
int td_profile_load(td_task *task, td_reader_choice *choose);

#endif
