/* What Ascend's profilers report about communication. The times and links count only where the
 * timeline is cut short or has no tasks to derive them from. In these files a MB is 10^6 bytes. */
#ifndef TD_ASCEND_COMM_H
#define TD_ASCEND_COMM_H
#include "loaders/profile/profile.h"

td_profile_reader td_ascend_read_communication, td_ascend_read_matrix, td_ascend_read_metadata;

#endif
