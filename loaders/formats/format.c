#include "loaders/formats/format.h"

/* The first that matches wins. */
static const td_format *const formats[] = {
    &td_ascend_format,         &td_trend_db_format,
    &td_trace_format,          &td_mindspore_format,
    &td_dump_format,           &td_debug_format,
    &td_dump_log_format,       &td_graph_format,
    &td_api_check_format,      &td_api_check_details_format,
    &td_free_benchmark_format, &td_monitor_v2_format,
    &td_monitor_v1_format,
};

static bool is_called(const td_format *format, const char *name) {
    return strcmp(format->name, name) == 0 || strcmp(format->family, name) == 0;
}

const td_format *td_format_detect(const td_candidate *file, const char *wanted) {
    const td_format *first_wanted = NULL;
    for (size_t i = 0; i < TD_COUNT(formats); i++) {
        if (wanted && !is_called(formats[i], wanted)) continue;
        if (formats[i]->matches(file)) return formats[i];
        if (wanted && !first_wanted) first_wanted = formats[i];
    }
    return file->head.data ? first_wanted : NULL;
}

const td_format *td_format_recognize(const td_candidate *file, const char *wanted) {
    for (size_t i = 0; i < TD_COUNT(formats); i++)
        if ((!wanted || is_called(formats[i], wanted)) && formats[i]->recognizes &&
            formats[i]->recognizes(file))
            return formats[i];
    return NULL;
}

const td_format *td_format_of_folders(const char *wanted) {
    for (size_t i = 0; i < TD_COUNT(formats); i++)
        if ((!wanted || is_called(formats[i], wanted)) && formats[i]->gather) return formats[i];
    return NULL;
}

const td_format *td_format_of_member(const td_folder *listing, td_text name, const char *wanted) {
    for (size_t i = 0; i < TD_COUNT(formats); i++)
        if ((!wanted || is_called(formats[i], wanted)) && formats[i]->is_of_folder &&
            formats[i]->is_of_folder(listing, name))
            return formats[i];
    return NULL;
}

bool td_format_is_profile(const td_format *format) {
    return td_text_is(td_text_of(format->family), "profile");
}

int td_format_check_name(const char *name, td_error *err) {
    for (size_t i = 0; i < TD_COUNT(formats); i++)
        if (is_called(formats[i], name)) return SQLITE_OK;
    td_error_set(err, TD_NO_OFFSET,
                 "unknown format \"%.200s\"; the formats are auto, monitor, profile, check", name);
    for (size_t i = 0; i < TD_COUNT(formats); i++)
        td_error_set(err, TD_NO_OFFSET, "%s, %s", err->message, formats[i]->name);
    return TD_MISUSE;
}
