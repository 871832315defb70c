/* trend_dtype and trend_dtype_family. An unknown type gives NULL. */
#include "ext/glue/functions.h"
#include "loaders/names/dtype.h"

static int find_dtype(sqlite3_value *name, const td_dtype **dtype) {
    td_text spelling;
    int rc = td_argument_text(name, &spelling);
    *dtype = spelling.data ? td_dtype_find(td_text_trim(spelling)) : NULL;
    return rc;
}

static int spell(const td_dtype *dtype, td_text framework, const char **spelling, td_error *err) {
    if (td_text_is_nocase(framework, "torch") || td_text_is_nocase(framework, "pytorch"))
        *spelling = dtype ? dtype->torch : NULL;
    else if (td_text_is_nocase(framework, "mindspore"))
        *spelling = dtype ? dtype->mindspore : NULL;
    else if (!framework.data || td_text_is_nocase(framework, "numpy"))
        *spelling = dtype ? dtype->name : NULL;
    else
        return td_fail(err, TD_MISUSE, "unknown framework \"%.*s\"; use torch, mindspore or numpy",
                       TD_QUOTE(framework));
    return SQLITE_OK;
}

static void sql_dtype(sqlite3_context *context, int argc, sqlite3_value **argv) {
    td_error err;
    const td_dtype *dtype = NULL;
    const char *spelling = NULL;
    td_text framework = TD_NO_TEXT;
    int rc = find_dtype(argv[0], &dtype);
    if (rc == SQLITE_OK && argc > 1) rc = td_argument_text(argv[1], &framework);
    if (rc == SQLITE_OK) rc = spell(dtype, framework, &spelling, &err);
    if (rc == SQLITE_OK)
        sqlite3_result_text(context, spelling, -1, SQLITE_STATIC);
    else
        td_result_error(context, "trend_dtype", rc, &err);
}

static void sql_dtype_family(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    const td_dtype *dtype = NULL;
    if (find_dtype(argv[0], &dtype) != SQLITE_OK)
        sqlite3_result_error_nomem(context);
    else if (dtype)
        sqlite3_result_text(context, dtype->family, -1, SQLITE_STATIC);
}

int td_register_dtypes(sqlite3 *db, td_error *err) {
    static const td_scalar scalars[] = {
        {"trend_dtype", 1, 2, TD_PURE, sql_dtype},
        {"trend_dtype_family", 1, 1, TD_PURE, sql_dtype_family},
    };
    return td_register_scalars(db, scalars, TD_COUNT(scalars), err);
}
