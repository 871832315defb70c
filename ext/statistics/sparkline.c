/* trend_sparkline: one character for each value, in the order of the rows. */
#include "ext/statistics/statistic.h"

#include <math.h>
#include <stdlib.h>

static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
enum { LEVELS = TD_COUNT(blocks), FLAT_LEVEL = 3 };

/* The frame is values[start] up to values[end]. */
typedef struct series {
    td_wide *values;
    size_t start, end, capacity;
} series;

static bool add_row(td_frame *frame, const td_wide *row) {
    series *line = td_frame_state(frame);
    if (!TD_RESERVE(line->values, line->capacity, line->end + 1)) return false;
    line->values[line->end++] = row[0];
    return true;
}

static bool remove_row(td_frame *frame, const td_wide *row) {
    (void)row;
    series *line = td_frame_state(frame);
    if (line->start == line->end) return true;
    line->start++;
    size_t count = line->end - line->start;
    if (line->start >= count) {
        memcpy(line->values, line->values + line->start, count * sizeof *line->values);
        line->start = 0;
        line->end = count;
    }
    return true;
}

static void release(td_frame *frame) {
    series *line = td_frame_state(frame);
    free(line->values);
}

static const char *character_for(td_wide value, td_wide min, td_wide max) {
    if (isinf(td_narrow(value))) return td_narrow(value) > 0 ? "↑" : "↓";
    if (!td_less(min, max)) return blocks[FLAT_LEVEL];
    td_wide share = td_div(td_sub(value, min), td_sub(max, min));
    int level = (int)(td_narrow(share) * LEVELS);
    return blocks[level < LEVELS ? level : LEVELS - 1];
}

static void answer_sparkline(sqlite3_context *context, td_frame *frame) {
    const series *line = td_frame_state(frame);
    if (line->start == line->end) return;

    td_wide min = td_widen(INFINITY);
    td_wide max = td_widen(-INFINITY);
    for (size_t i = line->start; i < line->end; i++) {
        td_wide value = line->values[i];
        if (isinf(td_narrow(value))) continue;
        min = td_least(min, value);
        max = td_greatest(max, value);
    }
    td_buffer out = {0};
    for (size_t i = line->start; i < line->end; i++)
        td_buffer_add_string(&out, character_for(line->values[i], min, max));
    td_result_buffer(context, &out);
}

static const td_frame_store store = {
    .state_size = sizeof(series),
    .takes_infinities = true,
    .add = add_row,
    .remove = remove_row,
    .release = release,
};

const td_aggregate td_sparkline_statistics[] = {
    {"trend_sparkline", 1, NULL, &store, answer_sparkline},
    {0},
};
