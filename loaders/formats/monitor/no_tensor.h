/* The monitor writes `nan` throughout where there was no tensor, such as for the gradient of an
 * integer input. A real NaN has a shape or a count of NaNs, in a file that has such a column. */
#ifndef TD_NO_TENSOR_H
#define TD_NO_TENSOR_H
#include "loaders/records/record.h"

bool td_monitor_is_no_tensor(const td_row *row, bool has_shapes);

#endif
