#include "loaders/formats/curves/marks.h"

#include "loaders/formats/curves/dialects.h"

#include <stdint.h>

#define BLOCK sizeof(td_block)
#define STRETCH (4 * BLOCK)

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
        memset(&mark->first, text.data[0], sizeof mark->first);
        memset(&mark->second_last, text.data[text.size - 2], sizeof mark->second_last);
        memset(&mark->last, text.data[text.size - 1], sizeof mark->last);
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

/* Which of 16 places have three characters of the mark. */
static inline td_block may_begin(const struct td_mark *mark, const char *at) {
    const char *last = at + mark->text.size - 1;
    return (td_block)((block_at(at) == mark->first) & (block_at(last - 1) == mark->second_last) &
                      (block_at(last) == mark->last));
}

static bool may_begin_in_stretch(const td_marks *marks, const char *at) {
    td_block hits = {0};
    for (const struct td_mark *mark = marks->items; mark < marks->items + marks->count; mark++)
        hits |= may_begin(mark, at) | may_begin(mark, at + BLOCK) |
                may_begin(mark, at + 2 * BLOCK) | may_begin(mark, at + 3 * BLOCK);
    return !is_zero(hits);
}

static const char *find_in_blocks(const td_marks *marks, const char *at, const char *end) {
    for (; at < end; at += BLOCK) {
        td_block hits = {0};
        for (const struct td_mark *mark = marks->items; mark < marks->items + marks->count; mark++)
            hits |= may_begin(mark, at);
        if (is_zero(hits)) continue;
        for (size_t i = 0; i < BLOCK && at + i < end; i++)
            if (hits[i] && begins_mark(marks, at + i)) return at + i;
    }
    return NULL;
}

/* The padding after the window lets a block reach past the end of `text`. */
const char *td_marks_find(const td_marks *marks, td_text text) {
    const char *at = text.data;
    for (const char *end = td_text_end(text); (size_t)(end - at) >= STRETCH; at += STRETCH) {
        if (!may_begin_in_stretch(marks, at)) continue;
        const char *found = find_in_blocks(marks, at, at + STRETCH);
        if (found) return found;
    }
    return find_in_blocks(marks, at, td_text_end(text));
}
