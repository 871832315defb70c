/* `trenddb msprof` writes into a collection's folder, under the names of msprof's own exports. A
 * hidden list beside such files keeps a later load from taking them for the vendor's. */
#ifndef TD_RAW_OUTPUTS_H
#define TD_RAW_OUTPUTS_H
#include "loaders/base/error.h"

#include <stdbool.h>

int td_own_output_add(const char *path, td_error *err);
int td_own_output_find(const char *path, bool *is_own);

#endif
