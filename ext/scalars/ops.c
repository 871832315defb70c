#include "ext/scalars/ops.h"

#include "ext/glue/functions.h"
#include "loaders/base/settings.h"
#include "loaders/names/dump_key.h"

/* The names are without their underscores at either end. */
static const char *const allocating[] = {
    "empty",     "empty_like",        "empty_strided", "empty_with_format",
    "new_empty", "new_empty_strided", "resize",        NULL};
static const char *const filling[] = {"fill",       "fill_diagonal", "full",       "full_like",
                                      "index_fill", "masked_fill",   "MaskedFill", "new_full",
                                      "new_tensor", "pad",           "setitem",    "tensor",
                                      "where",      "zero",          NULL};
static const char *const moving[] = {
    "as_strided", "astype",  "bfloat16", "cast",      "chunk",  "clone",     "contiguous",
    "copy",       "cpu",     "cuda",     "detach",    "expand", "expand_as", "flatten",
    "float",      "getitem", "half",     "narrow",    "npu",    "numpy",     "permute",
    "reshape",    "select",  "split",    "squeeze",   "t",      "to",        "transpose",
    "type",       "type_as", "unbind",   "unsqueeze", "view",   "view_as",   NULL};
static const char *const writing_first_argument[] = {"all_gather",
                                                     "all_gather_base",
                                                     "all_gather_into_tensor",
                                                     "all_to_all",
                                                     "all_to_all_single",
                                                     "copy",
                                                     "fill",
                                                     "irecv",
                                                     "recv",
                                                     "reduce_scatter",
                                                     "reduce_scatter_base",
                                                     "reduce_scatter_tensor",
                                                     "scatter",
                                                     NULL};

/* These give their first argument new values, as when a module is made. */
static const char *const initializing[] = {
    "constant", "foreach_copy", "kaiming_uniform", "normal", "random", "uniform", "zero", NULL};

static const char *const libraries[] = {"-packages/torch/",
                                        "-packages/torch_npu/",
                                        "-packages/mindspore/",
                                        "-packages/mindtorch/",
                                        "/msprobe/",
                                        NULL};

td_text td_op_api(td_text op) {
    if (td_dump_key_is_module(op)) return TD_NO_TEXT;
    td_text_take_first(&op, '.');
    td_text api = td_text_take_first(&op, '.');
    while (td_text_cut_prefix(&api, "_") || td_text_cut_suffix(&api, "_"))
        continue;
    return api;
}

td_op_class td_op_classify(td_text op) {
    td_text api = td_op_api(op);
    if (td_text_ends_with(td_text_take_first(&op, '.'), "Distributed")) return TD_COMMUNICATES;
    if (td_text_is_among(api, allocating)) return TD_ALLOCATES;
    if (td_text_is_among(api, filling)) return TD_FILLS;
    return td_text_is_among(api, moving) ? TD_MOVES : TD_COMPUTES;
}

bool td_op_overwrites(td_text op, td_text item) {
    if (td_dump_key_direction(op) != TD_FORWARD || item.size < op.size) return false;
    td_text place = td_text_between(item.data + op.size, td_text_end(item));
    if (!td_text_cut_prefix(&place, ".input.")) return false;
    td_text argument = td_text_take_first(&place, '.');
    if (td_text_is(argument, "out")) return true;
    if (td_text_is_among(td_op_api(op), initializing))
        return td_text_is(argument, "0") || td_text_is(argument, "tensor");
    /* Tensor.scatter is no collective, and reads its first argument. */
    return td_text_is(argument, "0") && td_op_classify(op) != TD_COMPUTES &&
           td_text_is_among(td_op_api(op), writing_first_argument);
}

/* A frame reads "File <path>, line <n>, in <function>, \n <code>". */
typedef struct frame {
    td_text path, line, function, code;
} frame;

static frame split_frame(td_text text) {
    static const td_text line_mark = TD_LITERAL(", line ");
    td_text place = td_text_take_first(&text, '\n');
    frame parts = {.path = place, .code = text.data ? td_text_trim(text) : TD_NO_TEXT};
    const char *mark = td_text_find(place, line_mark);
    if (!mark || !td_text_cut_prefix(&place, "File ")) return parts;
    td_text rest = td_text_between(mark + line_mark.size, td_text_end(place));
    parts.path = td_text_between(place.data, mark);
    parts.line = td_text_take_first(&rest, ',');
    if (td_text_cut_prefix(&rest, " in ")) parts.function = td_text_take_first(&rest, ',');
    return parts;
}

static bool is_in_library(td_text path) {
    for (const char *const *library = libraries; *library; library++)
        if (td_text_has(path, *library)) return true;
    return false;
}

static frame find_users_frame(const cJSON *frames) {
    frame innermost = {0};
    for (const cJSON *text = frames->child; text; text = text->next) {
        if (!cJSON_IsString(text)) continue;
        frame parts = split_frame(td_text_of(text->valuestring));
        if (!is_in_library(parts.path)) return parts;
        if (!innermost.path.data) innermost = parts;
    }
    return innermost;
}

int td_source_line(td_text stack, td_buffer *line) {
    cJSON *frames;
    if (td_parse_document(stack, &frames, NULL) != SQLITE_OK) return SQLITE_NOMEM;
    frame parts = frames && cJSON_IsArray(frames) ? find_users_frame(frames) : (frame){0};
    td_buffer_add(line, parts.path);
    if (parts.line.size > 0) td_buffer_add_char(line, ':');
    td_buffer_add(line, parts.line);
    if (parts.code.size > 0) td_buffer_add_string(line, ": ");
    td_buffer_add(line, parts.code);
    cJSON_Delete(frames);
    return td_buffer_status(line);
}

int td_library_function(td_text stack, td_buffer *name) {
    cJSON *frames;
    if (td_parse_document(stack, &frames, NULL) != SQLITE_OK) return SQLITE_NOMEM;
    td_text outermost = TD_NO_TEXT;
    for (const cJSON *text = frames ? frames->child : NULL; text; text = text->next) {
        frame parts = split_frame(td_text_of(cJSON_IsString(text) ? text->valuestring : ""));
        /* msprobe hooks a MindSpore API by wrapping it in a cell. */
        if (td_text_has(parts.path, "/msprobe/") || td_text_has(parts.path, "/nn/cell.py"))
            continue;
        bool runs_module = td_text_has(parts.path, "/nn/") || td_text_has(parts.path, "/autograd/");
        if (runs_module || !is_in_library(parts.path)) break;
        outermost = parts.function;
    }
    td_buffer_add(name, outermost);
    cJSON_Delete(frames);
    return td_buffer_status(name);
}

static void sql_source(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text stack;
    td_buffer line = {0};
    if (td_argument_text(argv[0], &stack) != SQLITE_OK || td_source_line(stack, &line) != SQLITE_OK)
        sqlite3_result_error_nomem(context);
    else if (line.size > 0)
        td_result_buffer(context, &line);
    td_buffer_free(&line);
}

int td_register_ops(sqlite3 *db, td_error *err) {
    static const td_scalar source = {"trend_source", 1, 1, TD_PURE, sql_source};
    return td_register_scalars(db, &source, 1, err);
}
