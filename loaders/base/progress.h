/* How a program that links trenddb in can watch a load. */
#ifndef TD_PROGRESS_H
#define TD_PROGRESS_H
#include <stdint.h>

/* Bind one, with sqlite3_bind_pointer and this type, as an extra last argument of trend_load or
 * trend_data2db. */
#define TD_PROGRESS_POINTER "trenddb-progress"

typedef struct td_progress {
    /* Called often, on the calling thread. It must not use the connection. */
    void (*report)(void *context, int64_t bytes_read, int64_t bytes_in_all);
    void *context;
} td_progress;

#endif
