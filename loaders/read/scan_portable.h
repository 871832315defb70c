/* The marks of scan.h on any processor, from two words of eight bytes. */
#ifndef TD_SCAN_PORTABLE_H
#define TD_SCAN_PORTABLE_H
#include "loaders/base/word.h"

/* Only the top bit of each byte counts here. */
static inline unsigned td_word_marks(uint64_t word, char a, char b) {
    uint64_t ascii = word & TD_EACH_BYTE(0x7F);
    uint64_t is_not_a = (ascii ^ TD_EACH_BYTE(a)) + TD_EACH_BYTE(0x7F);
    uint64_t is_not_b = (ascii ^ TD_EACH_BYTE(b)) + TD_EACH_BYTE(0x7F);
    uint64_t is_printable = ascii + TD_EACH_BYTE(0x80 - ' ');
    uint64_t tops = (word | ~(is_not_a & is_not_b & is_printable)) & TD_EACH_BYTE(0x80);
    return (unsigned)(tops * UINT64_C(0x0002040810204081) >> 56); /* gathers the top bits */
}

static inline unsigned td_portable_marks(const char *at, char a, char b) {
    return td_word_marks(td_word_at(at), a, b) | td_word_marks(td_word_at(at + 8), a, b) << 8;
}

#endif
