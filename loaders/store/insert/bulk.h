/* Multi-row INSERTs. Only the columns that a run of rows needs are bound. */
#ifndef TD_BULK_H
#define TD_BULK_H
#include "loaders/base/db.h"

enum { TD_BULK_COLUMNS = 40 };
#define TD_NOT_KNOWN INT64_MAX

/* The parameters of one row, to be bound in the order of the columns. */
typedef struct td_binder {
    sqlite3_stmt *statement;
    int parameter;
    int rc; /* of the first binding that failed */
    /* A statement keeps its parameters, and many repeat from one execution to the next. This has
     * the integer or TD_NO_INT that each holds, or else TD_NOT_KNOWN. It may be NULL. */
    int64_t *bound;
} td_binder;

typedef struct td_bulk {
    const char *table;
    const char *columns[TD_BULK_COLUMNS]; /* NULL after the last */
    void (*bind)(td_binder *binder, const void *rows, size_t index);
    const void *rows;
    bool first_wins; /* a row whose key is taken is dropped, instead of being an error */
    td_tuple shared; /* the values of the first columns, for all rows; `bind` leaves them out */
} td_bulk;

void td_bulk_column(td_bulk *bulk, const char *name);

/* Inserts rows 0 to count - 1. After a failure the caller must roll back. */
int td_bulk_insert(td_db *db, const td_bulk *bulk, size_t count);

static inline void td_binder_check(td_binder *binder, int rc) {
    if (rc != SQLITE_OK && binder->rc == SQLITE_OK) binder->rc = rc;
}

/* Moves on to the next parameter. Returns whether it holds `value` already. */
static inline bool td_binder_advance(td_binder *binder, int64_t value) {
    int64_t *bound = binder->bound ? &binder->bound[binder->parameter] : NULL;
    binder->parameter++;
    if (!bound) return false;
    bool is_bound = *bound == value && value != TD_NOT_KNOWN;
    *bound = value;
    return is_bound;
}

/* TD_NO_INT is NULL. */
static inline void td_bind_int(td_binder *binder, int64_t value) {
    if (td_binder_advance(binder, value)) return;
    td_binder_check(binder, value == TD_NO_INT
                                ? sqlite3_bind_null(binder->statement, binder->parameter)
                                : sqlite3_bind_int64(binder->statement, binder->parameter, value));
}

static inline void td_bind_null(td_binder *binder) {
    td_bind_int(binder, TD_NO_INT);
}

static inline void td_bind_double(td_binder *binder, double value) {
    td_binder_advance(binder, TD_NOT_KNOWN);
    td_binder_check(binder, sqlite3_bind_double(binder->statement, binder->parameter, value));
}

static inline void td_bind_field(td_binder *binder, td_field field) {
    if (td_binder_advance(binder, field.text.data ? TD_NOT_KNOWN : field.integer)) return;
    td_binder_check(binder, td_db_bind(binder->statement, binder->parameter, field));
}

static inline void td_bind_text(td_binder *binder, td_text text) {
    td_bind_field(binder, td_txt(text));
}

#endif
