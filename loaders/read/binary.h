/* A binary file, read at offsets that it has itself supplied and that are therefore never trusted.
 * It is read, not mapped: it may shrink under us. */
#ifndef TD_BINARY_H
#define TD_BINARY_H
#include "loaders/base/error.h"
#include "loaders/base/text.h"

typedef struct td_binary {
    int descriptor;
    int64_t size;
} td_binary;

/* A stretch of a file. */
typedef struct td_extent {
    int64_t start, size;
} td_extent;

/* Call td_binary_close whatever the result. */
int td_binary_open(td_binary *file, const char *path, td_error *err);
void td_binary_close(td_binary *file);

/* TD_DAMAGED unless all of `extent` is in the file. */
int td_binary_check(const td_binary *file, td_extent extent, td_error *err);
int td_binary_read(const td_binary *file, td_extent extent, void *into, td_error *err);
/* The same into new memory. The caller limits the size, and frees it whatever the result. */
int td_binary_fetch(const td_binary *file, td_extent extent, char **bytes, td_error *err);

#endif
