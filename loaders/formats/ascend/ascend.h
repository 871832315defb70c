/* One rank's output of Ascend's profilers: a folder, or a single file of one. */
#ifndef TD_ASCEND_H
#define TD_ASCEND_H
#include "loaders/base/folder.h"

/* Whether a folder holds the profile of one rank, or one collection of msprof. */
bool td_ascend_owns_folder(td_text name, const td_folder *listing);

#endif
