/* The kind of comparison for two files of tensors. */
#include "ext/compare/checkpoint/diff.h"
#include "ext/compare/kind.h"
#include "ext/glue/json_real.h"
#include "loaders/base/settings.h"
#include "loaders/read/json/json_write.h"

enum { MOST_THREADS = 1024 };

typedef struct request {
    int64_t threads;
} request;

static int holds_tensors(td_path_database *side, bool *holds) {
    *holds = !side->is_database && td_is_tensor_file(side->path);
    return SQLITE_OK;
}

static void write_row(td_buffer *json, const td_tensor_difference *row) {
    static const char *const texts[] = {
        "{\"name\":", ",\"status\":", ",\"target\":", ",\"golden\":"};
    static const char *const figures[] = {",\"rel_err\":", ",\"max_abs_err\":", ",\"cosine\":"};
    for (int i = 0; i < TD_DIFFERENCE_TEXTS; i++) {
        td_buffer_add_string(json, texts[i]);
        if (row->texts[i].data)
            td_json_write_string(json, row->texts[i]);
        else
            td_buffer_add_string(json, "null");
    }
    for (int i = 0; i < TD_DIFFERENCE_FIGURES; i++) {
        td_buffer_add_string(json, figures[i]);
        td_json_write_real(json, row->figures[i]);
    }
    td_buffer_add_char(json, '}');
}

static void write_result(td_buffer *json, const td_checkpoint_diff *diff) {
    td_json_write_int_member(json, "tensors", (int64_t)diff->names);
    td_buffer_add_string(json, ",\"differences\":[");
    for (size_t i = 0; i < diff->count; i++) {
        if (i > 0) td_buffer_add_char(json, ',');
        write_row(json, &diff->rows[i]);
    }
    td_buffer_add_string(json, "]}");
}

static int compare_checkpoints(td_call *call, td_path_database sides[TD_SIDES]) {
    static const td_setting settings[] = {
        {TD_SETTING(request, threads, td_read_integer), .least = 1, .most = MOST_THREADS}};
    const char *paths[] = {sides[TD_TARGET].path, sides[TD_GOLDEN].path};
    request wanted = {0};
    cJSON *document = NULL;
    td_checkpoint_diff diff = {0};
    int rc = td_settings_read(call->options, settings, TD_COUNT(settings), &wanted, &document,
                              call->db.err);
    if (rc == SQLITE_OK) rc = td_checkpoints_compare(&diff, paths, (int)wanted.threads, &call->db);
    if (rc == SQLITE_OK) write_result(&call->result, &diff);
    td_checkpoint_diff_free(&diff);
    cJSON_Delete(document);
    return rc;
}

const td_comparison_kind td_checkpoint_comparison = {"checkpoints", holds_tensors,
                                                     compare_checkpoints};
