/* The tensors that the page lists, each with its curves. They are as many as fit: those that a
 * finding names, those that a pattern chooses, and then of each metric in turn the oddest. */
#ifndef TD_REPORT_LISTING_H
#define TD_REPORT_LISTING_H
#include "ext/report/sections.h"
#include "ext/report/tensors/survey.h"

/* Gives each listed tensor its `curve`, which lives as long as the survey. The bins are settled,
 * and the list may take `room` bytes. Adds the member `tensors_left_out`, which counts those that a
 * pattern chose and that did not fit. */
int td_listing_choose(td_survey *survey, const td_findings *findings, const td_strings *patterns,
                      size_t room, td_page_data *data);
/* Adds a reading of a listed tensor, whose step lies in the bin `column`. */
void td_listing_add(const td_reading *reading, int64_t rank, size_t column);
/* Adds the dataset `tensors` of one metric. */
void td_listing_write(const td_metric *metric, td_page_data *data);

#endif
