/* parse_full_key, as a scalar that returns JSON and as a table-valued function. */
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "loaders/names/tags.h"
#include "loaders/read/json/json_write.h"

#define NAME "parse_full_key"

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

typedef struct tag_rows {
    td_tags tags;
    size_t current;
} tag_rows;

static int start(void *state, const td_table_function *function, sqlite3 *db,
                 sqlite3_value **arguments, td_error *err) {
    (void)function, (void)db;
    tag_rows *rows = state;
    int rc = parse(&rows->tags, arguments[0], arguments[1], err);
    if (rc != SQLITE_OK) return rc;
    return rows->tags.count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

static int next(void *state) {
    tag_rows *rows = state;
    return ++rows->current < rows->tags.count ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const tag_rows *rows = state;
    td_tag tag = rows->tags.items[rows->current];
    td_text text = index == 0 ? tag.name : td_text_of(tag.category);
    sqlite3_result_text64(context, text.data, text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void stop(void *state) {
    td_tags_free(&((tag_rows *)state)->tags);
}

int td_register_keys(sqlite3 *db, td_error *err) {
    static const td_scalar scalar = {NAME, 1, 2, TD_PURE, sql_parse};
    static const td_table_function table = {
        .name = NAME,
        .declaration = "CREATE TABLE x (tag TEXT, category TEXT, arg_key HIDDEN, arg_rule HIDDEN,"
                       " PRIMARY KEY (tag, category, arg_key, arg_rule)) WITHOUT ROWID",
        .columns = 2,
        .least_arguments = 1,
        .most_arguments = 2,
        .needs = "a key",
        .safety = SQLITE_VTAB_INNOCUOUS,
        .is_quick = true,
        .state_size = sizeof(tag_rows),
        .start = start,
        .next = next,
        .column = column,
        .stop = stop,
    };
    int rc = td_register_scalars(db, &scalar, 1, err);
    return rc == SQLITE_OK ? td_register_table_function(db, &table, err) : rc;
}
