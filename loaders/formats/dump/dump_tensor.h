/* The object that describes one tensor in dump.json or debug.json. */
#ifndef TD_DUMP_TENSOR_H
#define TD_DUMP_TENSOR_H
#include "loaders/read/json/json_value.h"
#include "loaders/records/record.h"

/* Room for the texts of one tensor. It starts out zeroed. */
typedef struct td_tensor_reader {
    td_buffer shape, sharding, extra;
    bool may_be_graph_mode; /* the file is a dump without a stack.json */
    td_text not_a_number;   /* a statistic of the latest tensor that was not a number */
} td_tensor_reader;

/* A user's own object may have members called "type" or "shape" too. */
bool td_is_tensor(const td_json_value *value);
/* Fills in all that `tensor` says. The texts are valid until the next call. */
int td_tensor_read(td_tensor_reader *reader, const td_json_value *tensor, td_row *row);
void td_tensor_reader_free(td_tensor_reader *reader);

#endif
