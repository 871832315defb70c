/* trend_comparison: a whole comparison in one pass, with its summary, its CSV and its table. */
#ifndef TD_COMPARE_SUMMARY_H
#define TD_COMPARE_SUMMARY_H
#include "ext/glue/command.h"

int td_summarize_comparison(td_call *call);

#endif
