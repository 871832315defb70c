/* `export trend-db`: a trenddb file in the form that msprobe writes, for the Trend Analyzer. */
#ifndef TD_MSPROBE_EXPORT_H
#define TD_MSPROBE_EXPORT_H
#include "loaders/base/db.h"

/* `options` is JSON or TD_NO_TEXT. Appends a JSON summary to `result`. */
int td_export_trend_db(td_db *db, const char *path, td_text options, td_buffer *result);

#endif
