/* `msprof import` and `msprof query`. */
#ifndef TD_MSPROF_QUERY_H
#define TD_MSPROF_QUERY_H
#include "ext/compat/msprof/collection.h"

int td_msprof_import(td_collection *collection);

/* Checks the options, before the first collection. */
int td_msprof_check_query(td_msprof *run);
int td_msprof_query(td_collection *collection);

#endif
