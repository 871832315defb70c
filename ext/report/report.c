/* `report`: one HTML page that needs nothing else. It holds its data as JSON, and the script in
 * page/ draws that. Each part bounds its rows, so the page is built in memory. */
#include "ext/export/exporter.h"
#include "ext/export/text_file.h"
#include "ext/report/page.css.h"
#include "ext/report/page.html.h"
#include "ext/report/page.js.h"
#include "ext/report/sections.h"
#include "loaders/base/path.h"
#include "sql/report/metrics.sql.h"
#include "sql/report/warnings.sql.h"

#include <stdlib.h>

typedef struct request {
    td_scope chosen;
    const char *golden, *comparison, *title;
    td_strings tensors;
} request;

static void set_condition(td_page_data *data, const char *name, const td_scope *scope) {
    td_buffer sql = {0};
    td_scope_add_condition(scope, &sql);
    if (td_buffer_string(&sql)) td_page_set(data, name, "%s", sql.data);
    data->json.failed |= sql.failed;
    td_buffer_free(&sql);
}

/* The selection becomes a member and a blank, both of which are null if it is all. */
static void add_selection(td_page_data *data, const char *name, const td_ranges *ranges) {
    td_buffer text = {0};
    td_ranges_write(ranges, &text);
    const char *list = ranges->count > 0 ? td_buffer_string(&text) : NULL;
    td_page_add_text(data, name, list);
    td_page_set(data, name, "%Q", list);
    data->json.failed |= text.failed;
    td_buffer_free(&text);
}

static int add_heading(td_page_data *data, const request *wanted) {
    const char *path = sqlite3_db_filename(data->db->handle, "main");
    td_text file = td_path_name(td_text_of(path), 0);
    const char *title = file.size > 0 ? file.data : "Training run";
    td_page_add_text(data, "title", wanted->title ? wanted->title : title);
    td_page_add_text(data, "path", path);
    add_selection(data, "ranks", &wanted->chosen.ranks);
    add_selection(data, "steps", &wanted->chosen.steps);
    set_condition(data, "chosen", &wanted->chosen);
    set_condition(data, "chosen_steps", &(td_scope){.steps = wanted->chosen.steps});
    if (wanted->chosen.ranks.count + wanted->chosen.steps.count == 0) return SQLITE_OK;

    int rc = td_page_plan(data, "SELECT 1 AS has_data FROM main.coverage WHERE {chosen}");
    if (rc != SQLITE_DONE) return rc == SQLITE_ROW ? SQLITE_OK : rc;
    return td_fail(data->db->err, SQLITE_ERROR, "there is no data of the chosen ranks and steps");
}

static int gather(td_page_data *data, const request *wanted) {
    td_findings findings = {0};
    int rc = add_heading(data, wanted);
    if (rc == SQLITE_OK) rc = td_report_findings(data, &findings);
    if (rc == SQLITE_OK && wanted->golden)
        rc = td_report_comparison(data, wanted->golden,
                                  wanted->comparison ? wanted->comparison : "{}", &findings);
    if (rc == SQLITE_OK) rc = td_report_curves(data, "main", &findings);
    if (rc == SQLITE_OK) rc = td_report_profile(data, &findings);
    if (rc == SQLITE_OK) rc = td_page_add_query(data, "contents", metrics_sql);
    if (rc == SQLITE_OK) rc = td_page_add_query(data, "warnings", warnings_sql);
    /* The tensors come last, since their list takes the room that is left. */
    if (rc == SQLITE_OK) rc = td_report_tensors(data, &wanted->chosen, &findings, &wanted->tensors);
    td_page_close(data, '}');
    return rc;
}

static int write_page(const td_page_data *data, td_buffer *out) {
    td_buffer json = {0};
    td_page_write_data(data, &json);
    td_fill(out, page_html,
            (const td_blank[]){{"data", td_buffer_text(&json)},
                               {"page.css", td_text_of(page_css)},
                               {"page.js", td_text_of(page_js)},
                               {0}});
    int rc = td_buffer_status(&json);
    td_buffer_free(&json);
    return rc;
}

int td_export_report(td_db *db, const char *path, td_text options, td_buffer *files) {
    static const td_setting settings[] = {
        TD_SCOPE_SETTING(offsetof(request, chosen), ranks, td_read_ranges),
        TD_SCOPE_SETTING(offsetof(request, chosen), steps, td_read_ranges),
        {TD_SETTING(request, golden, td_read_string)},
        {TD_SETTING(request, comparison, td_read_string)},
        {TD_SETTING(request, title, td_read_string)},
        {TD_SETTING(request, tensors, td_read_strings)},
    };
    request wanted = {0};
    td_page_data data = {.db = db};
    td_text_file file = {0};
    cJSON *document;
    int rc = td_settings_read(options, settings, TD_COUNT(settings), &wanted, &document, db->err);
    if (rc == SQLITE_OK && wanted.comparison && !wanted.golden)
        rc = td_fail(db->err, TD_MISUSE, "option comparison: it needs the option golden");
    if (rc == SQLITE_OK) rc = td_text_file_open(&file, db, path);
    if (rc == SQLITE_OK) rc = gather(&data, &wanted);
    if (rc == SQLITE_OK) rc = write_page(&data, &file.text);
    if (rc == SQLITE_OK) rc = td_text_file_commit(&file, data.rows, files);
    td_text_file_close(&file);
    td_page_data_free(&data);
    td_scope_free(&wanted.chosen);
    free(wanted.tensors.items);
    cJSON_Delete(document);
    return rc;
}
