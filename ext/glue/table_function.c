#include "ext/glue/table_function.h"

#include "ext/glue/functions.h"
#include "ext/glue/kept_rows.h"
#include "ext/glue/qualifier.h"

#include <stdlib.h>

typedef struct table {
    sqlite3_vtab base;
    sqlite3 *db;
    const td_table_function *function;
    struct cursor *unused; /* the cursor that was opened last, until its first call */
} table;

/* A cursor's latest call. If the next is the same, its rows are kept for all that follow. */
typedef struct call {
    bool is_made;
    sqlite3_value *arguments[TD_MOST_TABLE_ARGUMENTS];
    td_key_columns keys;
    td_kept_rows kept;
} call;

typedef struct cursor {
    sqlite3_vtab_cursor base;
    const td_table_function *function;
    call latest;
    bool is_started, has_row;
    td_error err;
    max_align_t state[];
} cursor;

static int table_connect(sqlite3 *db, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **connected, char **message) {
    (void)argc, (void)argv, (void)message;
    const td_table_function *function = data;
    int rc = sqlite3_declare_vtab(db, function->declaration);
    if (rc == SQLITE_OK) rc = sqlite3_vtab_config(db, function->safety);
    if (rc != SQLITE_OK) return rc;
    table *self = calloc(1, sizeof *self);
    if (!self) return SQLITE_NOMEM;
    *self = (table){.db = db, .function = function};
    *connected = &self->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *base) {
    free(base);
    return SQLITE_OK;
}

/* Were an IN taken for a key, SQLite would ask for each of its values in turn, and the rows would
 * lose their order. Before 3.38 it cannot be told from an equality. */
static bool may_be_key(sqlite3_index_info *plan, int index) {
    const struct sqlite3_index_constraint *term = &plan->aConstraint[index];
    return term->usable &&
           (term->op == SQLITE_INDEX_CONSTRAINT_EQ || term->op == SQLITE_INDEX_CONSTRAINT_IS) &&
           sqlite3_libversion_number() >= 3038000 && !sqlite3_vtab_in(plan, index, -1) &&
           sqlite3_stricmp(sqlite3_vtab_collation(plan, index), "BINARY") == 0;
}

/* Their values follow the `passed` arguments. */
static td_key_columns choose_keys(sqlite3_index_info *plan, int columns, int passed) {
    td_key_columns keys = 0;
    for (int column = 0; column < columns && column < TD_MOST_KEY_COLUMNS; column++)
        for (int i = 0; i < plan->nConstraint; i++) {
            if (plan->aConstraint[i].iColumn != column || !may_be_key(plan, i)) continue;
            plan->aConstraintUsage[i].argvIndex = ++passed;
            keys |= 1 << column;
            break;
        }
    return keys;
}

/* A missing argument is reported later, in table_filter: SQLite also probes plans that lack it. */
static int table_best_index(sqlite3_vtab *base, sqlite3_index_info *plan) {
    const td_table_function *function = ((table *)base)->function;
    int passed = 0;
    for (int argument = 0; argument < function->most_arguments && passed == argument; argument++) {
        int usable = -1;
        bool is_given = false;
        for (int i = 0; i < plan->nConstraint; i++) {
            const struct sqlite3_index_constraint *term = &plan->aConstraint[i];
            if (term->iColumn != function->columns + argument ||
                term->op != SQLITE_INDEX_CONSTRAINT_EQ)
                continue;
            is_given = true;
            if (term->usable) usable = i;
        }
        if (is_given && usable < 0) return SQLITE_CONSTRAINT;
        if (!is_given) continue;
        plan->aConstraintUsage[usable].argvIndex = ++passed;
        plan->aConstraintUsage[usable].omit = 1;
    }
    /* Keys make a plan only a little cheaper, so that they do not decide the order of a join, nor
     * split a call by the terms of an OR. */
    enum { COST_WITH_KEYS = 3, COST_WITHOUT = 4 };
    plan->idxNum = function->is_quick ? 0 : choose_keys(plan, function->columns, passed);
    plan->estimatedCost = plan->idxNum ? COST_WITH_KEYS : COST_WITHOUT;
    if (passed < function->least_arguments) plan->estimatedCost = 1e30;
    plan->estimatedRows = function->usual_rows > 0 ? function->usual_rows : 4;
    return SQLITE_OK;
}

static int table_open(sqlite3_vtab *base, sqlite3_vtab_cursor **opened) {
    const td_table_function *function = ((table *)base)->function;
    cursor *self = calloc(1, sizeof *self + function->state_size);
    if (!self) return SQLITE_NOMEM;
    self->function = function;
    ((table *)base)->unused = self;
    *opened = &self->base;
    return SQLITE_OK;
}

static void stop(cursor *self) {
    if (self->is_started) self->function->stop(self->state);
    memset(self->state, 0, self->function->state_size);
    self->is_started = self->has_row = false;
}

static void forget(call *made) {
    for (int i = 0; i < TD_MOST_TABLE_ARGUMENTS; i++)
        sqlite3_value_free(made->arguments[i]);
    td_kept_rows_free(&made->kept);
    *made = (call){0};
}

/* Each run of a correlated subquery opens a new cursor and then closes the old one, which
 * therefore hands its call on. */
static int table_close(sqlite3_vtab_cursor *base) {
    cursor *self = (cursor *)base;
    table *owner = (table *)base->pVtab;
    stop(self);
    if (owner->unused && owner->unused != self)
        owner->unused->latest = self->latest;
    else
        forget(&self->latest);
    owner->unused = NULL;
    free(self);
    return SQLITE_OK;
}

static int settle(cursor *self, int rc) {
    sqlite3_vtab *owner = self->base.pVtab;
    self->has_row = rc == SQLITE_ROW;
    if (rc == SQLITE_ROW || rc == SQLITE_DONE) return SQLITE_OK;
    if (rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT) return rc;
    sqlite3_free(owner->zErrMsg);
    owner->zErrMsg = sqlite3_mprintf("%s: %s", self->function->name, self->err.message);
    return owner->zErrMsg ? SQLITE_ERROR : SQLITE_NOMEM;
}

/* Arguments are texts, integers or NULL. Anything else counts as different. */
static bool is_same_value(sqlite3_value *a, sqlite3_value *b) {
    if (!a || !b) return a == b;
    int type = sqlite3_value_type(a);
    if (type != sqlite3_value_type(b)) return false;
    if (type == SQLITE_INTEGER) return sqlite3_value_int64(a) == sqlite3_value_int64(b);
    if (type != SQLITE_TEXT) return type == SQLITE_NULL;
    td_text left, right;
    return td_argument_text(a, &left) == SQLITE_OK && td_argument_text(b, &right) == SQLITE_OK &&
           td_text_equal(left, right);
}

static bool is_repeated(const call *made, td_key_columns keys, int count, sqlite3_value **given) {
    bool is_same = made->is_made && made->keys == keys;
    for (int i = 0; is_same && i < TD_MOST_TABLE_ARGUMENTS; i++)
        is_same = is_same_value(made->arguments[i], i < count ? given[i] : NULL);
    return is_same;
}

static int start(cursor *self) {
    const td_table_function *function = self->function;
    sqlite3 *db = ((table *)self->base.pVtab)->db;
    /* A function that needs no argument is an analysis of one database. */
    if (function->least_arguments == 0 &&
        td_refuse_qualifier(db, function->name, &self->err) != SQLITE_OK)
        return TD_MISUSE;
    self->is_started = true;
    return function->start(self->state, function, db, self->latest.arguments, &self->err);
}

static int call_anew(cursor *self, td_key_columns keys, int count, sqlite3_value **given) {
    forget(&self->latest);
    if (count < self->function->least_arguments)
        return td_fail(&self->err, TD_MISUSE, "needs %s", self->function->needs);
    for (int i = 0; i < count; i++)
        if (!(self->latest.arguments[i] = sqlite3_value_dup(given[i]))) return SQLITE_NOMEM;
    self->latest.keys = keys;
    self->latest.is_made = true;
    return start(self);
}

static int keep_rows(cursor *self) {
    const td_table_function *function = self->function;
    td_running_call running = {start(self), self->state, function->columns, function->next,
                               function->column};
    int rc = running.started;
    if (rc == SQLITE_ROW || rc == SQLITE_DONE)
        rc = td_kept_rows_fill(&self->latest.kept, &running, self->latest.keys, &self->err);
    stop(self);
    if (rc != SQLITE_OK) forget(&self->latest);
    return rc;
}

static int call_again(cursor *self, sqlite3_value **key_values) {
    td_kept_rows *kept = &self->latest.kept;
    int rc = kept->search ? SQLITE_OK : keep_rows(self);
    return rc == SQLITE_OK ? td_kept_rows_find(kept, key_values, &self->err) : rc;
}

static int table_filter(sqlite3_vtab_cursor *base, td_key_columns keys, const char *plan_text,
                        int argc, sqlite3_value **argv) {
    (void)plan_text;
    cursor *self = (cursor *)base;
    int count = argc - __builtin_popcount((unsigned)keys);
    ((table *)base->pVtab)->unused = NULL;
    stop(self);
    if (!self->function->is_quick && is_repeated(&self->latest, keys, count, argv))
        return settle(self, call_again(self, argv + count));
    return settle(self, call_anew(self, keys, count, argv));
}

static int table_next(sqlite3_vtab_cursor *base) {
    cursor *self = (cursor *)base;
    td_kept_rows *kept = &self->latest.kept;
    return settle(self, kept->search ? td_kept_rows_next(kept) : self->function->next(self->state));
}

static int table_eof(sqlite3_vtab_cursor *base) {
    return !((cursor *)base)->has_row;
}

static int table_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    cursor *self = (cursor *)base;
    int argument = column - self->function->columns;
    sqlite3_stmt *kept = self->latest.kept.search;
    if (argument < 0 && kept)
        sqlite3_result_value(context, sqlite3_column_value(kept, column));
    else if (argument < 0)
        self->function->column(self->state, context, column);
    else if (self->latest.arguments[argument])
        sqlite3_result_value(context, self->latest.arguments[argument]);
    return SQLITE_OK;
}

int td_register_table_function(sqlite3 *db, const td_table_function *function, td_error *err) {
    static const sqlite3_module module = {
        .xConnect = table_connect,
        .xBestIndex = table_best_index,
        .xDisconnect = table_disconnect,
        .xOpen = table_open,
        .xClose = table_close,
        .xFilter = table_filter,
        .xNext = table_next,
        .xEof = table_eof,
        .xColumn = table_column,
    };
    int rc = sqlite3_create_module(db, function->name, &module, (void *)function);
    return td_registered(db, rc, function->name, err);
}
