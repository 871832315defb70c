/* The marks of scan.h on x86. Its comparisons are signed: what is not ASCII is negative. */
#ifndef TD_SCAN_SSE2_H
#define TD_SCAN_SSE2_H
#include <emmintrin.h>

static inline unsigned td_sse2_marks(const char *at, char a, char b) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    __m128i is_a = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(a));
    __m128i is_b = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b));
    __m128i is_odd = _mm_cmpgt_epi8(_mm_set1_epi8(' '), bytes);
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_or_si128(is_a, is_b), is_odd));
}

#endif
