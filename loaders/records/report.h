/* How the reading of one file went. */
#ifndef TD_REPORT_H
#define TD_REPORT_H
#include "loaders/read/lenient/json_repair.h"

#include <stdbool.h>

/* docs/loading.md explains each to users. */
typedef enum td_warning_kind {
    TD_WARN_REFUSED,
    TD_WARN_CUT,
    TD_WARN_NO_LINE_END,
    TD_WARN_DAMAGED_RECORD,
    TD_WARN_REPAIRED,                               /* plus a td_repair_kind */
    TD_FAULTS = TD_WARN_REPAIRED + TD_REPAIR_KINDS, /* those before this make a strict load fail */
    TD_WARN_EMPTY = TD_FAULTS,
    TD_WARN_DUMP_ERROR,
    TD_WARN_RESTART,
    TD_WARN_UNKNOWN_KEY,
    TD_WARN_UNKNOWN_COLUMN,
    TD_WARN_NOT_A_NUMBER,
    TD_WARN_SCOPE,
    TD_WARN_CLAMPED,
    TD_WARN_SKIPPED,
    TD_WARN_UNFINISHED,
    TD_WARN_NO_TIME,
    TD_WARN_UNSURE_PLACE,
    TD_WARN_SHORT_ROW,
    TD_WARN_ROUNDED,
    TD_WARN_NO_KERNELS,
    TD_WARN_BAD_TENSOR,
    TD_WARN_UNREAD,
    TD_WARN_REFILTERED,
    TD_WARN_VANISHED,
    TD_WARN_LOAD_AGAIN,
    TD_WARNING_KINDS,
} td_warning_kind;

const char *td_warning_name(td_warning_kind kind);

/* All the trouble of one kind in one file; the offset and message are those of the first. */
typedef struct td_warning {
    int64_t count, offset;
    char *message; /* begins with the file's path */
} td_warning;

/* It starts out zeroed. */
typedef struct td_report {
    td_warning warnings[TD_WARNING_KINDS];
    char *details;      /* what the file says of itself, as a JSON object; or NULL */
    int64_t left_out;   /* records that a filter dropped */
    bool is_refused;    /* nothing of it is loaded, though its warning may be of a milder kind */
    bool is_unreadable; /* refused for a reason that may pass while the file stays the same */
} td_report;

/* Counts trouble in the file at `path`, with the cause and offset in `cause`, which it changes. */
int td_report_warn(td_report *report, const char *path, td_warning_kind kind, td_error *cause);
/* For the table `sources`: "refused", "cut" or "empty" if the file is, else `otherwise`. */
const char *td_report_status(const td_report *report, const char *otherwise);
void td_report_free(td_report *report); /* leaves it empty and usable */

static inline bool td_report_has(const td_report *report, td_warning_kind kind) {
    return report->warnings[kind].count > 0;
}

#endif
