#include "ext/diagnose/row.h"

#include "ext/diagnose/queries.sql.h"
#include "loaders/records/values.h"

#include <math.h>

enum { TARGET_ID, METRIC_ID, FORM_ID, HAS_NAN, HAS_INF, SEQ, NORM, MAX, MIN, MEAN };

static const double LARGEST_FLOAT16 = 65504;

int td_rows_prepare(td_rows *rows, td_db *db, const char *statistic) {
    *rows = (td_rows){.db = db, .wants_magnitude = !statistic};
    td_statistic column = statistic ? td_statistic_find(td_text_of(statistic)) : TD_NORM;
    if (column == TD_NO_STATISTIC)
        return td_fail(db->err, TD_MISUSE,
                       "unknown statistic \"%.200s\"; name a column of trends, such as norm or max",
                       statistic);
    char *sql = sqlite3_mprintf(series_rows_sql, td_statistic_name(column));
    int rc = sql ? td_db_prepare(db, sql, &rows->statement) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return rc;
}

static double real_at(sqlite3_stmt *row, int column) {
    double real = sqlite3_column_double(row, column);
    return real == 0 && sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : real;
}

/* A norm that overflowed is at least the largest magnitude, and the largest float16. */
static double stand_in_for(double norm, sqlite3_stmt *row) {
    double max = real_at(row, MAX);
    double min = real_at(row, MIN);
    if (!isnan(max) && !isnan(min))
        return fmax(fmax(fabs(max), fabs(min)), isnan(norm) ? 0 : LARGEST_FLOAT16);
    if (!isnan(norm)) return norm;
    if (!isnan(max)) return max;
    return isnan(min) ? real_at(row, MEAN) : min;
}

int td_rows_next(td_rows *rows) {
    sqlite3_stmt *row = rows->statement;
    int rc = td_db_next(rows->db, row);
    if (rc != SQLITE_ROW) return rc;
    double norm = real_at(row, NORM);
    rows->current = (td_row){
        .target_id = sqlite3_column_int64(row, TARGET_ID),
        .metric_id = sqlite3_column_int64(row, METRIC_ID),
        .form_id = sqlite3_column_int64(row, FORM_ID),
        .value = norm < INFINITY || !rows->wants_magnitude ? norm : stand_in_for(norm, row),
        .norm = norm,
        .has_nan = sqlite3_column_int(row, HAS_NAN),
        .has_inf = sqlite3_column_int(row, HAS_INF),
    };
    return SQLITE_ROW;
}

int td_rows_seek(td_rows *rows, int64_t rank, int64_t step, int64_t first_target) {
    const int64_t key[] = {rank, step, first_target};
    td_db_stop(rows->statement);
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < (int)TD_COUNT(key); i++)
        rc = sqlite3_bind_int64(rows->statement, i + 1, key[i]);
    return rc == SQLITE_OK ? td_rows_next(rows) : td_db_check(rows->db, rc);
}

int64_t td_rows_seq(const td_rows *rows) {
    return td_column_int(rows->statement, SEQ);
}

uint64_t td_rows_digest(const td_rows *rows) {
    double statistics[MEAN - NORM + 1];
    /* Adding 0 makes a negative zero positive. */
    for (int i = 0; i < (int)TD_COUNT(statistics); i++)
        statistics[i] = sqlite3_column_double(rows->statement, NORM + i) + 0.0;
    return td_hash(TD_KEY(statistics));
}
