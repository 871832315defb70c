#include "loaders/base/ranges.h"

#include "loaders/base/number.h"

#include <stdlib.h>

#define OPEN_END INT64_MAX

static int compare_first(const void *a, const void *b) {
    return td_compare_ints(((const td_range *)a)->first, ((const td_range *)b)->first);
}

static void merge_neighbours(td_ranges *ranges) {
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_first);
    td_range *kept = ranges->items;
    for (const td_range *next = kept + 1; next < ranges->items + ranges->count; next++) {
        if (next->first - 1 > kept->last)
            *++kept = *next;
        else if (next->last > kept->last)
            kept->last = next->last;
    }
    ranges->count = (size_t)(kept - ranges->items) + 1;
}

static bool parse_range(td_text text, bool is_signed, td_range *range) {
    bool is_negative = is_signed && td_text_cut_prefix(&text, "-");
    if (!td_parse_digits(td_text_trim(td_text_take_first(&text, '-')), &range->first)) return false;
    if (is_negative) range->first = -range->first;
    range->last = text.data ? OPEN_END : range->first;
    text = td_text_trim(text);
    return (text.size == 0 || td_parse_digits(text, &range->last)) && range->first <= range->last;
}

static int parse(td_ranges *ranges, td_text text, bool is_signed) {
    do {
        if (!TD_RESERVE(ranges->items, ranges->capacity, ranges->count + 1)) return SQLITE_NOMEM;
        if (!parse_range(td_text_take_first(&text, ','), is_signed, &ranges->items[ranges->count]))
            return TD_MISUSE;
        ranges->count++;
    } while (text.data);
    merge_neighbours(ranges);
    return SQLITE_OK;
}

int td_ranges_parse(td_ranges *ranges, td_text text) {
    return parse(ranges, text, false);
}

int td_ranges_parse_signed(td_ranges *ranges, td_text text) {
    return parse(ranges, text, true);
}

int td_ranges_add(td_ranges *ranges, const td_ranges *more) {
    if (more->count == 0) ranges->count = 0;
    if (ranges->count == 0) return SQLITE_OK;
    if (!TD_RESERVE(ranges->items, ranges->capacity, ranges->count + more->count))
        return SQLITE_NOMEM;
    memcpy(ranges->items + ranges->count, more->items, more->count * sizeof *more->items);
    ranges->count += more->count;
    merge_neighbours(ranges);
    return SQLITE_OK;
}

static bool contain_range(const td_ranges *ranges, td_range range) {
    for (size_t i = 0; i < ranges->count; i++)
        if (ranges->items[i].first <= range.first && range.last <= ranges->items[i].last)
            return true;
    return ranges->count == 0;
}

bool td_ranges_contain(const td_ranges *ranges, int64_t value) {
    return contain_range(ranges, (td_range){value, value});
}

bool td_ranges_cover(const td_ranges *outer, const td_ranges *inner) {
    for (size_t i = 0; i < inner->count; i++)
        if (!contain_range(outer, inner->items[i])) return false;
    return inner->count > 0 || outer->count == 0;
}

void td_ranges_write(const td_ranges *ranges, td_buffer *out) {
    for (size_t i = 0; i < ranges->count; i++) {
        td_range range = ranges->items[i];
        if (i > 0) td_buffer_add_char(out, ',');
        td_buffer_add_int(out, range.first);
        if (range.last > range.first) td_buffer_add_char(out, '-');
        if (range.last > range.first && range.last != OPEN_END) td_buffer_add_int(out, range.last);
    }
}

void td_ranges_free(td_ranges *ranges) {
    free(ranges->items);
    *ranges = (td_ranges){0};
}
