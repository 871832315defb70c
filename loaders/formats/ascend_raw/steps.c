#include "loaders/formats/ascend_raw/steps.h"

#include "loaders/base/number.h"
#include "loaders/formats/ascend_raw/stream.h"
#include "loaders/formats/ascend_raw/task.h"

enum { POINT = 10, FLIP = 14 };
enum { MODEL_START, MODEL_END, FORWARD_START, BACKWARD_END, ITERATION_END };
enum { MARK = 11, RANGE = 12, STEP_START = 60000, STEP_END };
enum { OF_STEP, OF_GRAPH, OF_MARK };

typedef struct point {
    uint64_t tick;
    uint16_t stream, task, tag;
} point;

typedef struct iteration {
    uint64_t model;
    int64_t number;
    uint64_t start, forward, backward; /* ticks; the last two may be 0 */
    bool is_open, is_model_run;        /* is_model_run: MODEL_START opened it */
} iteration;

typedef struct tracks {
    td_raw *raw;
    td_raw_queue *runs;
    td_raw_queue points; /* by what they are of, which one that is, and time */
} tracks;

static void read_flip(tracks *self, const uint8_t *at) {
    td_raw_task flip = {
        .side = TD_RAN,
        .start = td_u64(at + 8),
        .device = (uint16_t)self->raw->device.device,
        .stream = td_u16(at + 16),
        .id = td_u16(at + 22),
        .is_flip = true,
        .is_wrap = td_u16(at + 18) != TD_RAW_DESTROYED,
    };
    td_raw_queue_task(self->runs, &flip);
}

static void read_track(void *context, const td_raw_record *record) {
    tracks *self = context;
    const td_raw *raw = self->raw;
    const uint8_t *at = record->bytes;
    if (at[1] == FLIP) read_flip(self, at);
    if (at[1] != POINT) return;
    point next = {td_u64(at + 8), td_u16(at + 32), td_u16(at + 34), td_u16(at + 36)};
    uint64_t index = td_u64(at + 16);
    bool has_range_tag = raw->host.has_range_tag || raw->device.has_range_tag;
    if (next.tag <= ITERATION_END)
        td_raw_push(&self->points, (td_raw_key){OF_GRAPH, td_u64(at + 24), next.tick}, &next);
    else if ((next.tag == STEP_START || next.tag == STEP_END) && index < TD_INT_LIMIT)
        td_raw_push(&self->points, (td_raw_key){OF_STEP, index, next.tick}, &next);
    else if (next.tag == MARK || (next.tag == RANGE && has_range_tag))
        td_raw_push(&self->points, (td_raw_key){OF_MARK, index, next.tick}, &next);
}

static void time_arg(td_raw *raw, const char *key, uint64_t tick) {
    long long ns = tick ? td_raw_time(&raw->device.clock, tick) : TD_NO_INT;
    td_raw_text_arg(raw, key,
                    ns < 0 ? td_text_of("N/A")
                           : td_raw_format(raw, "%lld.%03lld", ns / 1000, ns % 1000));
}

/* A span of the step trace, such as "FP_BP Time 3". The iteration itself is a step. */
static void add_span(td_raw *raw, const iteration *of, const char *what, uint64_t start,
                     uint64_t end) {
    bool is_whole = strcmp(what, "Iteration Time") == 0;
    td_event event = td_event_make(is_whole ? TD_STEP : TD_DERIVED);
    event.name =
        td_raw_format(raw, "%s %lld", is_whole ? "Iteration" : what, (long long)of->number);
    event.category = td_text_of(what);
    event.device = raw->device.device;
    event.start = td_raw_time(&raw->device.clock, start);
    event.dur = td_raw_duration(&raw->device.clock, start, end);
    if (is_whole) event.step = of->number;
    td_raw_int_arg(raw, "Iteration ID", of->number);
    td_raw_real_arg(raw, td_raw_format(raw, "%s(us)", what).data, (double)event.dur / 1000);
    td_raw_add(raw, &event, "Ascend Hardware",
               td_raw_format(raw, "Step Trace(Model ID:%llu)", (unsigned long long)of->model));
}

static void close_iteration(td_raw *raw, iteration *open, uint64_t end) {
    if (!open->is_open) return;
    time_arg(raw, "FP Start", open->forward);
    time_arg(raw, "BP End", open->backward);
    time_arg(raw, "Iteration End", end);
    add_span(raw, open, "Iteration Time", open->start, end);
    if (open->forward && open->backward >= open->forward) {
        time_arg(raw, "FP Start", open->forward);
        time_arg(raw, "BP End", open->backward);
        add_span(raw, open, "FP_BP Time", open->forward, open->backward);
    }
    if (open->backward) {
        time_arg(raw, "BP End", open->backward);
        time_arg(raw, "Iteration End", end);
        add_span(raw, open, "Iteration Refresh", open->backward, end);
    }
    open->is_open = open->is_model_run = false;
    open->number++;
}

static void open_iteration(iteration *last, const point *at) {
    *last = (iteration){last->model, last->number, at->tick, .is_open = true,
                        .is_model_run = at->tag == MODEL_START};
}

static void follow_iteration(td_raw *raw, iteration *open, const point *next) {
    bool is_end = next->tag == STEP_END || next->tag == ITERATION_END ||
                  (next->tag == MODEL_END && open->is_model_run);
    bool is_start = next->tag == STEP_START || next->tag == ITERATION_END ||
                    (next->tag == MODEL_START && !open->is_model_run);
    if (is_end) close_iteration(raw, open, next->tick);
    if (is_start) open_iteration(open, next);
    if (next->tag == FORWARD_START && !open->forward) open->forward = next->tick;
    if (next->tag == BACKWARD_END) open->backward = next->tick;
}

static bool take_point(td_raw_queue *points, td_raw_key of, point *next) {
    const td_raw_key *key = td_raw_peek(points);
    return key && key->a == of.a && key->b == of.b && td_raw_take(points, next);
}

/* One point is an instant, and two are a range. */
static void note_mark(td_raw *raw, td_raw_queue *points, td_raw_key of) {
    const td_raw_clock *clock = &raw->device.clock;
    point first;
    point last;
    if (!take_point(points, of, &first)) return;
    if (!take_point(points, of, &last)) last = first;
    td_raw_put(raw, (td_raw_note){TD_RAW_MARK_COPY, .a = of.b},
               TD_TUPLE(td_int(td_raw_time(clock, first.tick)),
                        td_int(td_raw_duration(clock, first.tick, last.tick)),
                        td_int(raw->device.device), td_int(first.stream), td_int(first.task)));
}

static void add_iterations(td_raw *raw, td_raw_queue *points, td_raw_key of) {
    iteration open = {.model = of.a == OF_GRAPH ? of.b : TD_RAW_NONE, .number = 1};
    for (point next; take_point(points, of, &next); td_raw_release(raw)) {
        if (of.a == OF_STEP) open.number = (int64_t)of.b;
        follow_iteration(raw, &open, &next);
    }
}

void td_raw_read_steps(td_raw *raw, td_raw_queue *runs) {
    tracks self = {raw, runs, td_raw_queue_make(raw, sizeof(point))};
    td_raw_read(raw, raw->device.device, TD_TS_TRACK, read_track, &self);
    for (const td_raw_key *key; (key = td_raw_peek(&self.points));) {
        if (key->a == OF_MARK)
            note_mark(raw, &self.points, *key);
        else
            add_iterations(raw, &self.points, *key);
    }
    td_raw_queue_free(&self.points);
}
