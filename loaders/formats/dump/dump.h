/* dump.json and debug.json, which differ only in their entries. */
#ifndef TD_DUMP_H
#define TD_DUMP_H
#include "loaders/formats/format.h"

extern const td_format td_dump_format;

#endif
