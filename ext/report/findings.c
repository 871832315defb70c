/* The findings, the rows that prove each, and what the diagnosis could check. */
#include "ext/report/sections.h"

#include "sql/report/checks.sql.h"
#include "sql/report/findings.sql.h"
#include "sql/report/operator.sql.h"

enum { MOST_EVIDENCE_ROWS = 64 };
enum { SEVERITY, KIND, RANK, STEP, SUBJECT, MESSAGE, QUERY, PICTURE }; /* of findings_sql */

typedef struct collector {
    td_findings *findings;
    td_arena *texts;
} collector;

static bool keep_text(td_arena *texts, sqlite3_stmt *row, int column, const char **kept) {
    td_text text;
    if (td_column_keep(row, column, texts, &text) != SQLITE_OK) return false;
    *kept = text.data ? text.data : "";
    return true;
}

static int collect(void *context, sqlite3_stmt *row) {
    collector *self = context;
    td_finding *finding = &self->findings->items[self->findings->count++];
    finding->rank = td_column_int(row, RANK);
    finding->step = td_column_int(row, STEP);
    bool is_kept = keep_text(self->texts, row, SUBJECT, &finding->subject) &&
                   keep_text(self->texts, row, QUERY, &finding->query) &&
                   keep_text(self->texts, row, PICTURE, &finding->picture);
    return is_kept ? SQLITE_OK : SQLITE_NOMEM;
}

static int add_rows(td_page_data *data, const char *sql) {
    return td_page_add_dataset(data, (td_dataset){.sql = sql, .most_rows = MOST_EVIDENCE_ROWS});
}

/* Many findings may have one query. It runs for the first, and the others have that one's index. */
static int add_own_rows(td_page_data *data, const td_findings *findings, size_t index) {
    const char *query = findings->items[index].query;
    for (size_t i = 0; i < index; i++) {
        const td_finding *earlier = &findings->items[i];
        if (strcmp(earlier->picture, "rows") != 0 || strcmp(earlier->query, query) != 0) continue;
        td_page_add_int(data, NULL, (int64_t)i);
        return SQLITE_OK;
    }
    td_page_set(data, "query", "%s", query);
    return add_rows(data, "{query};\n");
}

/* Adds a dataset, or null where the picture is drawn from the data of another section. */
static int add_evidence(td_page_data *data, const td_findings *findings, size_t index) {
    const td_finding *finding = &findings->items[index];
    td_text picture = td_text_of(finding->picture);
    td_page_set_int(data, "rank", finding->rank);
    td_page_set_int(data, "step", finding->step);
    if (td_text_is(picture, "loss")) return td_report_curves_around(data, finding);
    if (td_text_is(picture, "operator")) {
        td_page_set(data, "subject", "%Q", finding->subject);
        return add_rows(data, operator_sql);
    }
    if (td_text_is(picture, "waiting") && finding->step != TD_NO_INT)
        return td_report_step_time(data, NULL, "step = {step}");
    if (td_text_is(picture, "rows")) return add_own_rows(data, findings, index);
    td_page_add_text(data, NULL, NULL);
    return SQLITE_OK;
}

int td_report_findings(td_page_data *data, td_findings *findings) {
    collector self = {findings, &data->texts};
    int rc = td_page_add_dataset(
        data, (td_dataset){"findings", findings_sql, TD_MOST_FINDINGS, collect, &self});
    td_page_open(data, "evidence", '[');
    for (size_t i = 0; rc == SQLITE_OK && i < findings->count; i++)
        rc = add_evidence(data, findings, i);
    td_page_close(data, ']');
    return rc == SQLITE_OK ? td_page_add_query(data, "checks", report_checks_sql) : rc;
}
