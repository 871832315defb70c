/* The callbacks that SQLite calls for every statistic, and their registration. */
#include "ext/statistics/statistic.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_QUOTE = 60 }; /* bytes of bad text that a message repeats */

typedef enum { NULL_ROW, INFINITE_ROW, REAL_ROW, INTEGER_ROW } row_kind;

typedef struct row {
    td_wide numbers[TD_MAX_ARGUMENTS];
    row_kind kind; /* the first kind that fits any operand */
} row;

static int refuse_operand(sqlite3_value *value, td_error *err) {
    if (sqlite3_value_type(value) == SQLITE_BLOB)
        return td_fail(err, TD_MISUSE, "a blob is not a number");
    td_text text;
    int rc = td_argument_text(value, &text);
    if (rc != SQLITE_OK) return rc;
    if (text.size > LONGEST_QUOTE) text.size = LONGEST_QUOTE;
    text.size = td_text_utf8_prefix(text);
    return td_fail(err, TD_MISUSE, "'%.*s' is not a number", TD_QUOTE(text));
}

static int read_operand(sqlite3_value *value, td_wide *number, row_kind *kind, td_error *err) {
    switch (sqlite3_value_numeric_type(value)) {
    case SQLITE_NULL:
        *kind = NULL_ROW;
        return SQLITE_OK;
    case SQLITE_INTEGER:
        *number = td_widen_integer(sqlite3_value_int64(value));
        *kind = INTEGER_ROW;
        return SQLITE_OK;
    case SQLITE_FLOAT: {
        /* Adding zero turns -0 into 0, so that equal values are interchangeable. */
        double real = sqlite3_value_double(value) + 0.0;
        *number = td_widen(real);
        *kind = isinf(real) ? INFINITE_ROW : REAL_ROW;
        return SQLITE_OK;
    }
    default:
        return refuse_operand(value, err);
    }
}

static int read_parameter(td_frame *frame, sqlite3_value *value, td_error *err) {
    const td_parameter *parameter = frame->statistic->parameter;
    int type = sqlite3_value_numeric_type(value);
    double given =
        type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : NAN;
    if (given == frame->parameter) return SQLITE_OK;
    if (isnan(given) || !parameter->accepts(given))
        return td_fail(err, TD_MISUSE, "%s must be %s", parameter->name, parameter->requirement);
    if (!isnan(frame->parameter))
        return td_fail(err, TD_MISUSE, "%s must be the same on every row", parameter->name);
    frame->parameter = given;
    return SQLITE_OK;
}

static int read_row(td_frame *frame, sqlite3_value **argv, row *out, td_error *err) {
    int operands = frame->statistic->operands;
    out->kind = INTEGER_ROW;
    for (int i = 0; i < operands; i++) {
        row_kind kind = NULL_ROW;
        int rc = read_operand(argv[i], &out->numbers[i], &kind, err);
        if (rc != SQLITE_OK) return rc;
        if (kind < out->kind) out->kind = kind;
    }
    if (!frame->statistic->parameter) return SQLITE_OK;
    int rc = read_parameter(frame, argv[operands], err);
    out->numbers[operands] = td_widen(frame->parameter);
    return rc;
}

/* `change` is 1 for a row that enters the frame and -1 for one that leaves it. */
static int apply_row(td_frame *frame, const row *changed, int change) {
    const td_frame_store *store = frame->statistic->store;
    if (changed->kind == NULL_ROW) {
        frame->nulls += change;
        return SQLITE_OK;
    }
    if (changed->kind == INFINITE_ROW) {
        frame->infinities += change;
        if (!store->takes_infinities) return SQLITE_OK;
    }
    if (changed->kind == REAL_ROW) frame->reals += change;
    bool done = (change > 0 ? store->add : store->remove)(frame, changed->numbers);
    return done ? SQLITE_OK : SQLITE_NOMEM;
}

/* The frame of this call, made on first use; NULL, with the error set, if memory is out.
 * SQLite's own context only points to it, as that is not aligned for a td_wide. */
static td_frame *frame_of(sqlite3_context *context) {
    td_frame **slot = sqlite3_aggregate_context(context, sizeof(td_frame *));
    if (slot && *slot) return *slot;

    const td_aggregate *statistic = sqlite3_user_data(context);
    td_frame *frame = slot ? calloc(1, sizeof *frame + statistic->store->state_size) : NULL;
    if (!frame) {
        sqlite3_result_error_nomem(context);
        return NULL;
    }
    frame->statistic = statistic;
    frame->parameter = NAN;
    *slot = frame;
    return frame;
}

static void change_frame(sqlite3_context *context, sqlite3_value **argv, int change) {
    td_frame *frame = frame_of(context);
    if (!frame) return;
    td_error err;
    row changed;
    int rc = read_row(frame, argv, &changed, &err);
    if (rc == SQLITE_OK) rc = apply_row(frame, &changed, change);
    if (rc == SQLITE_OK) return;
    frame->failed = true;
    td_result_error(context, frame->statistic->name, rc, &err);
}

static void sql_step(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    change_frame(context, argv, 1);
}

static void sql_inverse(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    change_frame(context, argv, -1);
}

static void sql_value(sqlite3_context *context) {
    td_frame *frame = frame_of(context);
    if (frame) frame->statistic->answer(context, frame);
}

/* SQLite also calls this to clean up after an error or an early exit. */
static void sql_final(sqlite3_context *context) {
    td_frame *frame = frame_of(context);
    if (!frame) return;
    if (!frame->failed) frame->statistic->answer(context, frame);
    frame->statistic->store->release(frame);
    free(frame);
}

static int register_statistic(sqlite3 *db, const td_aggregate *statistic, td_error *err) {
    int argc = statistic->operands + (statistic->parameter ? 1 : 0);
    int rc = sqlite3_create_window_function(db, statistic->name, argc, SQLITE_UTF8 | TD_PURE,
                                            (void *)statistic, sql_step, sql_final, sql_value,
                                            sql_inverse, NULL);
    return td_registered(db, rc, statistic->name, err);
}

int td_register_statistics(sqlite3 *db, td_error *err) {
    static const td_aggregate *const lists[] = {
        td_moment_statistics, td_percentile_statistics, td_distribution_statistics,
        td_busy_statistics,   td_sparkline_statistics,  NULL,
    };
    for (size_t i = 0; lists[i]; i++) {
        for (const td_aggregate *statistic = lists[i]; statistic->name; statistic++) {
            int rc = register_statistic(db, statistic, err);
            if (rc != SQLITE_OK) return rc;
        }
    }
    return SQLITE_OK;
}
