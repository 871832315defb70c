/* `msprof export summary`, `export timeline` and `export db`. */
#ifndef TD_MSPROF_EXPORT_H
#define TD_MSPROF_EXPORT_H
#include "ext/compat/msprof/collection.h"

/* Checks the options, before the first collection. */
int td_msprof_check_summary(td_msprof *run);
int td_msprof_summary(td_collection *collection);

/* Reads the file of the option `reports`, before the first collection. */
int td_msprof_read_reports(td_msprof *run);
int td_msprof_timeline(td_collection *collection);

int td_msprof_database(td_collection *collection);

#endif
