/* The files that a load leaves out, although they look like input. */
#ifndef TD_UNREAD_H
#define TD_UNREAD_H
#include "loaders/load/search.h"

/* For a file that the search ignored: sets `why` to what the user should know of it, or its message
 * to "" if the file is of no interest. Yields SQLITE_OK or SQLITE_NOMEM. */
int td_unread_explain(const td_discovery *discovery, const char *path, td_error *why);

#endif
