/* What a load did, as its caller learns it. */
#ifndef TD_SUMMARY_H
#define TD_SUMMARY_H
#include "loaders/base/buffer.h"
#include "loaders/base/map.h"
#include "loaders/records/report.h"
#include "schema/registry.h"

/* It starts out zeroed. */
typedef struct td_summary {
    int64_t loaded, unchanged, refused, ignored; /* files; a dump's companions count if refused */
    int64_t rows;                                /* of trend_data */
    int64_t events, checks, records; /* the rows of other tables, as the registry says */
    bool has_data; /* some file of the load has records in the database, old or new */

    td_map warnings; /* by kind and path; only the first of each kind */
    int64_t listed[TD_WARNING_KINDS], unlisted;
} td_summary;

/* Counts rows that were written to a table other than trend_data. */
void td_summary_count(td_summary *summary, td_table_id table, int64_t rows);
int td_summary_warn(td_summary *summary, const char *path, td_warning_kind kind,
                    const td_warning *warning);
/* A warning for the caller alone, which is not stored. */
int td_summary_note(td_summary *summary, const char *path, td_warning_kind kind, const char *cause);
/* The message of the gravest warning about a file that was read, or NULL. */
const char *td_summary_gravest(const td_summary *summary);
/* Appends the counts of rows to a JSON object. */
void td_summary_write_counts(const td_summary *summary, td_buffer *json);
/* Appends the member "warnings" and, if some are left out, "more_warnings" to a JSON object. */
void td_summary_write_warnings(const td_summary *summary, td_buffer *json);
void td_summary_write(const td_summary *summary, td_buffer *json);
void td_summary_free(td_summary *summary);

#endif
