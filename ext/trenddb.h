/* What a program that links trenddb in, such as the command, needs to know. */
#ifndef TD_TRENDDB_H
#define TD_TRENDDB_H
#include <sqlite3.h>

#define TD_VERSION "0.1.0"

/* The entry point, for `.load` and for sqlite3_auto_extension. */
__attribute__((visibility("default"))) int sqlite3_trenddb_init(sqlite3 *db, char **message,
                                                                const sqlite3_api_routines *api);

#endif
