/* The SQL functions on tensor files. */
#ifndef TD_TENSOR_FUNCTIONS_H
#define TD_TENSOR_FUNCTIONS_H
#include "ext/table_function.h"
#include "loaders/base/buffer.h"

extern const td_table_function td_tensor_elements, td_tensor_diff;

/* NULL, or text with a NUL in it, is no path. */
int td_argument_path(sqlite3_value *value, const char **path, td_error *err);
/* Appends a JSON array. */
void td_add_integers(td_buffer *json, const int64_t *integers, int count);

#endif
