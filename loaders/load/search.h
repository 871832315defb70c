/* Searches one path for the files of a load. */
#ifndef TD_SEARCH_H
#define TD_SEARCH_H
#include "loaders/load/discover.h"

/* Adds the jobs below `path`, which is number `argument` of those given, and lists the other files
 * as ignored. A path without any known file is an error. */
int td_search(td_discovery *discovery, const char *path, int argument);

#endif
