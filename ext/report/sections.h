/* The parts of a report's data. Each adds its members to the object that is open in `data`. */
#ifndef TD_REPORT_SECTIONS_H
#define TD_REPORT_SECTIONS_H
#include "ext/report/page_data.h"
#include "loaders/store/reading.h"

enum { TD_MOST_FINDINGS = 100 };

/* Its texts live as long as the page's data. */
typedef struct td_finding {
    int64_t rank, step; /* or TD_NO_INT */
    const char *subject, *query;
    const char *picture; /* see sql/report/findings.sql */
} td_finding;

typedef struct td_findings {
    td_finding items[TD_MOST_FINDINGS];
    size_t count;
} td_findings;

int td_report_findings(td_page_data *data, td_findings *findings);
/* The first finding that has one of the `pictures`, which end with NULL. If there is none, the
 * result has no rank, no step and no texts. */
td_finding td_first_finding(const td_findings *findings, const char *const *pictures);

/* The logged curves of the schema `run`, in the chosen steps. */
int td_report_curves(td_page_data *data, const char *run, const td_findings *findings);
/* The curves near a finding, whose rank and step are in the blanks of those names. */
int td_report_curves_around(td_page_data *data, const td_finding *finding);
int td_report_loss(td_page_data *data, int64_t first_step, int64_t last_step);
/* `options` are those of the comparison, as JSON. */
int td_report_comparison(td_page_data *data, const char *golden, const char *options,
                         const td_findings *findings);
/* `patterns` choose tensors to draw. */
int td_report_tensors(td_page_data *data, const td_scope *chosen, const td_findings *findings,
                      const td_strings *patterns);
/* The mean step of each rank. `condition` chooses the steps, and stays the blank {averaged}. */
int td_report_step_time(td_page_data *data, const char *name, const char *condition);
int td_report_profile(td_page_data *data, const td_findings *findings);

#endif
