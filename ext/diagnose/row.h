/* The rows of trend_data in one rank and step, as the searches of a diagnosis see them. */
#ifndef TD_ROW_H
#define TD_ROW_H
#include "loaders/base/db.h"

/* What is NULL in the table is NAN here. */
typedef struct td_row {
    int64_t target_id, metric_id, form_id;
    double value; /* the chosen statistic */
    double norm;
    bool has_nan, has_inf;
} td_row;

typedef struct td_rows {
    td_db *db;
    sqlite3_stmt *statement;
    bool wants_magnitude;
    td_row current;
} td_rows;

/* A NULL `statistic` chooses the norm, or the largest magnitude where a row has none. */
int td_rows_prepare(td_rows *rows, td_db *db, const char *statistic);

/* These go by target, and return SQLITE_ROW, SQLITE_DONE or an error. */
int td_rows_seek(td_rows *rows, int64_t rank, int64_t step, int64_t first_target);
int td_rows_next(td_rows *rows);

/* Of the current row: its dump entry or TD_NO_INT, and a hash of its norm, extremes and mean. */
int64_t td_rows_seq(const td_rows *rows);
uint64_t td_rows_digest(const td_rows *rows);

#endif
