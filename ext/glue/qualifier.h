/* SQLite accepts a schema before a table-valued function, as in bad.trend_spikes(), and ignores it.
 * No callback learns of it, so it is looked for in the text of the statements that are running. */
#ifndef TD_QUALIFIER_H
#define TD_QUALIFIER_H
#include "loaders/base/error.h"

/* Fails if one of them has any schema but main before `function`. */
int td_refuse_qualifier(sqlite3 *db, const char *function, td_error *err);

#endif
