#include "loaders/store/derive/overview.h"

#include "loaders/store/derive/overview.sql.h"

enum { FIRST_METRIC_COLUMN = 3 };

static int ensure_column(td_db *db, const char *metric, int64_t *column) {
    int rc = td_db_select_int(db, find_global_column_sql, TD_TUPLE(td_str(metric)), column);
    if (rc != SQLITE_OK || *column != TD_NO_INT) return rc;
    *column = FIRST_METRIC_COLUMN;
    return td_db_script(db, "ALTER TABLE main.global_stats ADD \"%w\" TEXT DEFAULT NULL", metric);
}

int td_overview_set_metric(td_db *db, const char *metric, td_statistic_set statistics) {
    if (!(statistics & TD_ANALYZER_SET)) return SQLITE_OK;
    int64_t column;
    int rc = ensure_column(db, metric, &column);
    if (rc != SQLITE_OK || column < FIRST_METRIC_COLUMN) return rc;

    td_buffer list = {0};
    for (td_statistic statistic = 0; statistic < TD_ANALYZER_STATISTICS; statistic++) {
        if (!(statistics & TD_BIT(statistic))) continue;
        if (list.size > 0) td_buffer_add_char(&list, ',');
        td_buffer_add_string(&list, td_statistic_name(statistic));
    }
    rc = td_buffer_string(&list)
             ? td_db_script(db, "UPDATE main.global_stats SET \"%w\" = %Q", metric, list.data)
             : SQLITE_NOMEM;
    td_buffer_free(&list);
    return rc;
}

int td_overview_set_metrics(td_db *db, const td_map *metrics) {
    int rc = SQLITE_OK;
    for (const td_statistic_set *statistics = td_map_first(metrics); statistics && rc == SQLITE_OK;
         statistics = td_map_next(statistics))
        rc = td_overview_set_metric(db, td_map_key(statistics).data, *statistics);
    return rc;
}

int td_overview_gather(td_db *db, td_map *metrics) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, metric_statistics_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        td_text name;
        td_statistic_set *statistics = NULL;
        if (td_column_text(row, 1, &name) == SQLITE_OK && name.data)
            statistics =
                td_map_put(metrics, (td_text){name.data, name.size + 1}, sizeof *statistics);
        if (!statistics) {
            td_db_stop(row);
            return SQLITE_NOMEM;
        }
        *statistics |= (td_statistic_set)sqlite3_column_int64(row, 2);
    }
    return td_done(rc);
}

int td_overview_update(td_db *db) {
    td_map metrics = {0};
    int rc = td_db_script(db, "%s", reset_global_stats_sql);
    if (rc == SQLITE_OK) rc = td_overview_gather(db, &metrics);
    if (rc == SQLITE_OK) rc = td_overview_set_metrics(db, &metrics);
    td_map_free(&metrics);
    return rc == SQLITE_OK ? td_db_script(db, "%s", write_planner_statistics_sql) : rc;
}
