/* The inner loops of the readers. They rely on the NUL padding after an input window: each stops
 * at a NUL, and may read a block beyond the byte that it stops at. */
#ifndef TD_SCAN_H
#define TD_SCAN_H
#include "loaders/base/word.h"

/* td_scan_marks(at, a, b) sets bit n if byte n of a block is a stop: `a`, `b`, a control
 * character, or not ASCII. */
#if defined(__SSE2__) && !defined(TD_PORTABLE)
#include "loaders/read/scan_sse2.h"
#define td_scan_marks td_sse2_marks
#elif defined(__AARCH64EL__) && defined(__ARM_NEON) && !defined(TD_PORTABLE)
#include "loaders/read/scan_neon.h"
#define td_scan_marks td_neon_marks
#else
#include "loaders/read/scan_portable.h"
#define td_scan_marks td_portable_marks
#endif

enum { TD_SCAN_BLOCK = 16 };

/* The stops of a text in turn, for where they lie too close to look for each afresh. */
typedef struct td_stops {
    const char *block;
    unsigned marks; /* those that are still to come */
} td_stops;

static inline td_stops td_stops_from(const char *at, char a, char b) {
    return (td_stops){at, td_scan_marks(at, a, b)};
}

static inline const char *td_stops_next(td_stops *stops, char a, char b) {
    while (!stops->marks)
        *stops = td_stops_from(stops->block + TD_SCAN_BLOCK, a, b);
    const char *stop = stops->block + __builtin_ctz(stops->marks);
    stops->marks &= stops->marks - 1;
    return stop;
}

/* The first stop. */
static inline const char *td_scan_plain(const char *at, char a, char b) {
    td_stops stops = td_stops_from(at, a, b);
    return td_stops_next(&stops, a, b);
}

/* The next two meet short runs, on which a word answers sooner than a vector. */

/* The first byte that is not a space. */
static inline const char *td_scan_spaces(const char *at) {
    for (;; at += 8) {
        uint64_t others = td_word_at(at) ^ TD_EACH_BYTE(' ');
        if (others) return at + __builtin_ctzll(others) / 8;
    }
}

/* The first byte that is not a digit. */
static inline const char *td_scan_digits(const char *at) {
    for (;; at += 8) {
        uint64_t others = td_word_non_digits(td_word_at(at));
        if (others) return at + __builtin_ctzll(others) / 8;
    }
}

#endif
