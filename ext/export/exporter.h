/* What the kinds of export have in common. */
#ifndef TD_EXPORTER_H
#define TD_EXPORTER_H
#include "loaders/base/db.h"

/* Each lists what it wrote in `files`, with td_list_file. */
typedef int td_exporter(td_db *db, const char *path, td_text options, td_buffer *files);
td_exporter td_export_flame, td_export_report, td_export_summary, td_export_timeline,
    td_export_trend_db;

/* Fails unless the main database holds a profile. */
static inline int td_require_profile(td_db *db) {
    int64_t found;
    int rc = td_db_select_int(db, "SELECT 1 FROM main.profiles", TD_EMPTY_TUPLE, &found);
    if (rc != SQLITE_OK || found == 1) return rc;
    return td_fail(db->err, SQLITE_ERROR, "the database holds no profile");
}

#endif
