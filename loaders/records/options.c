#include "loaders/records/options.h"

#include "loaders/base/number.h"
#include "loaders/base/tuple.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

static int add_range(td_ranges *ranges, const cJSON *value, td_error *err) {
    static const td_setting number = {.most = TD_INT_LIMIT - 1};
    char digits[24] = "";
    int64_t single = 0;
    if (cJSON_IsNumber(value) && td_read_integer(&number, value, &single, err) == SQLITE_OK)
        sqlite3_snprintf(sizeof digits, digits, "%lld", (long long)single);

    const char *text = cJSON_IsString(value) ? value->valuestring : digits;
    int rc = td_ranges_parse(ranges, td_text_of(text));
    if (rc != TD_MISUSE) return rc;
    char *given = cJSON_PrintUnformatted(value);
    rc = given ? td_fail(err, rc, "must be numbers and rising ranges like \"0-7,16\", not %.200s",
                         given)
               : SQLITE_NOMEM;
    cJSON_free(given);
    return rc;
}

int td_read_ranges(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    if (!cJSON_IsArray(value) || !value->child) return add_range(field, value, err);
    int rc = SQLITE_OK;
    for (const cJSON *item = value->child; item && rc == SQLITE_OK; item = item->next)
        rc = add_range(field, item, err);
    return rc;
}

int td_read_mapping(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    if (cJSON_IsString(value)) return td_mapping_read(field, value->valuestring, err);
    if (!cJSON_IsObject(value))
        return td_fail(err, TD_MISUSE, "must be the path of a file, or an object of strings");
    int rc = SQLITE_OK;
    for (const cJSON *pair = value->child; pair && rc == SQLITE_OK; pair = pair->next)
        rc = td_mapping_add(field, td_text_of(pair->string), td_text_of(cJSON_GetStringValue(pair)),
                            err);
    return rc == TD_DAMAGED ? TD_MISUSE : rc;
}

static int read_encoding(const td_setting *setting, const cJSON *value, void *field,
                         td_error *err) {
    int rc = td_read_string(setting, value, field, err);
    if (rc != SQLITE_OK) return rc;
    const char *name = value->valuestring;
    iconv_t converter = iconv_open("UTF-8", name);
    bool is_known = (intptr_t)converter != -1;
    if (!is_known && errno == ENOMEM) return SQLITE_NOMEM;
    if (is_known) (void)iconv_close(converter);
    if (is_known && *name) return SQLITE_OK; /* iconv takes "" for the locale's */
    return td_fail(err, TD_MISUSE, "\"%.200s\" is not among those that `iconv -l` lists", name);
}

static const td_setting settings[] = {
    {TD_SETTING(td_options, format, td_read_string)},
    {TD_SETTING(td_options, encoding, read_encoding)},
    {TD_SETTING(td_options, ranks, td_read_ranges)},
    {TD_SETTING(td_options, steps, td_read_ranges)},
    {TD_SETTING(td_options, mapping, td_read_mapping)},
    {TD_SETTING(td_options, scope, td_read_strings)},
    {TD_SETTING(td_options, list, td_read_strings)},
    {TD_SETTING(td_options, only, td_read_strings)},
    {TD_SETTING(td_options, as_rank, td_read_integer), .most = INT32_MAX},
    {TD_SETTING(td_options, step_offset, td_read_integer), .least = -INT32_MAX, .most = INT32_MAX},
    {TD_SETTING(td_options, threads, td_read_integer), .least = 1, .most = 1024},
    {TD_SETTING(td_options, strict, td_read_flag)},
    {TD_SETTING(td_options, replace, td_read_flag)},
    {TD_SETTING(td_options, follow, td_read_flag)},
    {TD_SETTING(td_options, wal, td_read_flag)},
    {TD_SETTING(td_options, more_paths, td_read_strings)},
    {TD_SETTING(td_options, allow_empty, td_read_flag)},
    {TD_SETTING(td_options, communication, td_read_strings)},
};

int td_options_parse(td_options *options, td_text json, td_error *err) {
    *options = (td_options){0};
    int rc = td_settings_read(json, settings, TD_COUNT(settings), options, &options->document, err);
    if (rc != SQLITE_OK) return rc;

    if (options->scope.count != 0 && options->scope.count != 2)
        return td_fail(err, TD_MISUSE, "option scope: must be two keys, the first and the last");
    if (options->only.count > 0 && (options->list.count > 0 || options->scope.count > 0))
        return td_fail(err, TD_MISUSE, "option only: cannot be combined with list or scope");
    options->allow_empty |= options->follow; /* the job may not have written anything yet */
    if (options->format && strcmp(options->format, "auto") == 0) options->format = NULL;
    return SQLITE_OK;
}

void td_options_free(td_options *options) {
    td_ranges_free(&options->ranks);
    td_ranges_free(&options->steps);
    td_mapping_free(&options->mapping);
    free(options->more_paths.items);
    free(options->scope.items);
    free(options->list.items);
    free(options->only.items);
    free(options->communication.items);
    cJSON_Delete(options->document);
}

bool td_options_select(const td_options *options, td_text name) {
    for (size_t i = 0; i < options->list.count; i++)
        if (td_text_has(name, options->list.items[i])) return true;
    for (size_t i = 0; i < options->only.count; i++)
        if (td_text_is(name, options->only.items[i])) return true;
    return options->list.count == 0 && options->only.count == 0;
}

static uint64_t mix(uint64_t digest, td_text text) {
    uint64_t pair[2] = {digest, td_hash(text)};
    return td_hash(TD_KEY(pair));
}

static uint64_t mix_strings(uint64_t digest, const td_strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        digest = mix(digest, td_text_of(strings->items[i]));
    return mix(digest, TD_KEY(strings->count));
}

int64_t td_options_filter_digest(const td_options *options) {
    if (options->scope.count + options->list.count + options->only.count == 0) return TD_NO_INT;
    uint64_t digest = mix_strings(0, &options->scope);
    digest = mix_strings(digest, &options->list);
    return (int64_t)(mix_strings(digest, &options->only) >> 1);
}

int64_t td_options_communication_digest(const td_options *options) {
    if (options->communication.count == 0) return 0;
    return (int64_t)(mix_strings(0, &options->communication) >> 1);
}

int64_t td_options_mapping_digest(const td_options *options) {
    uint64_t digest = options->encoding ? mix(0, td_text_of(options->encoding)) : 0;
    for (const td_text *pair = td_map_first(&options->mapping.pairs); pair;
         pair = td_map_next(pair))
        digest = mix(mix(digest, td_map_key(pair)), *pair);
    return (int64_t)(digest >> 1);
}
