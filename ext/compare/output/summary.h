/* A whole comparison in one pass, with its summary, its CSV and its table. */
#ifndef TD_COMPARE_SUMMARY_H
#define TD_COMPARE_SUMMARY_H
#include "ext/compare/judge/comparison.h"

/* Runs a comparison that is open on `db`. It adds the summary's members to the JSON object in
 * `result`, which may be empty, and ends that object. */
int td_comparison_summarize(td_comparison *comparison, td_db *db, td_buffer *result);

#endif
