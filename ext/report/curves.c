/* The loss and its companions. */
#include "ext/report/sections.h"

#include "sql/report/curves.sql.h"
#include "sql/report/steps_around.sql.h"

static const char all_meanings[] = "('loss', 'validation_loss', 'other_loss', 'grad_norm', 'lr', "
                                   "'loss_scale', 'step_time', 'throughput')";

typedef struct selection {
    const char *run, *meanings;
    const char *steps;     /* a condition, which may have blanks */
    const char *preferred; /* NULL, or the name to draw if its quantity has several */
} selection;

static int add_curves(td_page_data *data, const char *name, selection wanted) {
    td_page_set(data, "run", "%s", wanted.run);
    td_page_set(data, "meanings", "%s", wanted.meanings);
    td_page_set_filled(data, "drawn_steps", wanted.steps);
    td_page_set(data, "preferred", "%Q", wanted.preferred);
    return td_page_add_query(data, name, curves_sql);
}

int td_report_curves(td_page_data *data, const char *run, const td_findings *findings) {
    static const char *const pictures[] = {"loss", NULL};
    const char *preferred = td_first_finding(findings, pictures).subject;
    return add_curves(data, "curves", (selection){run, all_meanings, "{chosen_steps}", preferred});
}

int td_report_curves_around(td_page_data *data, const td_finding *finding) {
    static const char steps[] = "step BETWEEN {first_step} AND {last_step}";
    int rc = td_page_plan(data, steps_around_sql);
    if (rc != SQLITE_ROW) return rc;
    return add_curves(data, NULL, (selection){"main", all_meanings, steps, finding->subject});
}

int td_report_loss(td_page_data *data, int64_t first_step, int64_t last_step) {
    static const char steps[] = "step BETWEEN {first_step} AND {last_step} AND {chosen_steps}";
    td_page_set_int(data, "first_step", first_step);
    td_page_set_int(data, "last_step", last_step);
    return add_curves(data, "loss", (selection){"main", "('loss')", steps, NULL});
}
