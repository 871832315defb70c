#include "loaders/profile/streams.h"

#include "loaders/base/db.h"
#include "loaders/base/number.h"

#include <stdlib.h>

/* Work of one step that follows each other on a stream, from its first start to its last. */
typedef struct td_stream_run {
    int64_t lane, first, last, step;
} run;

static int compare_runs(const void *a, const void *b) {
    const run *left = a;
    const run *right = b;
    if (left->lane != right->lane) return td_compare_ints(left->lane, right->lane);
    if (left->first != right->first) return td_compare_ints(left->first, right->first);
    return td_compare_ints(left->step, right->step);
}

td_streams td_streams_make(size_t budget, td_error *err) {
    return (td_streams){.work = td_sorter_make(sizeof(run), compare_runs, budget, err)};
}

int td_streams_add(td_streams *streams, int64_t lane, int64_t start, int64_t step) {
    return td_sorter_add(&streams->work, &(run){lane, start, start, step});
}

static int order_by_time(td_streams *streams) {
    run *all = streams->by_time = calloc(streams->count + 1, sizeof *all);
    if (!all) return SQLITE_NOMEM;
    for (size_t i = 0; i < streams->count; i++)
        all[i] = (run){.first = streams->runs[i].first, .step = streams->runs[i].step};
    qsort(all, streams->count, sizeof *all, compare_runs);
    for (size_t i = 1; i < streams->count; i++)
        if (all[i].step < all[i - 1].step) all[i].step = all[i - 1].step;
    return SQLITE_OK;
}

int td_streams_seal(td_streams *streams) {
    run next;
    int rc;
    while ((rc = td_sorter_next(&streams->work, &next)) == SQLITE_ROW) {
        if (!TD_RESERVE(streams->runs, streams->capacity, streams->count + 1)) return SQLITE_NOMEM;
        if (streams->count > 0) {
            run *latest = &streams->runs[streams->count - 1];
            if (latest->lane == next.lane && latest->step == next.step) {
                latest->last = next.last;
                continue;
            }
        }
        streams->runs[streams->count++] = next;
    }
    td_sorter_free(&streams->work);
    return rc == SQLITE_DONE ? order_by_time(streams) : rc;
}

/* How many of the sorted runs are on an earlier lane, or on this one and have begun by `time`. */
static size_t count_begun(const run *runs, size_t count, int64_t lane, int64_t time) {
    run key = {lane, time, time, INT64_MAX};
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare_runs(&runs[middle], &key) <= 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static const run *run_on(const td_streams *streams, size_t index, int64_t lane) {
    return index < streams->count && streams->runs[index].lane == lane ? &streams->runs[index]
                                                                       : NULL;
}

int64_t td_streams_step_of(const td_streams *streams, const td_event *work, bool *is_guess) {
    size_t begun = count_begun(streams->runs, streams->count, work->lane, work->start);
    const run *before = begun > 0 ? run_on(streams, begun - 1, work->lane) : NULL;
    const run *after = run_on(streams, begun, work->lane);
    *is_guess = false;
    if (before && work->start <= before->last) return before->step;
    /* It has a launch, which must have come before the recording began. */
    if (!before && work->link != TD_NO_INT) return TD_NO_STEP;

    /* Otherwise it is taken to be of the latest step that the device has begun. */
    begun = count_begun(streams->by_time, streams->count, 0, work->start);
    int64_t step = begun > 0 ? streams->by_time[begun - 1].step : TD_NO_STEP;
    if (after && after->step != TD_NO_STEP && after->step < step) step = after->step;
    *is_guess = true;
    return step;
}

void td_streams_free(td_streams *streams) {
    td_sorter_free(&streams->work);
    free(streams->runs);
    free(streams->by_time);
}
