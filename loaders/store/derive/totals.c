#include "loaders/store/derive/totals.h"

#include "loaders/base/number.h"
#include "loaders/store/derive/breakdown.h"
#include "loaders/store/insert/bulk.h"

#include <stdlib.h>

enum { OPEN_TOTALS = 4096, SORTER_BYTES = 6 << 20 };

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
    const total *totals;
    int64_t source;
} total_run;

static int compare_totals(const void *a, const void *b) {
    const total *left = a;
    const total *right = b;
    if (left->rank != right->rank) return td_compare_ints(left->rank, right->rank);
    if (left->step != right->step) return td_compare_ints(left->step, right->step);
    return td_compare_ints(left->type, right->type);
}

td_tally td_tally_make(td_error *err) {
    return (td_tally){.totals = td_sorter_make(sizeof(total), compare_totals, SORTER_BYTES, err),
                      .work = td_breakdown_make(SORTER_BYTES, err)};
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

static int set_aside(td_tally *tally, const total *open) {
    return open->count > 0 ? td_sorter_add(&tally->totals, open) : SQLITE_OK;
}

int td_tally_add(td_tally *tally, const td_span *span) {
    if (!tally->open && !(tally->open = calloc(OPEN_TOTALS, sizeof(total)))) return SQLITE_NOMEM;
    total one = {span->rank,       span->step,           span->type->id,
                 .count = 1,       .sum = span->dur,     .min = span->dur,
                 .max = span->dur, .first = span->start, .sum_of_squares = square(span->dur)};
    total *open = &tally->open[one.type % OPEN_TOTALS];
    if (compare_totals(open, &one) == 0) {
        combine(open, &one);
    } else {
        int rc = set_aside(tally, open);
        if (rc != SQLITE_OK) return rc;
        *open = one;
        open->activity = td_activity_of(td_symbol_tuple(span->type));
    }
    if (open->activity == TD_NO_WORK) return SQLITE_OK;
    return td_sorter_add(&tally->work, &(td_device_work){span->rank, span->step, span->start,
                                                         span->start + span->dur, open->activity});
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
    const total *row = &run->totals[index];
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
static int store_totals(td_tally *tally, td_db *db, int64_t source) {
    total *joined = tally->open;
    size_t count = 0;
    total part;
    int rc;
    while ((rc = td_sorter_next(&tally->totals, &part)) == SQLITE_ROW) {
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

int td_tally_store(td_tally *tally, td_db *db, int64_t source) {
    if (!tally->open) return SQLITE_OK;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < OPEN_TOTALS; i++)
        rc = set_aside(tally, &tally->open[i]);
    if (rc == SQLITE_OK) rc = store_totals(tally, db, source);
    return rc == SQLITE_OK ? td_breakdown_store(&tally->work, db, source) : rc;
}

void td_tally_free(td_tally *tally) {
    free(tally->open);
    tally->open = NULL;
    td_sorter_free(&tally->totals);
    td_sorter_free(&tally->work);
}
