#include "loaders/store/derive.h"

#include "loaders/store/derive.sql.h"
#include "loaders/store/totals.sql.h"

/* The length of a union of intervals that come in the order of their starts. */
typedef struct busy_time {
    int64_t total, end;
} busy_time;

typedef struct breakdown {
    int64_t rank, step, first, bubble;
    busy_time computing, communication, either;
} breakdown;

static void add_interval(busy_time *busy, int64_t start, int64_t end) {
    if (end <= busy->end) return;
    busy->total += end - (start > busy->end ? start : busy->end);
    busy->end = end;
}

static int add_breakdown(td_db *db, int64_t source, const breakdown *step) {
    if (step->rank == TD_NO_INT) return SQLITE_OK;
    return td_db_execute(db, add_breakdown_sql,
                         TD_TUPLE(td_int(source), td_int(step->rank), td_int(step->step),
                                  td_int(step->computing.total), td_int(step->communication.total),
                                  td_int(step->either.total), td_int(step->first),
                                  td_int(step->either.end), td_int(step->bubble)));
}

/* A sweep in C, because an aggregate would hold all the intervals of a step. */
static int break_down_steps(td_db *db, int64_t source, td_tuple profile) {
    enum { RANK, STEP, START, DURATION, IS_COMM, IS_RECEIVE };
    breakdown step = {.rank = TD_NO_INT};
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, device_work_sql, profile, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        int64_t start = sqlite3_column_int64(row, START);
        int64_t end = start + sqlite3_column_int64(row, DURATION);
        int64_t rank = sqlite3_column_int64(row, RANK);
        int64_t number = sqlite3_column_int64(row, STEP);
        if (rank != step.rank || number != step.step) {
            rc = add_breakdown(db, source, &step);
            if (rc != SQLITE_OK) return rc;
            busy_time idle = {0, start};
            step = (breakdown){rank, number, start, 0, idle, idle, idle};
        }
        add_interval(sqlite3_column_int(row, IS_COMM) ? &step.communication : &step.computing,
                     start, end);
        add_interval(&step.either, start, end);
        if (sqlite3_column_int(row, IS_RECEIVE)) step.bubble += end - start;
    }
    return rc == SQLITE_DONE ? add_breakdown(db, source, &step) : rc;
}

static int add_trend_row(td_batch *batch, sqlite3_stmt *row) {
    enum { RANK, STEP, METRIC, TARGET, COUNT, TOTAL, MIN, MAX };
    td_row trend = td_row_make(td_column_int(row, RANK), td_column_int(row, STEP),
                               (td_metric){.kind = TD_KIND_PROFILE});
    double count = sqlite3_column_double(row, COUNT);
    double total = sqlite3_column_double(row, TOTAL);
    td_values_set(&trend.values, TD_CALLS, count);
    td_values_set(&trend.values, TD_TOTAL, total);
    td_values_set(&trend.values, TD_MEAN, total / count);
    td_values_set(&trend.values, TD_MIN, sqlite3_column_double(row, MIN));
    td_values_set(&trend.values, TD_MAX, sqlite3_column_double(row, MAX));
    int rc = td_column_text(row, METRIC, &trend.metric.name);
    if (rc == SQLITE_OK) rc = td_column_text(row, TARGET, &trend.target.name);
    return rc == SQLITE_OK ? td_batch_add_row(batch, &trend) : rc;
}

static int add_trend_rows(td_writer *writer, td_claims *claims) {
    enum { ROWS_IN_BATCH = 4096 };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(writer->db, trend_rows_sql, TD_TUPLE(td_int(claims->source_id)), &row);
    while (rc == SQLITE_ROW) {
        td_batch *batch = td_batch_new();
        if (!batch) return SQLITE_NOMEM;
        while (rc == SQLITE_ROW && batch->row_count < ROWS_IN_BATCH &&
               (rc = add_trend_row(batch, row)) == SQLITE_OK)
            rc = td_db_next(writer->db, row);
        if (rc != SQLITE_ROW && rc != SQLITE_DONE) {
            td_batch_free(batch);
            break;
        }
        int written = td_writer_add(writer, batch, claims);
        if (written != SQLITE_OK) return written;
    }
    return td_done(rc);
}

int td_derive_profile(td_writer *writer, td_claims *claims) {
    static const char *const statements[] = {"INSERT INTO main.profiles VALUES (?1, ?2, ?3)",
                                             total_events_sql,
                                             refine_spreads_sql,
                                             find_copy_transfers_sql,
                                             find_rdma_transfers_sql,
                                             derive_comm_ops_sql,
                                             derive_comm_matrix_sql};
    const td_fact_writer *facts = &writer->facts;
    td_tuple profile =
        TD_TUPLE(td_int(claims->source_id), td_int(facts->first_id), td_int(facts->last_id));
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(statements); i++)
        rc = td_db_execute(writer->db, statements[i], profile);
    if (rc == SQLITE_OK) rc = break_down_steps(writer->db, claims->source_id, profile);
    return rc == SQLITE_OK ? add_trend_rows(writer, claims) : rc;
}

int td_derive_summaries(td_db *db) {
    int rc = td_db_script(db, "DELETE FROM main.op_stats; INSERT INTO main.op_stats %s",
                          select_op_stats_sql);
    if (rc == SQLITE_OK)
        rc = td_db_script(db, "DELETE FROM main.api_stats; INSERT INTO main.api_stats %s",
                          select_api_stats_sql);
    return rc == SQLITE_OK ? td_db_script(db, "%s", find_global_ranks_sql) : rc;
}
