/* Eight bytes of text in one integer, to be worked on at once. */
#ifndef TD_WORD_H
#define TD_WORD_H
#include <stdint.h>
#include <string.h>

#define TD_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

/* The first byte of the text is the lowest of the word. */
static inline uint64_t td_word_at(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* The unsigned number in `size` bytes, 8 at most, of which the first is the lowest. */
static inline uint64_t td_little_endian(const char *bytes, size_t size) {
    uint64_t value = 0;
    while (size > 0)
        value = value << 8 | (unsigned char)bytes[--size];
    return value;
}

/* Sets the top bit of the first byte that is not a digit, and of none before it. */
static inline uint64_t td_word_non_digits(uint64_t word) {
    uint64_t values = word ^ TD_EACH_BYTE('0');
    return ((values + TD_EACH_BYTE(0x80 - 10)) | values) & TD_EACH_BYTE(0x80);
}

#endif
