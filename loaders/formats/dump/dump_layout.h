/* The folders of a dump: <root>/step<N>/<process>/<file>. */
#ifndef TD_DUMP_LAYOUT_H
#define TD_DUMP_LAYOUT_H
#include "loaders/formats/format.h"

/* The `locate` of every file in such a folder. */
int td_dump_locate(td_text path, const td_options *options, td_job *job);
/* Whether a folder is called step<N>, step_<N>, rank<N> or rank_<N>. */
bool td_dump_is_place_name(td_text name);
/* After the search, gives ranks to the proc<pid> and pid<pid> folders of each step: in the order of
 * their pids, starting after the highest rank<N>. A step's folder is listed only once if its jobs
 * are adjacent, as they are after a search. */
int td_dump_rank_processes(td_jobs *jobs);

#endif
