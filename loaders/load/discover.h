/* Finds the jobs of a load: searches its paths, and applies the options to what was found. */
#ifndef TD_DISCOVER_H
#define TD_DISCOVER_H
#include "loaders/load/search.h"

/* Searches `path` and the options' further paths. One that has no known file is an error. The jobs
 * come in the order in which their rows are best written. */
int td_discover(td_discovery *discovery, const char *path);

#endif
