#include "ext/glue/table_function.h"

#include "ext/glue/functions.h"
#include "ext/glue/qualifier.h"

#include <stdlib.h>

typedef struct table {
    sqlite3_vtab base;
    sqlite3 *db;
    const td_table_function *function;
} table;

typedef struct cursor {
    sqlite3_vtab_cursor base;
    const td_table_function *function;
    sqlite3_value *arguments[TD_MOST_TABLE_ARGUMENTS];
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
    plan->estimatedCost = passed >= function->least_arguments ? 1 : 1e30;
    plan->estimatedRows = 4;
    return SQLITE_OK;
}

static int table_open(sqlite3_vtab *base, sqlite3_vtab_cursor **opened) {
    const td_table_function *function = ((table *)base)->function;
    cursor *self = calloc(1, sizeof *self + function->state_size);
    if (!self) return SQLITE_NOMEM;
    self->function = function;
    *opened = &self->base;
    return SQLITE_OK;
}

static void stop(cursor *self) {
    if (self->is_started) self->function->stop(self->state);
    memset(self->state, 0, self->function->state_size);
    self->is_started = self->has_row = false;
    for (int i = 0; i < TD_MOST_TABLE_ARGUMENTS; i++) {
        sqlite3_value_free(self->arguments[i]);
        self->arguments[i] = NULL;
    }
}

static int table_close(sqlite3_vtab_cursor *base) {
    stop((cursor *)base);
    free(base);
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

static int table_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                        sqlite3_value **argv) {
    (void)plan, (void)plan_text;
    cursor *self = (cursor *)base;
    const td_table_function *function = self->function;
    stop(self);
    if (argc < function->least_arguments)
        return settle(self, td_fail(&self->err, TD_MISUSE, "needs %s", function->needs));
    sqlite3 *db = ((table *)base->pVtab)->db;
    /* A function that needs no argument is an analysis of one database. */
    if (function->least_arguments == 0 &&
        td_refuse_qualifier(db, function->name, &self->err) != SQLITE_OK)
        return settle(self, TD_MISUSE);
    for (int i = 0; i < argc; i++)
        if (!(self->arguments[i] = sqlite3_value_dup(argv[i]))) return SQLITE_NOMEM;
    self->is_started = true;
    return settle(self, function->start(self->state, function, db, self->arguments, &self->err));
}

static int table_next(sqlite3_vtab_cursor *base) {
    cursor *self = (cursor *)base;
    return settle(self, self->function->next(self->state));
}

static int table_eof(sqlite3_vtab_cursor *base) {
    return !((cursor *)base)->has_row;
}

static int table_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    cursor *self = (cursor *)base;
    int argument = column - self->function->columns;
    if (argument < 0)
        self->function->column(self->state, context, column);
    else if (self->arguments[argument])
        sqlite3_result_value(context, self->arguments[argument]);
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
