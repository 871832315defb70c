/* Reads the raw collections that msprof leaves on the recording machine. It runs these stages:
 *
 *   calls.c  API calls --> owners.c  what each call launched --+
 *                                                              +--> join.c --> task_events.c
 *   steps.c  flips ------> runs.c    what the device ran ------+      ^    \-> collectives.c
 *      \---> marks.c                                             counters.c <-- power.c
 *
 * The files that they share are slices.c, setup.c, decoder.c, stream.c, queue.c, names.c and
 * task.c.
 */
#ifndef TD_RAW_COLLECTION_H
#define TD_RAW_COLLECTION_H
#include "loaders/profile/profile.h"

bool td_raw_is_among(const td_job *job);
/* Reads all the slices among the job's files; the path is that of its folder. */
td_profile_reader td_raw_read_collections;

#endif
