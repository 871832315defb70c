/* msproftx: the user's marks and ranges, of mstx and of the older interface. */
#ifndef TD_RAW_MARKS_H
#define TD_RAW_MARKS_H
#include "loaders/formats/ascend_raw/decoder.h"

/* Call it after the last device. */
void td_raw_read_marks(td_raw *raw);

#endif
