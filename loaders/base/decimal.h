/* A decimal number as it was written, and the double nearest to it. */
#ifndef TD_DECIMAL_H
#define TD_DECIMAL_H
#include "loaders/base/text.h"

#include <stdint.h>

/* The value is `digits`, read as an integer, times ten to the `exponent`. */
typedef struct td_decimal {
    td_text digits; /* may hold the decimal point, which is not counted */
    int64_t exponent;
    uint64_t integer; /* `digits`, unless they overflow it */
    bool overflows;
} td_decimal;

/* Correctly rounded. */
double td_decimal_to_double(const td_decimal *number);

#endif
