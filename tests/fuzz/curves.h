/* What the targets for curves share. */
#ifndef TD_FUZZ_CURVES_H
#define TD_FUZZ_CURVES_H
#include "tests/fuzz/fuzz.h"

/* Loads `contents` as the file `name` of `format`, and requires that what is stored is sound. */
void fuzz_curves(const char *name, const char *format, td_text contents);

#endif
