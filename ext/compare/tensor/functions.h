/* The SQL functions on tensor files. */
#ifndef TD_TENSOR_FUNCTIONS_H
#define TD_TENSOR_FUNCTIONS_H
#include "ext/glue/table_function.h"

extern const td_table_function td_tensor_elements, td_tensor_diff;

/* NULL, or text with a NUL in it, is no path. */
int td_argument_path(sqlite3_value *value, const char **path, td_error *err);

#endif
