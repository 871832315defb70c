#include "ext/export/export.h"

#include "ext/export/exporter.h"
#include "loaders/store/reading.h"

static const struct {
    const char *name;
    td_exporter *write;
} kinds[] = {
    {"flame", td_export_flame},       {"report", td_export_report},
    {"summary", td_export_summary},   {"timeline", td_export_timeline},
    {"trend-db", td_export_trend_db},
};

static int write_files(td_db *db, td_exporter *write, const char *path, td_text options,
                       td_buffer *result) {
    sqlite3_stmt *snapshot = NULL;
    int rc = td_reading_begin(db, NULL);
    /* While this query is open, all the others see the same state of the file. */
    if (rc == SQLITE_OK)
        rc = td_db_query(db, "SELECT 1 FROM main.sqlite_schema", TD_EMPTY_TUPLE, &snapshot);
    if (rc != SQLITE_ROW) return rc;
    td_buffer_add_string(result, "{\"files\":[");
    rc = write(db, path, options, result);
    td_buffer_add_string(result, "]}");
    td_db_stop(snapshot);
    return rc;
}

int td_export(td_db *db, const char *kind, const char *path, td_text options, td_buffer *result) {
    for (size_t i = 0; i < TD_COUNT(kinds); i++)
        if (strcmp(kind, kinds[i].name) == 0)
            return write_files(db, kinds[i].write, path, options, result);
    return td_fail(
        db->err, TD_MISUSE,
        "unknown kind \"%.200s\"; the kinds are flame, report, summary, timeline, trend-db", kind);
}
