/* Every format that a load searches for. */
#ifndef TD_FORMAT_LIST_H
#define TD_FORMAT_LIST_H
#include "loaders/formats/format.h"

extern const td_format *const td_formats[];

#endif
