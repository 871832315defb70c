/* The marks of scan.h on 64-bit Arm. Its comparisons are signed: what is not ASCII is negative. */
#ifndef TD_SCAN_NEON_H
#define TD_SCAN_NEON_H
#include <arm_neon.h>

static inline unsigned td_neon_marks(const char *at, char a, char b) {
    int8x16_t bytes = vld1q_s8((const int8_t *)at);
    uint8x16_t is_a = vceqq_s8(bytes, vdupq_n_s8((int8_t)a));
    uint8x16_t is_b = vceqq_s8(bytes, vdupq_n_s8((int8_t)b));
    uint8x16_t is_odd = vcltq_s8(bytes, vdupq_n_s8(' '));

    /* Each lane keeps its own bit, and three rounds of adding neighbours gather them. */
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t sums = vandq_u8(vorrq_u8(vorrq_u8(is_a, is_b), is_odd), bits);
    sums = vpaddq_u8(sums, sums);
    sums = vpaddq_u8(sums, sums);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u16(vreinterpretq_u16_u8(sums), 0);
}

#endif
