/* SQLite as an extension sees it: every call goes through the table that the host hands over. */
#ifndef TD_SQLITE_H
#define TD_SQLITE_H
#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3
#endif
