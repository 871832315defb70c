/* The inner loops of the readers, eight bytes at a time. They rely on the NUL padding after an
 * input window: each stops at a NUL, and may read a little beyond the byte that it stops at. */
#ifndef TD_SCAN_H
#define TD_SCAN_H
#include <stdint.h>
#include <string.h>

#define TD_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The first byte of the text is the lowest of the word. */
static inline uint64_t td_scan_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* The first byte that is `a` or `b`, a control character, or not ASCII. */
static inline const char *td_scan_plain(const char *at, unsigned char a, unsigned char b) {
    for (;; at += 8) {
        /* Each term sets the top bit of the first byte of its kind, and of none before it. */
        uint64_t word = td_scan_word(at);
        uint64_t is_a = (word ^ TD_EACH_BYTE(a)) - TD_EACH_BYTE(1);
        uint64_t is_b = (word ^ TD_EACH_BYTE(b)) - TD_EACH_BYTE(1);
        uint64_t is_control = word - TD_EACH_BYTE(' ');
        uint64_t stops = (is_a | is_b | is_control | word) & TD_EACH_BYTE(0x80);
        if (stops) return at + __builtin_ctzll(stops) / 8;
    }
}

/* The first byte that is not a space. */
static inline const char *td_scan_spaces(const char *at) {
    for (;; at += 8) {
        uint64_t others = td_scan_word(at) ^ TD_EACH_BYTE(' ');
        if (others) return at + __builtin_ctzll(others) / 8;
    }
}

/* The first byte that is not a digit. */
static inline const char *td_scan_digits(const char *at) {
    for (;; at += 8) {
        uint64_t values = td_scan_word(at) ^ TD_EACH_BYTE('0');
        uint64_t others = ((values + TD_EACH_BYTE(0x80 - 10)) | values) & TD_EACH_BYTE(0x80);
        if (others) return at + __builtin_ctzll(others) / 8;
    }
}

#endif
