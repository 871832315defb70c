/* trend_comparison: a whole comparison in one pass, with its summary, its CSV and its table. */
#ifndef TD_COMPARE_SUMMARY_H
#define TD_COMPARE_SUMMARY_H
#include "ext/glue/command.h"

#define TD_NOTHING_COMPARED                                                                        \
    "the runs have no output in common; they may need a mapping, or other pairs of ranks or steps"

int td_summarize_comparison(td_call *call);

#endif
