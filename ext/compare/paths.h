/* trend_compare_paths: compares two folders, files or databases, by what they hold. */
#ifndef TD_COMPARE_PATHS_H
#define TD_COMPARE_PATHS_H
#include "ext/glue/command.h"

int td_compare_paths(td_call *call);

#endif
