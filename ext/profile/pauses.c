#include "ext/profile/pauses.h"

#include <stdlib.h>

int td_pauses_add(td_pauses *self, const td_host_event *call) {
    if (call->end == TD_NEVER) return SQLITE_OK;
    if (!TD_RESERVE(self->calls, self->capacity, self->count + 1)) return SQLITE_NOMEM;
    self->calls[self->count++] = *call;
    return SQLITE_OK;
}

void td_pauses_keep_training_thread(td_pauses *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->calls[i].thread->has_steps) self->calls[kept++] = self->calls[i];
    self->count = kept;
}

static int outermost_first(const void *first, const void *second) {
    const td_host_event *a = first, *b = second;
    if (a->start != b->start) return TD_COMPARE(a->start, b->start);
    return a->end != b->end ? TD_COMPARE(b->end, a->end) : TD_COMPARE(a->id, b->id);
}

void td_pauses_seal(td_pauses *self) {
    if (self->count == 0) return;
    qsort(self->calls, self->count, sizeof *self->calls, outermost_first);
    size_t kept = 1;
    for (size_t i = 1; i < self->count; i++) {
        td_host_event call = self->calls[i];
        td_host_event *last = &self->calls[kept - 1];
        if (call.end > last->end) {
            if (call.start < last->end) call.start = last->end;
            self->calls[kept++] = call;
        } else if (last->type->kind == TD_PYTHON && call.type->kind != TD_PYTHON) {
            *last = call; /* a frame only wraps it, and it is there with or without stacks */
        }
    }
    self->count = kept;
}

void td_pauses_free(td_pauses *self) {
    free(self->calls);
    *self = (td_pauses){0};
}

static size_t first_to_reach(const td_pauses *self, int64_t time) {
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->calls[middle].end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

td_pause_total td_pauses_during(const td_pauses *self, int64_t start, int64_t end) {
    td_pause_total total = {0};
    for (size_t i = first_to_reach(self, start); i < self->count; i++) {
        const td_host_event *call = &self->calls[i];
        if (call->start >= end) break;
        total.within_ns += td_overlap_ns(call, start, end);
        total.whole_ns += call->end - call->start;
        if (!total.longest || call->end - call->start > total.longest->end - total.longest->start)
            total.longest = call;
    }
    return total;
}
