/* Each moment of a rank is one of three things. It computes while a kernel runs, whatever step that
 * belongs to. Otherwise it waits if it is in a call, and else it is idle. */
#include "ext/profile/stragglers/timeline.h"

#include "ext/profile/stragglers/queries.sql.h"

#include <stdlib.h>

enum {
    SORTER_BYTES = 16 << 20,
    /* Of all ranks together. A step with more is judged by its beginning. */
    MOST_POINTS_IN_STEP = 1 << 20,
};

/* The end of a call may be recorded a little after the work that it released has begun. It still
 * held the rank up if that work is at most this share of the wait. */
static const double late_record_share = 0.1;

typedef struct work {
    int64_t rank, start, end;
} work;

/* At the same time, they happen in this order. */
typedef enum edge_kind { CALL_ENDS, STEP_STARTS, CALL_STARTS } edge_kind;

typedef struct edge {
    int64_t rank, time, step;
    int64_t id; /* of the call's event, or of the step's source */
    td_comm_call call;
    edge_kind kind;
} edge;

/* How far the timeline of one rank has been followed. */
typedef struct progress {
    int64_t now, busy_until;
    int64_t step, source; /* of the last step that began */
    int open_calls;
    td_own_time own; /* these four are since the last point */
    double span, longest_idle;
    int64_t longest_idle_step;
    double last_wait, work_since_wait;
} progress;

typedef struct reader {
    td_db *db;
    td_job_model *job;
    bool has_steps;
    int most_points; /* of a rank in a step */
    td_sorter works, edges;
    td_map op_types, rank_steps;
    size_t rank_capacity;
    int64_t points;
    progress at;
} reader;

static int by_start(const void *first, const void *second) {
    const work *a = first, *b = second;
    return a->rank != b->rank ? TD_COMPARE(a->rank, b->rank) : TD_COMPARE(a->start, b->start);
}

static int by_time(const void *first, const void *second) {
    const edge *a = first, *b = second;
    if (a->rank != b->rank) return TD_COMPARE(a->rank, b->rank);
    if (a->time != b->time) return TD_COMPARE(a->time, b->time);
    return a->kind != b->kind ? TD_COMPARE(a->kind, b->kind) : TD_COMPARE(a->id, b->id);
}

static int by_step_and_order(const void *first, const void *second) {
    const td_timeline_point *a = first, *b = second;
    return a->step != b->step ? TD_COMPARE(a->step, b->step) : TD_COMPARE(a->order, b->order);
}

static int by_step_and_rank(const void *first, const void *second) {
    const td_rank_step *a = first, *b = second;
    return a->step != b->step ? TD_COMPARE(a->step, b->step) : TD_COMPARE(a->rank, b->rank);
}

static int64_t end_of(int64_t start, int64_t duration) {
    return start > INT64_MAX - duration ? INT64_MAX : start + duration;
}

static int read_work(reader *self) {
    enum { RANK, START, DURATION };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, list_work_sql, TD_TUPLE(td_int(self->job->has_device)), &row);
    while (rc == SQLITE_ROW) {
        int64_t start = sqlite3_column_int64(row, START);
        work item = {sqlite3_column_int64(row, RANK), start,
                     end_of(start, sqlite3_column_int64(row, DURATION))};
        rc = td_sorter_add(&self->works, &item);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    return td_done(rc);
}

/* The first four columns of list_step_starts_sql and list_comm_calls_sql. */
static edge edge_of(sqlite3_stmt *row, edge_kind kind) {
    return (edge){td_column_int(row, 0), td_column_int(row, 1), td_column_int(row, 2),
                  td_column_int(row, 3), .kind = kind};
}

static int read_steps(reader *self) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, list_step_starts_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW) {
        edge start = edge_of(row, STEP_STARTS);
        rc = td_sorter_add(&self->edges, &start);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    return td_done(rc);
}

static bool is_like(const char *pattern, td_text text) {
    return text.data && sqlite3_strlike(pattern, text.data, 0) == 0;
}

/* NCCL runs all sends and receives in one kernel, SendRecv, and PyTorch may not say which. */
static td_direction direction_of(td_text op_type, td_text name) {
    bool sends = is_like("%send%", op_type);
    bool receives = is_like("%recv%", op_type) || is_like("%receive%", op_type);
    if (sends != receives) return sends ? TD_SENDS : TD_RECEIVES;
    bool is_batch = is_like("%coalesced%", op_type) && is_like("%sendrecv%", name);
    return sends || is_batch ? TD_EXCHANGES : TD_COLLECTIVE;
}

/* Numbers the names from 1. No text is 0. */
static int number_of(td_map *names, td_text name, int *number) {
    *number = 0;
    if (!name.data) return SQLITE_OK;
    int *known = td_map_put(names, name, sizeof *known);
    if (!known) return SQLITE_NOMEM;
    if (*known == 0) *known = (int)names->count;
    *number = *known;
    return SQLITE_OK;
}

static int add_call(reader *self, sqlite3_stmt *row) {
    enum { DURATION = 4, GROUP, OP_TYPE, NAME, BYTES, TRANSIT, GROUP_SIZE };
    edge start = edge_of(row, CALL_STARTS);
    td_text group, op_type, name;
    int rc = td_column_text(row, GROUP, &group);
    if (rc == SQLITE_OK) rc = td_column_text(row, OP_TYPE, &op_type);
    if (rc == SQLITE_OK) rc = td_column_text(row, NAME, &name);
    if (rc != SQLITE_OK) return rc;

    int64_t duration = td_column_int(row, DURATION);
    start.call = (td_comm_call){.start = start.time,
                                .end = end_of(start.time, duration > 0 ? duration : 1),
                                .bytes = td_column_int(row, BYTES),
                                .transit = td_column_int(row, TRANSIT),
                                .group_size = sqlite3_column_int(row, GROUP_SIZE),
                                .direction = direction_of(op_type, name)};
    rc = number_of(&self->job->groups, group, &start.call.group);
    if (rc == SQLITE_OK) rc = number_of(&self->op_types, op_type, &start.call.op_type);
    edge end = start;
    end.kind = CALL_ENDS;
    end.time = start.call.end;
    if (rc == SQLITE_OK) rc = td_sorter_add(&self->edges, &start);
    return rc == SQLITE_OK ? td_sorter_add(&self->edges, &end) : rc;
}

static int read_calls(reader *self) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, list_comm_calls_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW) {
        rc = add_call(self, row);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    return td_done(rc);
}

static void advance(progress *at, int64_t time) {
    if (at->now == TD_NO_INT) at->now = time;
    if (time <= at->now) return;
    int64_t busy_end = at->busy_until < time ? at->busy_until : time;
    double passed = td_time_between(at->now, time);
    double busy = busy_end > at->now ? td_time_between(at->now, busy_end) : 0;
    double rest = passed - busy;
    at->now = time;
    at->span += passed;
    at->own.compute += busy;
    at->work_since_wait += busy;
    if (rest <= 0) return;

    if (at->open_calls == 0) {
        at->own.idle += rest;
        at->last_wait = 0;
        if (rest > at->longest_idle) at->longest_idle_step = at->step;
        if (rest > at->longest_idle) at->longest_idle = rest;
    } else {
        /* A mere gap between two kernels does not replace the wait before them. */
        bool is_same_wait = at->work_since_wait <= at->last_wait * late_record_share;
        at->last_wait = is_same_wait ? at->last_wait + rest : rest;
        if (!is_same_wait) at->work_since_wait = 0;
    }
}

static void forget_since_point(progress *at) {
    at->own = (td_own_time){0};
    at->span = at->longest_idle = 0;
}

/* The time before the first step of a recording, or between two recordings, is nobody's. */
static void start_step(progress *at, const edge *start) {
    bool follows = start->id == at->source && start->step - 1 == at->step;
    if (!follows) forget_since_point(at);
    at->step = start->step;
    at->source = start->id;
}

static int note_call(reader *self, td_rank_step *summary, const td_comm_call *call) {
    if (call->direction != TD_COLLECTIVE) {
        if (summary->traffic.first == TD_COLLECTIVE) summary->traffic.first = call->direction;
        summary->traffic.counts[call->direction]++;
    }
    td_group_member member = {call->group, call->rank, call->direction != TD_COLLECTIVE};
    return td_map_put(&self->job->members, TD_KEY(member), 0) ? SQLITE_OK : SQLITE_NOMEM;
}

static int add_point(reader *self, const edge *reached) {
    progress since = self->at;
    forget_since_point(&self->at);
    if (self->has_steps && reached->step < 0) return SQLITE_OK;

    int64_t key[] = {reached->rank, reached->step};
    td_rank_step *summary = td_map_put(&self->rank_steps, TD_KEY(key), sizeof *summary);
    if (!summary) return SQLITE_NOMEM;
    td_timeline_point point = {reached->step, self->points++, reached->id,
                               since.own,     reached->call,  reached->kind == CALL_ENDS};
    summary->step = reached->step;
    summary->rank = point.call.rank = self->job->rank_count - 1;
    int rc = point.is_end ? SQLITE_OK : note_call(self, summary, &point.call);
    if (rc != SQLITE_OK || summary->points == self->most_points) return rc;

    summary->points++;
    summary->own.compute += since.own.compute;
    summary->own.idle += since.own.idle;
    summary->span += since.span;
    if (since.longest_idle > summary->longest_idle) {
        summary->longest_idle = since.longest_idle;
        summary->longest_idle_step = since.longest_idle_step;
    }
    return td_sorter_add(&self->job->points, &point);
}

static int pass_edge(reader *self, const edge *reached) {
    progress *at = &self->at;
    advance(at, reached->time);
    if (reached->kind == STEP_STARTS) {
        start_step(at, reached);
        return SQLITE_OK;
    }
    at->open_calls += reached->kind == CALL_STARTS ? 1 : -1;
    bool held_up =
        at->busy_until <= at->now || at->work_since_wait <= at->last_wait * late_record_share;
    return reached->kind == CALL_STARTS || held_up ? add_point(self, reached) : SQLITE_OK;
}

static int begin_rank(reader *self, int64_t number) {
    td_job_model *job = self->job;
    if (job->rank_count > 0 && job->ranks[job->rank_count - 1].number == number) return SQLITE_OK;
    if (!TD_RESERVE(job->ranks, self->rank_capacity, (size_t)job->rank_count + 1))
        return SQLITE_NOMEM;
    job->ranks[job->rank_count++] = (td_job_rank){.number = number};
    self->at = (progress){.now = TD_NO_INT, .busy_until = TD_NO_INT, .step = -1};
    return SQLITE_OK;
}

/* Goes through the work and the edges together, a rank at a time. */
static int follow(reader *self) {
    work next = {0};
    edge reached;
    int more_work = td_sorter_next(&self->works, &next);
    int rc;
    while ((rc = td_sorter_next(&self->edges, &reached)) == SQLITE_ROW) {
        rc = begin_rank(self, reached.rank);
        work bound = {.rank = reached.rank, .start = reached.time};
        for (; more_work == SQLITE_ROW && by_start(&next, &bound) < 0;
             more_work = td_sorter_next(&self->works, &next)) {
            if (next.rank != reached.rank) continue;
            advance(&self->at, next.start);
            if (next.end > self->at.busy_until) self->at.busy_until = next.end;
        }
        if (rc == SQLITE_OK && more_work != SQLITE_ROW) rc = td_done(more_work);
        if (rc == SQLITE_OK) rc = pass_edge(self, &reached);
        if (rc != SQLITE_OK) return rc;
    }
    return td_done(rc);
}

static int list_rank_steps(reader *self) {
    td_job_model *job = self->job;
    job->rank_steps = calloc(self->rank_steps.count + 1, sizeof *job->rank_steps);
    if (!job->rank_steps) return SQLITE_NOMEM;
    for (td_rank_step *each = td_map_first(&self->rank_steps); each; each = td_map_next(each))
        job->rank_steps[job->rank_step_count++] = *each;
    qsort(job->rank_steps, job->rank_step_count, sizeof *job->rank_steps, by_step_and_rank);
    return SQLITE_OK;
}

int td_read_timelines(td_db *db, td_job_model *job) {
    enum { RANKS, HAS_STEPS, HAS_DEVICE };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, describe_job_sql, TD_EMPTY_TUPLE, &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    int ranks = sqlite3_column_int(row, RANKS);
    reader self = {.db = db, .job = job, .has_steps = sqlite3_column_int(row, HAS_STEPS)};
    job->has_device = sqlite3_column_int(row, HAS_DEVICE);
    td_db_stop(row);
    if (ranks < 2) return SQLITE_OK;

    self.most_points = MOST_POINTS_IN_STEP / ranks + 1;
    self.works = td_sorter_make(sizeof(work), by_start, SORTER_BYTES, db->err);
    self.edges = td_sorter_make(sizeof(edge), by_time, SORTER_BYTES, db->err);
    job->points =
        td_sorter_make(sizeof(td_timeline_point), by_step_and_order, SORTER_BYTES, db->err);
    rc = read_work(&self);
    if (rc == SQLITE_OK) rc = read_steps(&self);
    if (rc == SQLITE_OK) rc = read_calls(&self);
    if (rc == SQLITE_OK) rc = follow(&self);
    if (rc == SQLITE_OK) rc = list_rank_steps(&self);
    td_sorter_free(&self.works);
    td_sorter_free(&self.edges);
    td_map_free(&self.op_types);
    td_map_free(&self.rank_steps);
    return rc;
}
