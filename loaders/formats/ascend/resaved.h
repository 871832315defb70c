/* What pandas or a spreadsheet leaves in a profiler's table that it saves again. */
#ifndef TD_RESAVED_H
#define TD_RESAVED_H
#include "loaders/base/text.h"

#include <stdint.h>

/* How far a time may be off, judging by the digits of its `cell`, which is in microseconds. 0 if it
 * has all that a profiler writes. */
int64_t td_rounding_of(td_text cell, int64_t time_ns);
bool td_is_totals_label(td_text cell);

#endif
