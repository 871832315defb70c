/* parse_full_key, as a scalar that returns JSON and as a table-valued function. */
#include "ext/functions.h"
#include "loaders/names/tags.h"
#include "loaders/read/json_write.h"

#include <stdlib.h>

#define NAME "parse_full_key"

enum { TAG, CATEGORY, KEY, RULE, COLUMNS, ARGUMENTS = COLUMNS - KEY };

static int read_rule(sqlite3_value *value, td_tag_rule *rule, td_error *err) {
    static const char *const names[] = {
        [TD_RULE_DUMP] = "dump", [TD_RULE_DATA2DB] = "data2db", [TD_RULE_MONITOR] = "monitor"};
    td_text name = TD_NO_TEXT;
    int rc = value ? td_argument_text(value, &name) : SQLITE_OK;
    *rule = TD_RULE_DUMP;
    if (rc != SQLITE_OK || !name.data) return rc;
    for (; *rule < TD_COUNT(names); ++*rule)
        if (td_text_is(name, names[*rule])) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "unknown rule \"%.*s\"; use dump, data2db or monitor",
                   TD_QUOTE(name));
}

/* `rule_name` may be NULL. The tags point into `key`; a NULL key has none. */
static int parse(td_tags *tags, sqlite3_value *key, sqlite3_value *rule_name, td_error *err) {
    td_text text;
    td_tag_rule rule;
    int rc = td_argument_text(key, &text);
    if (rc == SQLITE_OK) rc = read_rule(rule_name, &rule, err);
    return rc == SQLITE_OK ? td_tags_parse(tags, text, rule) : rc;
}

static void sql_parse(sqlite3_context *context, int argc, sqlite3_value **argv) {
    td_error err;
    td_tags tags = {0};
    int rc = parse(&tags, argv[0], argc > 1 ? argv[1] : NULL, &err);
    if (rc != SQLITE_OK) {
        td_result_error(context, NAME, rc, &err);
    } else if (sqlite3_value_type(argv[0]) != SQLITE_NULL) {
        td_buffer json = {0};
        td_buffer_add_char(&json, '[');
        for (size_t i = 0; i < tags.count; i++) {
            td_buffer_add_string(&json, i ? ",{\"tag\":" : "{\"tag\":");
            td_json_write_string(&json, tags.items[i].name);
            td_json_write_string_member(&json, "category", tags.items[i].category);
            td_buffer_add_char(&json, '}');
        }
        td_buffer_add_char(&json, ']');
        td_result_buffer(context, &json);
    }
    td_tags_free(&tags);
}

typedef struct cursor {
    sqlite3_vtab_cursor base;
    sqlite3_value *arguments[ARGUMENTS];
    td_tags tags;
    size_t next;
} cursor;

static int table_connect(sqlite3 *db, void *data, int argc, const char *const *argv,
                         sqlite3_vtab **table, char **message) {
    (void)data, (void)argc, (void)argv, (void)message;
    /* SQLite merges the rows of OR terms by this key, so it must hold across calls. */
    int rc = sqlite3_declare_vtab(
        db, "CREATE TABLE x (tag TEXT, category TEXT, arg_key HIDDEN, arg_rule HIDDEN,"
            " PRIMARY KEY (tag, category, arg_key, arg_rule)) WITHOUT ROWID");
    if (rc == SQLITE_OK) rc = sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    if (rc != SQLITE_OK) return rc;
    *table = calloc(1, sizeof **table);
    return *table ? SQLITE_OK : SQLITE_NOMEM;
}

static int table_disconnect(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

/* A missing key is reported later, in table_filter: SQLite also probes plans that lack it. */
static int table_best_index(sqlite3_vtab *table, sqlite3_index_info *plan) {
    (void)table;
    int passed = 0;
    for (int column = KEY; column < COLUMNS && passed == column - KEY; column++) {
        int usable = -1;
        bool is_given = false;
        for (int i = 0; i < plan->nConstraint; i++) {
            const struct sqlite3_index_constraint *term = &plan->aConstraint[i];
            if (term->iColumn != column || term->op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
            is_given = true;
            if (term->usable) usable = i;
        }
        if (is_given && usable < 0) return SQLITE_CONSTRAINT;
        if (!is_given) continue;
        plan->aConstraintUsage[usable].argvIndex = ++passed;
        plan->aConstraintUsage[usable].omit = 1;
    }
    plan->estimatedCost = passed > 0 ? 1 : 1e30;
    plan->estimatedRows = 4;
    return SQLITE_OK;
}

static int table_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened) {
    (void)table;
    cursor *self = calloc(1, sizeof *self);
    if (!self) return SQLITE_NOMEM;
    *opened = &self->base;
    return SQLITE_OK;
}

static int keep_arguments(cursor *self, int argc, sqlite3_value **argv) {
    int rc = SQLITE_OK;
    for (int i = 0; i < ARGUMENTS; i++) {
        sqlite3_value_free(self->arguments[i]);
        self->arguments[i] = i < argc ? sqlite3_value_dup(argv[i]) : NULL;
        if (i < argc && !self->arguments[i]) rc = SQLITE_NOMEM;
    }
    return rc;
}

static int table_close(sqlite3_vtab_cursor *base) {
    cursor *self = (cursor *)base;
    int rc = keep_arguments(self, 0, NULL);
    td_tags_free(&self->tags);
    free(self);
    return rc;
}

static int table_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                        sqlite3_value **argv) {
    (void)plan, (void)plan_text;
    cursor *self = (cursor *)base;
    td_error err;
    self->next = self->tags.count = 0;
    int rc = argc > 0 ? keep_arguments(self, argc, argv) : td_fail(&err, TD_MISUSE, "needs a key");
    if (rc == SQLITE_OK) rc = parse(&self->tags, self->arguments[0], self->arguments[1], &err);
    if (rc != TD_MISUSE) return rc;
    sqlite3_free(base->pVtab->zErrMsg);
    base->pVtab->zErrMsg = sqlite3_mprintf(NAME ": %s", err.message);
    return base->pVtab->zErrMsg ? SQLITE_ERROR : SQLITE_NOMEM;
}

static int table_next(sqlite3_vtab_cursor *base) {
    ((cursor *)base)->next++;
    return SQLITE_OK;
}

static int table_eof(sqlite3_vtab_cursor *base) {
    const cursor *self = (cursor *)base;
    return self->next >= self->tags.count;
}

static int table_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const cursor *self = (cursor *)base;
    td_tag tag = self->tags.items[self->next];
    if (column == TAG)
        sqlite3_result_text64(context, tag.name.data, tag.name.size, SQLITE_TRANSIENT, SQLITE_UTF8);
    else if (column == CATEGORY)
        sqlite3_result_text(context, tag.category, -1, SQLITE_STATIC);
    else if (self->arguments[column - KEY])
        sqlite3_result_value(context, self->arguments[column - KEY]);
    return SQLITE_OK;
}

int td_register_keys(sqlite3 *db, td_error *err) {
    static const td_scalar scalar = {NAME, 1, 2, TD_PURE, sql_parse};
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
    int rc = td_register_scalars(db, &scalar, 1, err);
    if (rc != SQLITE_OK) return rc;
    return td_registered(db, sqlite3_create_module(db, NAME, &module, NULL), NAME, err);
}
