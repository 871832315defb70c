#include "loaders/base/settings.h"

#include "loaders/base/buffer.h"

#include <errno.h>
#include <math.h>

int td_read_flag(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    /* SQL has no booleans, so json_object('strict', true) writes 1. */
    bool is_bit = cJSON_IsNumber(value) && (value->valuedouble == 0 || value->valuedouble == 1);
    if (!is_bit && !cJSON_IsBool(value)) return td_fail(err, TD_MISUSE, "must be true or false");
    *(bool *)field = is_bit ? value->valuedouble == 1 : cJSON_IsTrue(value);
    return SQLITE_OK;
}

int td_read_integer(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    double number = cJSON_IsNumber(value) ? value->valuedouble : NAN;
    if (number != floor(number) || number < (double)setting->least ||
        number > (double)setting->most)
        return td_fail(err, TD_MISUSE, "must be a whole number from %lld to %lld",
                       (long long)setting->least, (long long)setting->most);
    *(int64_t *)field = (int64_t)number;
    return SQLITE_OK;
}

int td_read_string(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    if (!cJSON_IsString(value)) return td_fail(err, TD_MISUSE, "must be a string");
    *(const char **)field = value->valuestring;
    return SQLITE_OK;
}

int td_strings_add(td_strings *strings, const char *string) {
    if (!string || !TD_RESERVE(strings->items, strings->capacity, strings->count + 1))
        return SQLITE_NOMEM;
    strings->items[strings->count++] = string;
    return SQLITE_OK;
}

static int add_string(td_strings *strings, const cJSON *value, td_error *err) {
    if (!cJSON_IsString(value) || !*value->valuestring)
        return td_fail(err, TD_MISUSE, "must be a string or a list of strings, none of them empty");
    return td_strings_add(strings, value->valuestring);
}

int td_read_strings(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    if (!cJSON_IsArray(value)) return add_string(field, value, err);
    int rc = SQLITE_OK;
    for (const cJSON *item = value->child; item && rc == SQLITE_OK; item = item->next)
        rc = add_string(field, item, err);
    return rc;
}

static bool is_spelling_of(const char *given, const char *name) {
    for (; *name; given++, name++)
        if (*given != *name && !(*given == '-' && *name == '_')) return false;
    return !*given;
}

static int fail_unknown(const char *name, const td_setting *settings, size_t count, td_error *err) {
    td_error_set(err, TD_NO_OFFSET, "unknown option \"%.200s\"; %s", name,
                 count ? "the options are" : "this command takes none");
    for (size_t i = 0; i < count; i++)
        td_error_set(err, TD_NO_OFFSET, "%s%s %s", err->message, i ? "," : "", settings[i].name);
    return TD_MISUSE;
}

static int read_member(const cJSON *member, const td_setting *settings, size_t count, void *target,
                       td_error *err) {
    for (const td_setting *setting = settings; setting < settings + count; setting++) {
        if (!is_spelling_of(member->string, setting->name)) continue;
        if (cJSON_IsNull(member)) return SQLITE_OK;
        int rc = setting->read(setting, member, (char *)target + setting->offset, err);
        if (rc == SQLITE_OK || rc == SQLITE_NOMEM) return rc;
        return td_fail(err, rc, "option %s: %s", setting->name, err->message);
    }
    return fail_unknown(member->string, settings, count, err);
}

int td_parse_document(td_text json, cJSON **document, const char **end) {
    errno = 0; /* cJSON gives NULL for bad text and for a failed allocation alike */
    *document = cJSON_ParseWithLengthOpts(json.data, json.size, end, false);
    return !*document && errno == ENOMEM ? SQLITE_NOMEM : SQLITE_OK;
}

int td_settings_read(td_text json, const td_setting *settings, size_t count, void *target,
                     cJSON **document, td_error *err) {
    *document = NULL;
    if (!json.data) return SQLITE_OK;
    const char *end = json.data;
    if (td_parse_document(json, document, &end) != SQLITE_OK) return SQLITE_NOMEM;
    while (*document && end < td_text_end(json) && strchr(" \t\r\n", *end))
        end++;
    if (!*document || end < td_text_end(json))
        return td_fail(err, TD_MISUSE, "the options are not valid JSON, from byte %td: %.*s",
                       end - json.data, TD_QUOTE(json));
    if (!cJSON_IsObject(*document))
        return td_fail(err, TD_MISUSE, "the options must be a JSON object, not %.*s",
                       TD_QUOTE(json));

    int rc = SQLITE_OK;
    for (const cJSON *member = (*document)->child; member && rc == SQLITE_OK; member = member->next)
        rc = read_member(member, settings, count, target, err);
    return rc;
}
