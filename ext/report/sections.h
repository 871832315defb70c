/* The parts of a report's data. Each adds its members to the object that is open in `data`. */
#ifndef TD_REPORT_SECTIONS_H
#define TD_REPORT_SECTIONS_H
#include "ext/report/finding.h"
#include "ext/report/page_data.h"
#include "loaders/store/reading.h"

int td_report_findings(td_page_data *data, td_findings *findings);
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
