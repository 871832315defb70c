#include "loaders/base/sqlite.h"

/* The table of SQLite's functions, which the entry point sets. */
SQLITE_EXTENSION_INIT1
