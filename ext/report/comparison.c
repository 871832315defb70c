/* The run against a golden one, in each kind of data that both hold. */
#include "ext/report/sections.h"

#include "sql/report/both_runs.sql.h"
#include "sql/report/divergences.sql.h"
#include "sql/report/dump_coverage.sql.h"
#include "sql/report/dump_summary.sql.h"
#include "sql/report/error_curve.sql.h"
#include "sql/report/first_parting.sql.h"
#include "sql/report/partings.sql.h"
#include "sql/report/profile_changes.sql.h"
#include "sql/report/series_coverage.sql.h"
#include "sql/report/unpaired_series.sql.h"

enum { DUMPS, SERIES, PROFILES, KINDS }; /* the rows of both_runs_sql */
enum { NAME, IN_RUN, IN_GOLDEN };        /* and its columns */

static const td_dataset datasets[KINDS][5] = {
    [DUMPS] = {{.name = "divergences", .sql = divergences_sql},
               {.name = "errors", .sql = error_curve_sql},
               {.name = "summary", .sql = dump_summary_sql},
               {.name = "coverage", .sql = dump_coverage_sql}},
    [SERIES] = {{.name = "partings", .sql = partings_sql},
                {.name = "first", .sql = first_parting_sql},
                {.name = "coverage", .sql = series_coverage_sql},
                {.name = "unpaired", .sql = unpaired_series_sql}},
    [PROFILES] = {{.name = "changes", .sql = profile_changes_sql}},
};
static const char *const kind_names[KINDS] = {"dumps", "series", "profiles"};

typedef struct shared_kinds {
    bool is_shared[KINDS];
    int count;
} shared_kinds;

static int note_kind(void *context, sqlite3_stmt *row) {
    shared_kinds *kinds = context;
    kinds->is_shared[kinds->count++] = td_column_int(row, IN_RUN) && td_column_int(row, IN_GOLDEN);
    return SQLITE_OK;
}

/* If `may_fail`, a kind that cannot be compared has the reason in place of its datasets. */
static int add_kind(td_page_data *data, int kind, bool may_fail) {
    td_page_open(data, kind_names[kind], '{');
    size_t start = data->json.size;
    int rc = SQLITE_OK;
    for (const td_dataset *dataset = datasets[kind]; rc == SQLITE_OK && dataset->sql; dataset++)
        rc = td_page_add_dataset(data, *dataset);
    if (rc == SQLITE_ERROR && may_fail) {
        data->json.size = start;
        td_page_add_text(data, "failure", data->db->err->message);
        rc = SQLITE_OK;
    }
    td_page_close(data, '}');
    return rc;
}

/* The first kind that both runs hold takes the options, and its failure is that of the report. */
static int add_kinds(td_page_data *data, const shared_kinds *kinds, const char *options) {
    bool has_compared = false;
    for (int kind = 0; kind < KINDS; kind++) {
        if (!kinds->is_shared[kind]) continue;
        td_page_set(data, "comparison", "%Q", has_compared ? "{}" : options);
        int rc = add_kind(data, kind, has_compared);
        if (rc != SQLITE_OK) return rc;
        has_compared = true;
    }
    if (has_compared) return SQLITE_OK;
    return td_fail(data->db->err, SQLITE_ERROR,
                   "the two runs have no dumps, monitors, curves or profiles in common");
}

int td_report_comparison(td_page_data *data, const char *golden, const char *options,
                         const td_findings *findings) {
    int rc = td_reading_begin_as(data->db, "golden", &(td_scope){.schema = golden});
    if (rc != SQLITE_OK) return rc;

    shared_kinds kinds = {0};
    data->golden = golden;
    td_page_set(data, "golden", "%Q", golden);
    td_page_open(data, "comparison", '{');
    td_page_add_text(data, "schema", golden);
    td_page_add_int(data, "has_options", strcmp(options, "{}") != 0);
    td_page_add_text(data, "path", sqlite3_db_filename(data->db->handle, golden));
    rc = td_page_add_dataset(data, (td_dataset){"kinds", both_runs_sql, KINDS, note_kind, &kinds});
    if (rc == SQLITE_OK) rc = add_kinds(data, &kinds, options);
    if (rc == SQLITE_OK) rc = td_report_curves(data, "golden", findings);
    td_page_close(data, '}');
    data->golden = NULL;
    return rc;
}
