/* A drop-in for msprobe's data2db: the same files with the same rows, and so the same losses. */
#ifndef TD_DATA2DB_H
#define TD_DATA2DB_H
#include "loaders/base/db.h"
#include "loaders/base/progress.h"

typedef struct td_data2db_request {
    const char *data, *output; /* folders */
    td_text options;           /* JSON, or TD_NO_TEXT */
    const td_progress *progress;
} td_data2db_request;

/* `host` is only watched for an interrupt. Appends a JSON summary to `result`. */
int td_data2db(td_db *host, const td_data2db_request *request, td_buffer *result);

#endif
