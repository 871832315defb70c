#include "ext/compare/tensor/functions.h"

#include "ext/glue/functions.h"
#include "loaders/read/tensor/tensor.h"

int td_argument_path(sqlite3_value *value, const char **path, td_error *err) {
    td_text text;
    int rc = td_argument_text(value, &text);
    if (rc != SQLITE_OK) return rc;
    *path = text.data;
    if (text.data && strlen(text.data) == text.size) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "needs the path of a .npy or .pt file");
}

static int describe(const char *path, td_buffer *json, td_error *err) {
    td_tensor tensor;
    int rc = td_tensor_open(&tensor, path, err);
    td_tensor_close(&tensor);
    if (rc != SQLITE_OK) return rc;
    td_buffer_add_string(json, "{\"dtype\":\"");
    td_buffer_add_string(json, tensor.element->name);
    td_buffer_add_string(json, "\",\"shape\":");
    td_tensor_write_axes(&tensor, tensor.shape, json);
    td_buffer_add_string(json, ",\"stride\":");
    td_tensor_write_axes(&tensor, tensor.stride, json);
    td_buffer_add_string(json, ",\"offset\":");
    td_buffer_add_int(json, tensor.offset);
    td_buffer_add_char(json, '}');
    return SQLITE_OK;
}

static void sql_tensor_info(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_error err;
    td_buffer json = {0};
    const char *path = NULL;
    int rc = td_argument_path(argv[0], &path, &err);
    if (rc == SQLITE_OK) rc = describe(path, &json, &err);
    if (rc == SQLITE_OK)
        td_result_buffer(context, &json);
    else
        td_result_error(context, "trend_tensor_info", rc, &err);
}

int td_register_tensors(sqlite3 *db, td_error *err) {
    static const td_scalar info = {"trend_tensor_info", 1, 1, TD_DIRECT, sql_tensor_info};
    int rc = td_register_scalars(db, &info, 1, err);
    if (rc == SQLITE_OK) rc = td_register_table_function(db, &td_tensor_elements, err);
    return rc == SQLITE_OK ? td_register_table_function(db, &td_tensor_diff, err) : rc;
}
