/* The folders of a dump: <root>/step<N>/<process>/<file>. */
#ifndef TD_DUMP_LAYOUT_H
#define TD_DUMP_LAYOUT_H
#include "loaders/formats/format.h"

/* The `locate` of every file in such a folder. */
int td_dump_locate(td_text path, const td_options *options, td_job *job);
/* Whether a folder is called step<N>, rank<N> or rank_<N>. */
bool td_dump_is_place_name(td_text name);
/* After the search, ranks the proc<pid> folders of each step by pid, after its highest rank<N>. A
 * step's folder is listed once if its jobs stand together, as a search leaves them. */
int td_dump_rank_processes(td_jobs *jobs);

#endif
