/* How SQL functions are declared, and the groups that the entry point registers. */
#ifndef TD_FUNCTIONS_H
#define TD_FUNCTIONS_H
#include "loaders/base/settings.h"
#include "loaders/base/tuple.h"

enum {
    TD_PURE = SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
    TD_DIRECT = SQLITE_DIRECTONLY, /* writes, or opens files: never from a view or trigger */
};

typedef struct td_scalar {
    const char *name;
    int min_arguments, max_arguments, flags;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
} td_scalar;

int td_register_scalars(sqlite3 *db, const td_scalar *scalars, size_t count, td_error *err);
/* Turns the result code of registering `name` into ours. */
int td_registered(sqlite3 *db, int rc, const char *name, td_error *err);

/* The text of an argument; TD_NO_TEXT for NULL. */
int td_argument_text(sqlite3_value *value, td_text *text);
/* As td_settings_read, from an argument that may be NULL or absent. */
int td_read_options(sqlite3_value *argument, const td_setting *settings, size_t count, void *target,
                    cJSON **document, td_error *err);
void td_result_field(sqlite3_context *context, td_field field);
/* Makes the call fail with "<function>: <message>". */
void td_result_error(sqlite3_context *context, const char *function, int rc, const td_error *err);
/* Returns the text of `buffer`, which holds no NUL, and takes its memory. It cannot fail once
 * td_buffer_string has succeeded. */
void td_result_buffer(sqlite3_context *context, td_buffer *buffer);

int td_register_commands(sqlite3 *db, td_error *err);
int td_register_analyses(sqlite3 *db, td_error *err);
int td_register_anomalies(sqlite3 *db, td_error *err);
int td_register_nonfinite(sqlite3 *db, td_error *err);
int td_register_invariants(sqlite3 *db, td_error *err);
int td_register_model_norms(sqlite3 *db, td_error *err);
int td_register_screening(sqlite3 *db, td_error *err);
int td_register_hangs(sqlite3 *db, td_error *err);
int td_register_findings(sqlite3 *db, td_error *err);
int td_register_comparisons(sqlite3 *db, td_error *err);
int td_register_run_divergence(sqlite3 *db, td_error *err);
int td_register_curve_events(sqlite3 *db, td_error *err);
int td_register_memory_peak(sqlite3 *db, td_error *err);
int td_register_flops(sqlite3 *db, td_error *err);
int td_register_tensors(sqlite3 *db, td_error *err);
int td_register_time_tables(sqlite3 *db, td_error *err);
int td_register_stragglers(sqlite3 *db, td_error *err);
int td_register_msprof(sqlite3 *db, td_error *err);
int td_register_ops(sqlite3 *db, td_error *err);
int td_register_keys(sqlite3 *db, td_error *err);
int td_register_ranges(sqlite3 *db, td_error *err);
int td_register_activity(sqlite3 *db, td_error *err);
int td_register_dtypes(sqlite3 *db, td_error *err);
int td_register_statistics(sqlite3 *db, td_error *err);

#endif
