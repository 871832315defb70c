#include "loaders/base/decimal.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_POWER = 280,  /* ten to plus or minus this, times any integer, is a normal double */
    DECISIVE_DIGITS = 768 /* digits beyond these can only break a tie in rounding to a double */
};

/* `fraction` times two to the `exponent`. The fraction has 124 bits, and falls short of the truth
 * by less than 2^10: each step from one power to the next drops at most two units. */
typedef struct power {
    __uint128_t fraction;
    int exponent;
} power;

static power powers_of_ten[2 * LARGEST_POWER + 1];

static power normalize(__uint128_t fraction, int exponent) {
    for (; fraction >> 124; exponent++)
        fraction >>= 1;
    return (power){fraction, exponent};
}

__attribute__((constructor)) static void compute_powers_of_ten(void) {
    power *ten_to = powers_of_ten + LARGEST_POWER;
    ten_to[0] = (power){(__uint128_t)1 << 123, -123};
    for (int n = 0; n < LARGEST_POWER; n++) {
        ten_to[n + 1] = normalize(ten_to[n].fraction * 10, ten_to[n].exponent);
        ten_to[-n - 1] = normalize(ten_to[-n].fraction * 16 / 10, ten_to[-n].exponent - 4);
    }
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double result;
    memcpy(&result, &bits, sizeof result);
    return result;
}

/* Multiplies out to about 123 bits, of which the last dozen are in doubt. False if that could
 * change the rounding, which in practice takes an exact tie. */
static bool convert_quickly(uint64_t integer, power scale, double *value) {
    const uint64_t doubt = 1 << 12;
    int shift = __builtin_clzll(integer);
    __uint128_t factor = integer << shift;
    __uint128_t product =
        factor * (uint64_t)(scale.fraction >> 64) + (factor * (uint64_t)scale.fraction >> 64);

    /* Each bound is cut to its upper half, with the last bit set to show that more follows. */
    double below = (double)(int64_t)((uint64_t)((product - 1) >> 64) | 1);
    double above = (double)(int64_t)((uint64_t)((product + doubt) >> 64) | 1);
    *value = below * power_of_two(scale.exponent + 128 - shift);
    return below == above;
}

/* strtod reads the locale's decimal point, so it is given a number that has none. */
static double convert_slowly(const td_decimal *number) {
    char plain[DECISIVE_DIGITS + 32];
    size_t size = 0;
    int64_t exponent = number->exponent;
    bool dropped_any = false;
    for (size_t i = 0; i < number->digits.size; i++) {
        char digit = number->digits.data[i];
        if (digit == '.' || (digit == '0' && size == 0)) continue;
        if (size < DECISIVE_DIGITS) {
            plain[size++] = digit;
        } else {
            dropped_any |= digit != '0';
            exponent++;
        }
    }
    (void)snprintf(plain + size, sizeof plain - size, "%de%lld", dropped_any,
                   (long long)exponent - 1);
    return strtod(plain, NULL);
}

double td_decimal_to_double(const td_decimal *number) {
    double value = 0;
    if (number->overflows || llabs(number->exponent) > LARGEST_POWER) return convert_slowly(number);
    if (number->integer == 0) return 0;
    power scale = powers_of_ten[LARGEST_POWER + number->exponent];
    return convert_quickly(number->integer, scale, &value) ? value : convert_slowly(number);
}
