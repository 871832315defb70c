#include "ext/compat/msprof/scalars.h"

#include "ext/compat/msprof/queries/database.sql.h"
#include "ext/glue/functions.h"
#include "loaders/base/number.h"
#include "loaders/base/spill_map.h"

#include <stdlib.h>

enum { STRING_BYTES = 32 << 20 };

/* Nanoseconds as microseconds, in text. */
static void stamp(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    if (sqlite3_value_type(argv[0]) == SQLITE_NULL) return;
    long long ns = sqlite3_value_int64(argv[0]);
    unsigned long long size = ns < 0 ? 0 - (unsigned long long)ns : (unsigned long long)ns;
    char text[sizeof "-9223372036854775.808"];
    sqlite3_snprintf(sizeof text, text, "%s%llu.%03llu", ns < 0 ? "-" : "", size / 1000,
                     size % 1000);
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

/* The reverse; NULL for what is no number, such as N/A. */
static void nanoseconds(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text text;
    int64_t ns;
    if (td_argument_text(argv[0], &text) != SQLITE_OK)
        sqlite3_result_error_nomem(context);
    else if (text.data && td_parse_scaled(td_text_trim(text), 3, &ns))
        sqlite3_result_int64(context, ns);
}

/* A hash of a JSON text that ignores the numbers among its values. */
static void outline(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text text;
    if (td_argument_text(argv[0], &text) != SQLITE_OK) {
        sqlite3_result_error_nomem(context);
        return;
    }
    uint64_t hash = 0;
    bool is_in_number = false;
    for (size_t at = 1; at < text.size; at++) {
        char c = text.data[at];
        is_in_number = (td_is_digit(c) || c == '.') && (is_in_number || text.data[at - 1] == ':');
        if (!is_in_number) hash = (hash ^ (unsigned char)c) * 0x100000001B3; /* FNV's prime */
    }
    sqlite3_result_int64(context, (int64_t)hash);
}

/* What string_id has put into STRING_IDS. A connection writes one such table at most. */
typedef struct strings {
    td_db *db;
    td_spill_map ids;
    int64_t count;
} strings;

static int intern(strings *self, td_text text, td_field *id) {
    int rc = td_spill_map_get(&self->ids, text, id, 1);
    if (rc != SQLITE_DONE) return rc == SQLITE_ROW ? SQLITE_OK : rc;
    *id = td_int(++self->count);
    rc = td_db_execute(self->db, add_string_sql, TD_TUPLE(*id, td_txt(text)));
    return rc == SQLITE_OK ? td_spill_map_put(&self->ids, text, TD_TUPLE(*id)) : rc;
}

static void string_id(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text text;
    td_field id;
    int rc = td_argument_text(argv[0], &text);
    if (rc == SQLITE_OK)
        rc = intern(sqlite3_user_data(context), text.data ? text : td_text_of("N/A"), &id);
    if (rc == SQLITE_OK)
        sqlite3_result_int64(context, id.integer);
    else
        sqlite3_result_error_code(context, rc);
}

static void free_strings(void *self) {
    td_spill_map_free(&((strings *)self)->ids);
    free(self);
}

int td_msprof_add_functions(td_db *db) {
    static const td_scalar pure[] = {{"stamp", 1, 1, TD_PURE, stamp},
                                     {"nanoseconds", 1, 1, TD_PURE, nanoseconds},
                                     {"outline", 1, 1, TD_PURE, outline}};
    int rc = td_register_scalars(db->handle, pure, TD_COUNT(pure), db->err);
    if (rc != SQLITE_OK) return rc;
    strings *known = malloc(sizeof *known);
    if (!known) return SQLITE_NOMEM;
    *known = (strings){db, td_spill_map_make(STRING_BYTES, db->err), 0};
    rc = sqlite3_create_function_v2(db->handle, "string_id", 1, SQLITE_UTF8 | TD_DIRECT, known,
                                    string_id, NULL, NULL, free_strings);
    return td_db_check(db, rc);
}
