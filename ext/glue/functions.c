#include "ext/glue/functions.h"

#include <stdlib.h>

int td_registered(sqlite3 *db, int rc, const char *name, td_error *err) {
    /* BUSY: it is defined already, and we were loaded again from a running statement. */
    if (rc == SQLITE_OK || rc == SQLITE_BUSY) return SQLITE_OK;
    return td_fail(err, rc, "registering %s: %s", name, sqlite3_errmsg(db));
}

int td_register_scalars(sqlite3 *db, const td_scalar *scalars, size_t count, td_error *err) {
    for (const td_scalar *scalar = scalars; scalar < scalars + count; scalar++) {
        for (int argc = scalar->min_arguments; argc <= scalar->max_arguments; argc++) {
            int rc = sqlite3_create_function(db, scalar->name, argc, SQLITE_UTF8 | scalar->flags,
                                             NULL, scalar->call, NULL, NULL);
            rc = td_registered(db, rc, scalar->name, err);
            if (rc != SQLITE_OK) return rc;
        }
    }
    return SQLITE_OK;
}

int td_argument_text(sqlite3_value *value, td_text *text) {
    *text = TD_NO_TEXT;
    if (sqlite3_value_type(value) == SQLITE_NULL) return SQLITE_OK;
    text->data = (const char *)sqlite3_value_text(value);
    text->size = (size_t)sqlite3_value_bytes(value);
    return text->data ? SQLITE_OK : SQLITE_NOMEM;
}

int td_read_options(sqlite3_value *argument, const td_setting *settings, size_t count, void *target,
                    cJSON **document, td_error *err) {
    td_text json = TD_NO_TEXT;
    int rc = argument ? td_argument_text(argument, &json) : SQLITE_OK;
    return rc == SQLITE_OK ? td_settings_read(json, settings, count, target, document, err) : rc;
}

void td_result_field(sqlite3_context *context, td_field field) {
    if (field.text.data)
        sqlite3_result_text64(context, field.text.data, field.text.size, SQLITE_TRANSIENT,
                              SQLITE_UTF8);
    else if (field.integer != TD_NO_INT)
        sqlite3_result_int64(context, field.integer);
}

void td_result_error(sqlite3_context *context, const char *function, int rc, const td_error *err) {
    char *message = rc == SQLITE_NOMEM ? NULL : sqlite3_mprintf("%s: %s", function, err->message);
    if (!message) {
        sqlite3_result_error_nomem(context);
        return;
    }
    sqlite3_result_error(context, message, -1);
    sqlite3_free(message);
    /* Hosts act on these codes. Any other would only obscure the message. */
    if (rc == SQLITE_INTERRUPT || rc == SQLITE_FULL || rc == TD_MISUSE)
        sqlite3_result_error_code(context, rc);
}

void td_result_buffer(sqlite3_context *context, td_buffer *buffer) {
    if (td_buffer_string(buffer)) {
        sqlite3_result_text(context, buffer->data, -1, free);
        buffer->data = NULL;
    } else {
        sqlite3_result_error_nomem(context);
    }
    td_buffer_free(buffer);
}
