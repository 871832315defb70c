/* Tells the writer which process a profile is of, and which time and steps it covers. */
#ifndef TD_DESCRIBE_H
#define TD_DESCRIBE_H
#include "loaders/profile/links.h"

/* Fills in the `profile` of the task. */
int td_describe_profile(const td_links *links);

#endif
