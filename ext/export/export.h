/* trend_export and its kinds. */
#ifndef TD_EXPORT_H
#define TD_EXPORT_H
#include "loaders/base/db.h"

/* `options` is JSON or TD_NO_TEXT. Appends a JSON summary to `result`. */
int td_export(td_db *db, const char *kind, const char *path, td_text options, td_buffer *result);

/* Each lists what it wrote in `files`, with td_list_file. */
typedef int td_exporter(td_db *db, const char *path, td_text options, td_buffer *files);
td_exporter td_export_report, td_export_summary, td_export_timeline, td_export_trend_db;

int td_require_profile(td_db *db);

#endif
