#include "loaders/read/lenient/encoding.h"

const char *td_encoding_of(td_text head) {
    bool is_utf16 = td_text_starts_with(head, "\xff\xfe") || td_text_starts_with(head, "\xfe\xff");
    return is_utf16 ? "UTF-16" : NULL; /* iconv takes the byte order from the mark */
}

size_t td_encoding_utf8_mark_size(td_text head) {
    static const char mark[] = "\xef\xbb\xbf";
    return td_text_starts_with(head, mark) ? strlen(mark) : 0;
}

/* Every other byte of ASCII in UTF-16 is NUL. */
bool td_encoding_is_unmarked_utf16(td_text head) {
    if (head.size < 4) return false;
    const char *at = head.data;
    return (at[0] && !at[1] && at[2] && !at[3]) || (!at[0] && at[1] && !at[2] && at[3]);
}
