#include "loaders/records/report.h"

#include <stdlib.h>
#include <string.h>

const char *td_warning_name(td_warning_kind kind) {
    static const char *const names[TD_WARNING_KINDS] = {
        [TD_WARN_REFUSED] = "refused",
        [TD_WARN_CUT] = "cut",
        [TD_WARN_NO_LINE_END] = "no_line_end",
        [TD_WARN_DAMAGED_RECORD] = "damaged_record",
        [TD_WARN_EMPTY] = "empty",
        [TD_WARN_DUMP_ERROR] = "dump_error",
        [TD_WARN_RESTART] = "restart",
        [TD_WARN_UNKNOWN_KEY] = "unknown_key",
        [TD_WARN_UNKNOWN_COLUMN] = "unknown_column",
        [TD_WARN_NOT_A_NUMBER] = "not_a_number",
        [TD_WARN_SCOPE] = "scope",
        [TD_WARN_CLAMPED] = "clamped",
        [TD_WARN_SKIPPED] = "skipped",
        [TD_WARN_UNFINISHED] = "unfinished",
        [TD_WARN_NO_TIME] = "no_time",
        [TD_WARN_UNSURE_PLACE] = "unsure_place",
        [TD_WARN_SHORT_ROW] = "short_row",
        [TD_WARN_ROUNDED] = "rounded",
        [TD_WARN_NO_KERNELS] = "no_kernels",
        [TD_WARN_BAD_TENSOR] = "bad_tensor",
        [TD_WARN_UNREAD] = "unread",
        [TD_WARN_REFILTERED] = "refiltered",
        [TD_WARN_VANISHED] = "vanished",
        [TD_WARN_LOAD_AGAIN] = "load_again",
        [TD_WARN_REPAIRED + TD_REPAIR_STRING] = "repaired_string",
        [TD_WARN_REPAIRED + TD_REPAIR_WORD] = "repaired_word",
        [TD_WARN_REPAIRED + TD_REPAIR_NUMBER] = "repaired_number",
        [TD_WARN_REPAIRED + TD_REPAIR_SYNTAX] = "repaired_syntax",
    };
    return names[kind];
}

int td_report_warn(td_report *report, const char *path, td_warning_kind kind, td_error *cause) {
    td_warning *warning = &report->warnings[kind];
    if (warning->count == 0) {
        td_error_name_file(cause, path);
        warning->offset = cause->offset;
        warning->message = strdup(cause->message);
        if (!warning->message) return SQLITE_NOMEM;
    }
    warning->count++;
    return SQLITE_OK;
}

void td_report_free(td_report *report) {
    for (int kind = 0; kind < TD_WARNING_KINDS; kind++)
        free(report->warnings[kind].message);
    free(report->details);
    *report = (td_report){0};
}

const char *td_report_status(const td_report *report, const char *otherwise) {
    if (report->is_refused) return "refused";
    if (td_report_has(report, TD_WARN_CUT)) return "cut";
    return td_report_has(report, TD_WARN_EMPTY) ? "empty" : otherwise;
}
