#include "loaders/formats/curves/marks.h"

#include "loaders/formats/curves/dialects.h"

#include <stdint.h>

static bool has_mark(const td_marks *marks, td_text text) {
    for (size_t i = 0; i < marks->count; i++)
        if (td_text_equal(marks->items[i].text, text)) return true;
    return false;
}

void td_marks_init(td_marks *marks, bool with_bars) {
    marks->count = 0;
    for (size_t i = 0; i < td_dialect_count && marks->count < TD_MOST_MARKS; i++) {
        td_text text = td_text_of(td_dialects[i].mark);
        if (has_mark(marks, text) || (td_dialects[i].kind == TD_PROGRESS_BAR && !with_bars))
            continue;
        struct td_mark *mark = &marks->items[marks->count++];
        mark->text = text;
        mark->rare_at = td_text_trim(text).size - 1;
        memset(&mark->first, text.data[0], sizeof mark->first);
        memset(&mark->rare, text.data[mark->rare_at], sizeof mark->rare);
    }
}

static td_block block_at(const char *at) {
    td_block block;
    memcpy(&block, at, sizeof block);
    return block;
}

static bool is_zero(td_block block) {
    uint64_t halves[2];
    memcpy(halves, &block, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

static bool begins_mark(const td_marks *marks, const char *at) {
    for (const struct td_mark *mark = marks->items; mark < marks->items + marks->count; mark++)
        if (*at == mark->text.data[0] && memcmp(at, mark->text.data, mark->text.size) == 0)
            return true;
    return false;
}

/* Two characters of each mark are compared at 16 places at once. The padding after the window lets
 * that read past the end of `text`, for marks of up to 16 characters. */
const char *td_marks_find(const td_marks *marks, td_text text) {
    const char *end = td_text_end(text);
    for (const char *at = text.data; at < end; at += sizeof(td_block)) {
        td_block block = block_at(at);
        td_block hits = {0};
        for (const struct td_mark *mark = marks->items; mark < marks->items + marks->count; mark++)
            hits |= (td_block)(block == mark->first) &
                    (td_block)(block_at(at + mark->rare_at) == mark->rare);
        if (is_zero(hits)) continue;
        for (size_t i = 0; i < sizeof hits && at + i < end; i++)
            if (hits[i] && begins_mark(marks, at + i)) return at + i;
    }
    return NULL;
}
