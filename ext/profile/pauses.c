#include "ext/profile/pauses.h"

#include <stdlib.h>

int td_pauses_add(td_pauses *pauses, const td_host_event *call) {
    if (call->end == TD_NEVER) return SQLITE_OK;
    if (!TD_RESERVE(pauses->calls, pauses->capacity, pauses->count + 1)) return SQLITE_NOMEM;
    pauses->calls[pauses->count++] = *call;
    return SQLITE_OK;
}

void td_pauses_keep_training_thread(td_pauses *pauses) {
    size_t kept = 0;
    for (size_t i = 0; i < pauses->count; i++)
        if (pauses->calls[i].thread->has_steps) pauses->calls[kept++] = pauses->calls[i];
    pauses->count = kept;
}

static int outermost_first(const void *first, const void *second) {
    const td_host_event *a = first, *b = second;
    if (a->start != b->start) return TD_COMPARE(a->start, b->start);
    return a->end != b->end ? TD_COMPARE(b->end, a->end) : TD_COMPARE(a->id, b->id);
}

void td_pauses_seal(td_pauses *pauses) {
    if (pauses->count == 0) return;
    qsort(pauses->calls, pauses->count, sizeof *pauses->calls, outermost_first);
    size_t kept = 1;
    for (size_t i = 1; i < pauses->count; i++) {
        td_host_event call = pauses->calls[i];
        td_host_event *last = &pauses->calls[kept - 1];
        if (call.end > last->end) {
            if (call.start < last->end) call.start = last->end;
            pauses->calls[kept++] = call;
        } else if (last->type->kind == TD_PYTHON && call.type->kind != TD_PYTHON) {
            *last = call; /* a frame only wraps it, and it is there with or without stacks */
        }
    }
    pauses->count = kept;
}

void td_pauses_free(td_pauses *pauses) {
    free(pauses->calls);
    *pauses = (td_pauses){0};
}

static size_t first_to_reach(const td_pauses *pauses, int64_t time) {
    size_t low = 0;
    for (size_t high = pauses->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pauses->calls[middle].end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

td_pause_total td_pauses_during(const td_pauses *pauses, int64_t start, int64_t end) {
    td_pause_total total = {0};
    for (size_t i = first_to_reach(pauses, start); i < pauses->count; i++) {
        const td_host_event *call = &pauses->calls[i];
        if (call->start >= end) break;
        total.within_ns += td_overlap_ns(call, start, end);
        total.whole_ns += call->end - call->start;
        if (!total.longest || call->end - call->start > total.longest->end - total.longest->start)
            total.longest = call;
    }
    return total;
}
