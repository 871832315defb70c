#include "ext/trenddb.h"

#include "ext/glue/functions.h"

enum { OLDEST_SQLITE = 3037000 };

static int (*const groups[])(sqlite3 *, td_error *) = {
    /* The commands, and the analyses in SQL. */
    td_register_commands,
    td_register_findings,
    td_register_msprof,
    td_register_analyses,
    /* The analyses in C. */
    td_register_anomalies,
    td_register_nonfinite,
    td_register_invariants,
    td_register_model_norms,
    td_register_screening,
    td_register_hangs,
    td_register_memory_peak,
    td_register_comparisons,
    td_register_run_divergence,
    td_register_curve_events,
    td_register_tensors,
    td_register_time_tables,
    td_register_stragglers,
    /* What computes from its arguments alone. */
    td_register_ops,
    td_register_keys,
    td_register_dtypes,
    td_register_flops,
    td_register_ranges,
    td_register_activity,
    td_register_statistics,
};

static void sql_version(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    (void)argv;
    sqlite3_result_text(context, TD_VERSION, -1, SQLITE_STATIC);
}

static int register_all(sqlite3 *db, td_error *err) {
    static const td_scalar version = {"trend_version", 0, 0, TD_PURE, sql_version};
    if (sqlite3_libversion_number() < OLDEST_SQLITE)
        return td_fail(err, SQLITE_ERROR, "trenddb needs SQLite 3.37 or later, and this is %s",
                       sqlite3_libversion());

    int rc = td_register_scalars(db, &version, 1, err);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(groups); i++)
        rc = groups[i](db, err);
    return rc;
}

static int initialize(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
#ifdef SQLITE_CORE
    (void)api; /* the static library calls SQLite directly */
#else
    /* Written once: a load may be running on another connection's threads. */
    if (sqlite3_api != api) SQLITE_EXTENSION_INIT2(api);
#endif
    td_error err;
    int rc = register_all(db, &err);
    if (rc != SQLITE_OK && message) *message = sqlite3_mprintf("%s", err.message);
    return rc;
}

int sqlite3_trenddb_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
    return initialize(db, message, api);
}

#ifndef SQLITE_CORE
/* SQLite tries this name before the one that it makes from the file's, so a renamed file loads.
 * The static library leaves it out, as another extension in the program may have it too. */
__attribute__((visibility("default"))) int sqlite3_extension_init(sqlite3 *db, char **message,
                                                                  const sqlite3_api_routines *api);

int sqlite3_extension_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
    return initialize(db, message, api);
}
#endif
