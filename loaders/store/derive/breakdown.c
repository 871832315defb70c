#include "loaders/store/derive/breakdown.h"

#include "loaders/base/number.h"
#include "loaders/store/derive/profile.sql.h"

/* The length of a union of intervals that come in the order of their starts. */
typedef struct busy_time {
    int64_t total, end;
} busy_time;

typedef struct breakdown {
    int64_t rank, step, first, bubble;
    busy_time computing, communication, either;
} breakdown;

td_activity td_activity_of(td_text type) {
    enum { NAME, KIND, FIELDS };
    td_field fields[FIELDS];
    td_tuple_unpack(type, fields, FIELDS);
    if (td_text_is(fields[KIND].text, "kernel")) return TD_COMPUTING;
    if (!td_text_is(fields[KIND].text, "comm")) return TD_NO_WORK;
    return td_text_starts_with(fields[NAME].text, "hcom_receive") ? TD_RECEIVING : TD_COMMUNICATING;
}

static int compare_work(const void *a, const void *b) {
    const td_device_work *left = a;
    const td_device_work *right = b;
    if (left->rank != right->rank) return td_compare_ints(left->rank, right->rank);
    if (left->step != right->step) return td_compare_ints(left->step, right->step);
    return td_compare_ints(left->start, right->start);
}

td_sorter td_breakdown_make(size_t budget, td_error *err) {
    return td_sorter_make(sizeof(td_device_work), compare_work, budget, err);
}

static void add_interval(busy_time *busy, const td_device_work *work) {
    if (work->end <= busy->end) return;
    busy->total += work->end - (work->start > busy->end ? work->start : busy->end);
    busy->end = work->end;
}

static void add_work(breakdown *step, const td_device_work *work) {
    add_interval(work->activity == TD_COMPUTING ? &step->computing : &step->communication, work);
    add_interval(&step->either, work);
    if (work->activity == TD_RECEIVING) step->bubble += work->end - work->start;
}

static int store_step(td_db *db, int64_t source, const breakdown *step) {
    return td_db_execute(db, add_breakdown_sql,
                         TD_TUPLE(td_int(source), td_int(step->rank), td_int(step->step),
                                  td_int(step->computing.total), td_int(step->communication.total),
                                  td_int(step->either.total), td_int(step->first),
                                  td_int(step->either.end), td_int(step->bubble)));
}

int td_breakdown_store(td_sorter *work, td_db *db, int64_t source) {
    td_device_work next;
    int rc = td_sorter_next(work, &next);
    while (rc == SQLITE_ROW) {
        busy_time idle = {0, next.start};
        breakdown step = {next.rank, next.step, next.start, 0, idle, idle, idle};
        for (; rc == SQLITE_ROW && next.rank == step.rank && next.step == step.step;
             rc = td_sorter_next(work, &next))
            add_work(&step, &next);
        int stored = rc == SQLITE_ROW || rc == SQLITE_DONE ? store_step(db, source, &step) : rc;
        if (stored != SQLITE_OK) return stored;
    }
    return td_done(rc);
}
