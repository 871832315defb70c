#include "loaders/formats/format.h"

bool td_format_is_wanted(const td_format *format, const char *wanted) {
    return !wanted || strcmp(format->name, wanted) == 0 || strcmp(format->family, wanted) == 0;
}

bool td_format_is_profile(const td_format *format) {
    return td_text_is(td_text_of(format->family), "profile");
}

const td_format *td_format_detect(td_format_list formats, const td_candidate *file,
                                  const char *wanted) {
    const td_format *first_wanted = NULL;
    for (td_format_list format = formats; *format; format++) {
        if (!td_format_is_wanted(*format, wanted)) continue;
        if ((*format)->matches(file)) return *format;
        if (wanted && !first_wanted) first_wanted = *format;
    }
    return file->head.data ? first_wanted : NULL;
}

/* Whether `member` is the first of a family that no format is named after. */
static bool introduces_family(td_format_list formats, td_format_list member) {
    const char *family = (*member)->family;
    for (td_format_list other = formats; *other; other++) {
        if (strcmp((*other)->name, family) == 0) return false;
        if (other < member && strcmp((*other)->family, family) == 0) return false;
    }
    return true;
}

int td_format_check_wanted(td_format_list formats, const char *wanted, td_error *err) {
    for (td_format_list format = formats; *format; format++)
        if (td_format_is_wanted(*format, wanted)) return SQLITE_OK;

    td_error_set(err, TD_NO_OFFSET, "unknown format \"%.200s\"; the formats are auto", wanted);
    for (td_format_list format = formats; *format; format++)
        if (introduces_family(formats, format))
            td_error_set(err, TD_NO_OFFSET, "%s, %s", err->message, (*format)->family);
    for (td_format_list format = formats; *format; format++)
        td_error_set(err, TD_NO_OFFSET, "%s, %s", err->message, (*format)->name);
    return TD_MISUSE;
}
