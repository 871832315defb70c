/* construct.json: the module that each call ran in. */
#ifndef TD_CONSTRUCT_H
#define TD_CONSTRUCT_H
#include "loaders/base/spill_map.h"
#include "loaders/read/input.h"

typedef struct td_link {
    td_text parent;      /* TD_NO_TEXT for null, which is not the same as "" to data2db */
    int64_t micro_batch; /* or TD_NO_INT */
} td_link;

typedef int td_link_visitor(void *context, td_text key, td_link link);

/* Calls `visit` for each key, in file order. `*is_megatron` tells whether the file numbers
 * micro-batches; a link without a number then belongs to the first. */
int td_construct_scan(const char *path, td_meter *meter, td_link_visitor *visit, void *context,
                      bool *is_megatron, td_error *err);

/* The whole file, for look-up. */
typedef struct td_construct {
    td_spill_map links;
    bool is_megatron;
} td_construct;

int td_construct_read(td_construct *construct, const char *path, td_meter *meter, td_error *err);
/* SQLITE_ROW or SQLITE_DONE. The link is valid until the next call, and may supply its key. */
int td_construct_find(td_construct *construct, td_text key, td_link *link);

#endif
