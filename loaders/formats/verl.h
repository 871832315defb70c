/* The folders of verl, whose training step has several stages: generating, scoring and updating.
 * Each stage, which its profilers call a role, is dumped or profiled into a folder of its own. */
#ifndef TD_VERL_H
#define TD_VERL_H
#include "loaders/formats/format.h"

/* If `path` is step_<N>/<stage>/step<K>/<process>/<file>, makes `job` one stage of step N. */
int td_verl_locate_stage(td_text path, td_job *job);
/* Makes <run> the origin of each profile in <run>/<role>/, so that they load side by side. */
void td_verl_join_roles(td_jobs *jobs);

#endif
