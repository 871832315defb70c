/* trend_export and its kinds. */
#ifndef TD_EXPORT_H
#define TD_EXPORT_H
#include "loaders/base/db.h"

/* `options` is JSON or TD_NO_TEXT. Appends a JSON summary to `result`. */
int td_export(td_db *db, const char *kind, const char *path, td_text options, td_buffer *result);

#endif
