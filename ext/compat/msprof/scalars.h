/* The SQL functions that the queries of ext/compat/msprof/queries/ call. Only a collection's own
 * connection has them. */
#ifndef TD_MSPROF_SCALARS_H
#define TD_MSPROF_SCALARS_H
#include "loaders/base/db.h"

int td_msprof_add_functions(td_db *db);

#endif
