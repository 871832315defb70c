/* `msprof analyze` */
#ifndef TD_MSPROF_ANALYZE_H
#define TD_MSPROF_ANALYZE_H
#include "ext/compat/msprof/collection.h"

/* Checks the options, before the first collection. */
int td_msprof_check_analyze(td_msprof *run);
int td_msprof_analyze(td_collection *collection);

#endif
