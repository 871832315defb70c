/* `report`: one HTML page that needs nothing else. sql/report/sections.sql plans it, the other
 * queries there give its rows, and its script draws them. The queries bound their rows, so it is
 * built in memory. */
#include "ext/export/exporter.h"
#include "ext/export/text_file.h"
#include "ext/report/charts.js.h"
#include "ext/report/figure.h"
#include "ext/report/html.h"
#include "ext/report/page.css.h"
#include "ext/report/page.html.h"
#include "ext/report/page.js.h"
#include "ext/report/plot.js.h"
#include "loaders/base/path.h"
#include "loaders/store/reading.h"
#include "sql/report/divergences.sql.h"
#include "sql/report/error_curve.sql.h"
#include "sql/report/findings.sql.h"
#include "sql/report/layer_map.sql.h"
#include "sql/report/link_matrix.sql.h"
#include "sql/report/memory_curve.sql.h"
#include "sql/report/metrics.sql.h"
#include "sql/report/rank_map.sql.h"
#include "sql/report/sections.sql.h"
#include "sql/report/step_breakdown.sql.h"
#include "sql/report/tensor_peaks.sql.h"
#include "sql/report/time_map.sql.h"
#include "sql/report/top_collectives.sql.h"
#include "sql/report/top_kernels.sql.h"
#include "sql/report/top_operators.sql.h"
#include "sql/report/trend_curve.sql.h"
#include "sql/report/warnings.sql.h"

static const td_figure figures[] = {
    {"findings", NULL, findings_sql, "Nothing was found."},
    {"comparison", NULL, divergences_sql, "The runs do not diverge."},
    {"comparison", "errors", error_curve_sql, NULL},
    {"metric", "heatMap", layer_map_sql, NULL},
    {"metric", "heatMap", rank_map_sql, NULL},
    {"metric", "band", trend_curve_sql, NULL},
    {"metric", NULL, tensor_peaks_sql, NULL},
    {"profile", "bars", step_breakdown_sql, NULL},
    {"profile", "heatMap", time_map_sql, NULL},
    {"profile", "bars", top_kernels_sql, NULL},
    {"profile", "bars", top_operators_sql, NULL},
    {"profile", "bars", top_collectives_sql, NULL},
    {"profile", "heatMap", link_matrix_sql, NULL},
    {"profile", "band", memory_curve_sql, NULL},
    {"contents", NULL, metrics_sql, NULL},
    {"contents", NULL, warnings_sql, NULL},
};

/* The columns of sections.sql that the page itself needs, and how many it has. */
enum { KIND, TITLE, SECTION_COLUMNS = 8 };
/* The blanks that the options give follow those of a section. */
enum { CHOSEN = SECTION_COLUMNS, GOLDEN, COMPARISON, BLANKS };

typedef struct report {
    td_scope chosen;
    const char *golden, *comparison, *title;
    td_db *db;
    td_blank blanks[BLANKS + 1];
    td_buffer sections;
    int64_t rows;
} report;

static int read_section(report *self, sqlite3_stmt *row) {
    int rc = SQLITE_OK;
    for (int column = 0; rc == SQLITE_OK && column < SECTION_COLUMNS; column++) {
        td_blank *blank = &self->blanks[column];
        blank->name = sqlite3_column_name(row, column);
        rc = blank->name ? td_column_text(row, column, &blank->value) : SQLITE_NOMEM;
    }
    return rc;
}

static int write_section(report *self) {
    td_buffer *out = &self->sections;
    size_t start = out->size;
    td_fill(out,
            "<section class=\"{kind}\" data-rank-width=\"{rank_width}\" "
            "data-step-width=\"{step_width}\"><h2>",
            self->blanks);
    td_html_add_text(out, self->blanks[TITLE].value);
    td_buffer_add_string(out, "</h2>\n");

    size_t without_figures = out->size;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(figures); i++)
        if (td_text_is(self->blanks[KIND].value, figures[i].section))
            rc = td_figure_write(self->db, &figures[i], self->blanks, out, &self->rows);
    if (out->size == without_figures)
        out->size = start;
    else
        td_buffer_add_string(out, "</section>\n");
    return rc == SQLITE_OK ? td_buffer_status(out) : rc;
}

static int write_sections(report *self) {
    td_buffer chosen = {0};
    td_scope_add_condition(&self->chosen, &chosen);
    char *golden = sqlite3_mprintf("%Q", self->golden);
    char *comparison = sqlite3_mprintf("%Q", self->comparison);
    td_buffer plan = {0};
    sqlite3_stmt *row = NULL;
    self->blanks[CHOSEN] = (td_blank){"chosen", td_buffer_text(&chosen)};
    self->blanks[GOLDEN] = (td_blank){"golden", td_text_of(golden)};
    self->blanks[COMPARISON] = (td_blank){"comparison", td_text_of(comparison)};
    td_fill(&plan, report_sections_sql, &self->blanks[CHOSEN]);

    int rc = !chosen.failed && golden && comparison && td_buffer_string(&plan)
                 ? td_db_query(self->db, plan.data, TD_EMPTY_TUPLE, &row)
                 : SQLITE_NOMEM;
    while (rc == SQLITE_ROW) {
        rc = read_section(self, row);
        if (rc == SQLITE_OK) rc = write_section(self);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    td_buffer_free(&plan);
    sqlite3_free(comparison);
    sqlite3_free(golden);
    td_buffer_free(&chosen);
    return td_done(rc);
}

static void add_selection(td_buffer *out, const char *label, const td_ranges *ranges) {
    if (ranges->count > 0) td_buffer_add_string(out, label);
    td_ranges_write(ranges, out);
}

static int write_page(const report *self, td_buffer *out) {
    td_text file = td_path_name(td_text_of(sqlite3_db_filename(self->db->handle, "main")), 0);
    td_buffer title = {0};
    td_html_add_text(&title, self->title     ? td_text_of(self->title)
                             : file.size > 0 ? file
                                             : td_text_of("Training run"));
    add_selection(&title, ", ranks ", &self->chosen.ranks);
    add_selection(&title, ", steps ", &self->chosen.steps);
    td_fill(out, page_html,
            (const td_blank[]){{"title", td_buffer_text(&title)},
                               {"sections", td_buffer_text(&self->sections)},
                               {"page.css", td_text_of(page_css)},
                               {"plot.js", td_text_of(plot_js)},
                               {"charts.js", td_text_of(charts_js)},
                               {"page.js", td_text_of(page_js)},
                               {0}});
    int rc = td_buffer_status(&title);
    td_buffer_free(&title);
    return rc;
}

int td_export_report(td_db *db, const char *path, td_text options, td_buffer *files) {
    static const td_setting settings[] = {
        TD_SCOPE_SETTING(offsetof(report, chosen), ranks, td_read_ranges),
        TD_SCOPE_SETTING(offsetof(report, chosen), steps, td_read_ranges),
        {TD_SETTING(report, golden, td_read_string)},
        {TD_SETTING(report, comparison, td_read_string)},
        {TD_SETTING(report, title, td_read_string)},
    };
    report self = {.db = db, .comparison = "{}"};
    td_text_file file = {0};
    cJSON *document;
    int rc = td_settings_read(options, settings, TD_COUNT(settings), &self, &document, db->err);
    if (rc == SQLITE_OK) rc = td_text_file_open(&file, db, path);
    if (rc == SQLITE_OK) rc = write_sections(&self);
    if (rc == SQLITE_OK) rc = write_page(&self, &file.text);
    if (rc == SQLITE_OK) rc = td_text_file_commit(&file, self.rows, files);
    td_text_file_close(&file);
    td_buffer_free(&self.sections);
    td_scope_free(&self.chosen);
    cJSON_Delete(document);
    return rc;
}
