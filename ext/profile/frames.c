#include "ext/profile/frames.h"

#include "loaders/base/settings.h"

/* A profiler may or may not cut the folder of the packages off a path. */
static const char *const frameworks[] = {"torch",  "torch_npu",       "mindspore",
                                         "triton", "multiprocessing", NULL};
/* Those parts of Python's own library that lie between a program and its operators. */
static const char *const standard_files[] = {"contextlib.py",
                                             "functools.py",
                                             "runpy.py",
                                             "threading.py",
                                             "queue.py",
                                             "typing.py",
                                             "inspect.py",
                                             "dataclasses.py",
                                             "enum.py",
                                             "abc.py",
                                             "copy.py",
                                             "<string>",
                                             NULL};

static bool is_users(td_text path) {
    static const td_text packages = TD_LITERAL("-packages/");
    const char *installed = td_text_find(path, packages);
    if (installed)
        path = td_text_between(installed + packages.size, td_text_end(path));
    else if (td_text_starts_with(path, "<frozen ") || td_text_has(path, "/lib/python3"))
        return false;
    if (td_text_is_among(path, standard_files)) return false;
    return !td_text_is_among(td_text_take_first(&path, '/'), frameworks);
}

static int keep(td_text text, td_arena *texts, const char **kept) {
    *kept = td_arena_copy(texts, text);
    return *kept ? SQLITE_OK : SQLITE_NOMEM;
}

static int read_source(td_text name, td_arena *texts, const char **source) {
    const char *line_end = td_text_find(name, (td_text)TD_LITERAL("): "));
    if (!line_end) return SQLITE_OK;
    td_text path = td_text_between(name.data, line_end);
    td_text line = td_text_take_last(&path, '(');
    if (!path.data || !td_text_is_digits(line) || !is_users(path)) return SQLITE_OK;

    char *text = td_arena_alloc(texts, name.size);
    if (!text) return SQLITE_NOMEM;
    td_text function = td_text_between(line_end + 1, td_text_end(name)); /* with its colon */
    memcpy(text, name.data, (size_t)(line_end - name.data));
    text[path.size] = ':';
    memcpy(text + (line_end - name.data), function.data, function.size);
    text[name.size - 1] = '\0';
    *source = text;
    return SQLITE_OK;
}

int td_frame_read(td_text name, td_arena *texts, td_frame *frame) {
    if (td_text_cut_prefix(&name, "nn.Module: "))
        return frame->module ? SQLITE_OK : keep(name, texts, &frame->module);
    return frame->source ? SQLITE_OK : read_source(name, texts, &frame->source);
}

int td_frame_read_stack(td_text stack, td_arena *texts, td_frame *frame) {
    cJSON *string = NULL;
    int rc = td_parse_document(stack, &string, NULL);
    td_text rest = td_text_of(cJSON_GetStringValue(string));
    while (rc == SQLITE_OK && rest.data) {
        td_text name = td_text_take_first(&rest, ';');
        td_text_cut_prefix(&name, "\r\n"); /* torch_npu's */
        rc = td_frame_read(name, texts, frame);
    }
    cJSON_Delete(string);
    return rc;
}
