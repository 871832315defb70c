#include "loaders/store/derive/totals.h"

#include "loaders/base/number.h"
#include "loaders/store/derive/profile.sql.h"
#include "loaders/store/insert/bulk.h"

#include <stdlib.h>

enum { OPEN_TOTALS = 4096, SORTER_BYTES = 6 << 20 };

typedef enum activity { NO_WORK, COMPUTING, COMMUNICATING, RECEIVING } activity;

/* A finished kernel or collective. */
typedef struct device_work {
    int64_t rank, step, start, end;
    int64_t activity;
} device_work;

/* The length of a union of intervals that come in the order of their starts. */
typedef struct busy_time {
    int64_t total, end;
} busy_time;

typedef struct breakdown {
    int64_t rank, step, first, bubble;
    busy_time computing, communication, either;
} breakdown;

/* `type` is a packed row of event_types. */
static activity activity_of(td_text type) {
    enum { NAME, KIND, FIELDS };
    td_field fields[FIELDS];
    td_tuple_unpack(type, fields, FIELDS);
    if (td_text_is(fields[KIND].text, "kernel")) return COMPUTING;
    if (!td_text_is(fields[KIND].text, "comm")) return NO_WORK;
    return td_text_starts_with(fields[NAME].text, "hcom_receive") ? RECEIVING : COMMUNICATING;
}

static int compare_work(const void *a, const void *b) {
    const device_work *left = a;
    const device_work *right = b;
    if (left->rank != right->rank) return td_compare_ints(left->rank, right->rank);
    if (left->step != right->step) return td_compare_ints(left->step, right->step);
    return td_compare_ints(left->start, right->start);
}

static void add_interval(busy_time *busy, const device_work *work) {
    if (work->end <= busy->end) return;
    busy->total += work->end - (work->start > busy->end ? work->start : busy->end);
    busy->end = work->end;
}

static void add_work(breakdown *step, const device_work *work) {
    add_interval(work->activity == COMPUTING ? &step->computing : &step->communication, work);
    add_interval(&step->either, work);
    if (work->activity == RECEIVING) step->bubble += work->end - work->start;
}

/* Without a record of the kernels, only the communication is known. */
static int store_step(td_db *db, int64_t source, const breakdown *step, bool has_kernels) {
    if (!has_kernels)
        return td_db_execute(db, add_communication_only_sql,
                             TD_TUPLE(td_int(source), td_int(step->rank), td_int(step->step),
                                      td_int(step->communication.total), td_int(step->bubble)));
    return td_db_execute(db, add_breakdown_sql,
                         TD_TUPLE(td_int(source), td_int(step->rank), td_int(step->step),
                                  td_int(step->computing.total), td_int(step->communication.total),
                                  td_int(step->either.total), td_int(step->first),
                                  td_int(step->either.end), td_int(step->bubble)));
}

/* Writes the rows of step_breakdown. Those of event_totals must be in place. */
static int store_breakdown(td_sorter *work, td_db *db, int64_t source, bool has_kernels) {
    device_work next;
    int rc = td_sorter_next(work, &next);
    while (rc == SQLITE_ROW) {
        busy_time idle = {0, next.start};
        breakdown step = {next.rank, next.step, next.start, 0, idle, idle, idle};
        for (; rc == SQLITE_ROW && next.rank == step.rank && next.step == step.step;
             rc = td_sorter_next(work, &next))
            add_work(&step, &next);
        int stored =
            rc == SQLITE_ROW || rc == SQLITE_DONE ? store_step(db, source, &step, has_kernels) : rc;
        if (stored != SQLITE_OK) return stored;
    }
    return td_done(rc);
}

/* Exact, so that the order of the events is of no account. A sorter aligns to 8 bytes only. */
typedef __uint128_t squares __attribute__((aligned(8)));

/* A row of event_totals, or a part of one. */
typedef struct td_total {
    int64_t rank, step, type;
    int64_t count, sum, min, max, first;
    squares sum_of_squares;
    int64_t activity; /* of the type */
} total;

typedef struct total_run {
    const total *rows;
    int64_t source;
} total_run;

static int compare_totals(const void *a, const void *b) {
    const total *left = a;
    const total *right = b;
    if (left->rank != right->rank) return td_compare_ints(left->rank, right->rank);
    if (left->step != right->step) return td_compare_ints(left->step, right->step);
    return td_compare_ints(left->type, right->type);
}

td_totals td_totals_make(td_error *err) {
    return (td_totals){.parts = td_sorter_make(sizeof(total), compare_totals, SORTER_BYTES, err),
                       .work =
                           td_sorter_make(sizeof(device_work), compare_work, SORTER_BYTES, err)};
}

static squares square(int64_t number) {
    return (squares)((__int128_t)number * number);
}

static void combine(total *whole, const total *part) {
    whole->count += part->count;
    whole->sum += part->sum;
    whole->sum_of_squares += part->sum_of_squares;
    if (part->min < whole->min) whole->min = part->min;
    if (part->max > whole->max) whole->max = part->max;
    if (part->first < whole->first) whole->first = part->first;
}

static int set_aside(td_totals *totals, const total *open) {
    return open->count > 0 ? td_sorter_add(&totals->parts, open) : SQLITE_OK;
}

int td_totals_add(td_totals *totals, const td_finished_event *event) {
    if (!totals->open && !(totals->open = calloc(OPEN_TOTALS, sizeof(total)))) return SQLITE_NOMEM;
    total one = {event->rank,       event->step,           event->type->id,
                 .count = 1,        .sum = event->dur,     .min = event->dur,
                 .max = event->dur, .first = event->start, .sum_of_squares = square(event->dur)};
    total *open = &totals->open[one.type % OPEN_TOTALS];
    if (compare_totals(open, &one) == 0) {
        combine(open, &one);
    } else {
        int rc = set_aside(totals, open);
        if (rc != SQLITE_OK) return rc;
        *open = one;
        open->activity = activity_of(td_symbol_tuple(event->type));
    }
    if (open->activity == NO_WORK) return SQLITE_OK;
    return td_sorter_add(&totals->work, &(device_work){event->rank, event->step, event->start,
                                                       event->start + event->dur, open->activity});
}

/* The sum of the squared distances from the mean. */
static double spread_of(const total *row) {
    squares count = (squares)row->count;
    squares squared_sum = square(row->sum);
    squares rounded_up = row->sum_of_squares - squared_sum / count;
    return (double)rounded_up - (double)(squared_sum % count) / (double)count;
}

static void bind_total(td_binder *binder, const void *rows, size_t index) {
    const total_run *run = rows;
    const total *row = &run->rows[index];
    const int64_t integers[] = {run->source, row->rank, row->step, row->type, row->count,
                                row->sum,    row->min,  row->max,  row->first};
    for (size_t i = 0; i < TD_COUNT(integers); i++)
        td_bind_int(binder, integers[i]);
    td_bind_double(binder, spread_of(row));
}

static int insert_totals(td_db *db, total_run run, size_t count) {
    td_bulk bulk = {
        .table = "event_totals",
        .columns = {"source_id", "rank", "step", "type_id", "count", "total_ns", "min_ns", "max_ns",
                    "first_ns", "spread"},
        .bind = bind_total,
        .rows = &run,
    };
    return td_bulk_insert(db, &bulk, count);
}

/* Joins the parts of each total, in the room that the open totals have left. */
static int store_totals(td_totals *totals, td_db *db, int64_t source) {
    total *joined = totals->open;
    size_t count = 0;
    total part;
    int rc;
    while ((rc = td_sorter_next(&totals->parts, &part)) == SQLITE_ROW) {
        if (count > 0 && compare_totals(&joined[count - 1], &part) == 0) {
            combine(&joined[count - 1], &part);
            continue;
        }
        if (count == OPEN_TOTALS) {
            rc = insert_totals(db, (total_run){joined, source}, count);
            if (rc != SQLITE_OK) return rc;
            count = 0;
        }
        joined[count++] = part;
    }
    return rc == SQLITE_DONE ? insert_totals(db, (total_run){joined, source}, count) : rc;
}

int td_totals_store(td_totals *totals, td_db *db, int64_t source, const td_profile_info *profile) {
    if (!totals->open) return SQLITE_OK;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < OPEN_TOTALS; i++)
        rc = set_aside(totals, &totals->open[i]);
    if (rc == SQLITE_OK) rc = store_totals(totals, db, source);
    if (rc != SQLITE_OK || !profile->has_device || profile->has_rough_starts) return rc;
    return store_breakdown(&totals->work, db, source, profile->has_kernels);
}

void td_totals_free(td_totals *totals) {
    free(totals->open);
    totals->open = NULL;
    td_sorter_free(&totals->parts);
    td_sorter_free(&totals->work);
}
