/* trend_intersect(a, b): the numbers that two lists such as "0-7,16" share, as such a list, or NULL
 * if they share none. As in the options `ranks` and `steps`, a `b` that is NULL has them all. */
#include "loaders/base/ranges.h"

#include "ext/glue/functions.h"

static int parse_list(sqlite3_value *argument, td_ranges *ranges, td_error *err) {
    td_text text;
    int rc = td_argument_text(argument, &text);
    if (rc == SQLITE_OK) rc = td_ranges_parse(ranges, text);
    if (rc != TD_MISUSE) return rc;
    return td_fail(err, rc, "\"%.*s\" is no list of numbers, such as 0-7,16", TD_QUOTE(text));
}

static int intersect(const td_ranges *first, const td_ranges *second, td_ranges *both) {
    for (size_t i = 0, j = 0; i < first->count && j < second->count;) {
        td_range a = first->items[i], b = second->items[j];
        td_range shared = {a.first > b.first ? a.first : b.first,
                           a.last < b.last ? a.last : b.last};
        if (!TD_RESERVE(both->items, both->capacity, both->count + 1)) return SQLITE_NOMEM;
        if (shared.first <= shared.last) both->items[both->count++] = shared;
        if (a.last < b.last)
            i++;
        else
            j++;
    }
    return SQLITE_OK;
}

static void sql_intersect(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    if (sqlite3_value_type(argv[0]) == SQLITE_NULL || sqlite3_value_type(argv[1]) == SQLITE_NULL) {
        sqlite3_result_value(context, argv[0]);
        return;
    }
    td_ranges first = {0}, second = {0}, both = {0};
    td_error err;
    int rc = parse_list(argv[0], &first, &err);
    if (rc == SQLITE_OK) rc = parse_list(argv[1], &second, &err);
    if (rc == SQLITE_OK) rc = intersect(&first, &second, &both);
    if (rc != SQLITE_OK) {
        td_result_error(context, "trend_intersect", rc, &err);
    } else if (both.count > 0) {
        td_buffer text = {0};
        td_ranges_write(&both, &text);
        td_result_buffer(context, &text);
    }
    td_ranges_free(&first);
    td_ranges_free(&second);
    td_ranges_free(&both);
}

int td_register_ranges(sqlite3 *db, td_error *err) {
    static const td_scalar scalar = {"trend_intersect", 2, 2, TD_PURE, sql_intersect};
    return td_register_scalars(db, &scalar, 1, err);
}
