/* msprobe's `scope` and `list`, applied to a finished file. A module is written after everything
 * that ran inside it, so construct.json is needed to know when it was entered. */
#ifndef TD_DUMP_FILTER_H
#define TD_DUMP_FILTER_H
#include "loaders/formats/dump/construct.h"
#include "loaders/records/task.h"

typedef struct td_dump_filter {
    td_task *task;
    td_construct *construct;
    bool is_modules_only; /* level L0, whose rules differ */
    enum { TD_BEFORE_SCOPE, TD_IN_SCOPE, TD_AFTER_SCOPE } stage;
    td_map next_backward; /* module to the call number from which to look for its next backward */
    td_buffer key;
} td_dump_filter;

/* Call it for every entry, in file order. */
int td_dump_filter_keeps(td_dump_filter *filter, td_text key, bool *keeps);
/* Warns of an end of the scope that never came. */
int td_dump_filter_finish(td_dump_filter *filter);
void td_dump_filter_free(td_dump_filter *filter);

#endif
