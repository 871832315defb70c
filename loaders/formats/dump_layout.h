/* The folders of a dump: <root>/step<N>/<process>/<file>. */
#ifndef TD_DUMP_LAYOUT_H
#define TD_DUMP_LAYOUT_H
#include "loaders/formats/format.h"

/* The `locate` of every file in such a folder. */
int td_dump_locate(td_text path, const td_options *options, td_job *job);

#endif
