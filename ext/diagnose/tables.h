/* The analyses that are written in C, because they follow series or the flow of values. */
#ifndef TD_DIAGNOSE_TABLES_H
#define TD_DIAGNOSE_TABLES_H
#include "ext/glue/table_function.h"

extern const td_table_function td_nonfinite_table, td_spikes_table, td_drift_table,
    td_outliers_table;

#endif
