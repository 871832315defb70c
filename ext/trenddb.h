/* What a program that links trenddb in, such as the command, needs to know. */
#ifndef TD_TRENDDB_H
#define TD_TRENDDB_H
#include <sqlite3.h>

#define TD_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

/* The entry point, for `.load` and for sqlite3_auto_extension. With the static library, a program
 * may also call it on a connection, with NULL for `api`. After a failure, `*message` tells the
 * cause and is to be freed with sqlite3_free. */
__attribute__((visibility("default"))) int sqlite3_trenddb_init(sqlite3 *db, char **message,
                                                                const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
