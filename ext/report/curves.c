/* The loss and its companions. */
#include "ext/report/sections.h"

#include "sql/report/curves.sql.h"

static int add_curves(td_page_data *data, const char *name, const char *run, bool only_loss) {
    td_page_set(data, "run", "%s", run);
    td_page_set(data, "meanings",
                only_loss ? "('loss')"
                          : "('loss', 'validation_loss', 'grad_norm', 'lr', 'loss_scale', "
                            "'step_time', 'throughput')");
    return td_page_add_query(data, name, curves_sql);
}

int td_report_curves(td_page_data *data, const char *name, const char *run) {
    td_page_set_int(data, "first_step", 0);
    td_page_set_int(data, "last_step", INT64_MAX);
    return add_curves(data, name, run, false);
}

int td_report_curves_between(td_page_data *data, const char *name, bool only_loss) {
    return add_curves(data, name, "main", only_loss);
}
