/* The type that statistics are computed in. It holds every INTEGER and every REAL exactly, and no
 * product of four of them overflows or underflows, so nothing needs rescaling. */
#ifndef TD_WIDE_H
#define TD_WIDE_H
#include <float.h>

typedef long double td_wide;

_Static_assert(LDBL_MANT_DIG >= 64 && LDBL_MAX_EXP >= 8 * DBL_MAX_EXP,
               "the statistics need the 80-bit or the 128-bit long double");

#endif
