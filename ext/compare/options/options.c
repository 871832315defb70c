#include "ext/compare/options/options.h"

#include "loaders/base/number.h"
#include "loaders/records/options.h"

#include <math.h>
#include <stdlib.h>

const char *const td_mode_names[] = {"auto", "statistics", "checksum", "tensor", NULL};
const char *const td_method_names[] = {"auto", "exact", "fuzzy", "aligned", NULL};

static int read_choice(const char *const *names, const cJSON *value, int *choice, td_error *err) {
    td_text given = td_text_of(cJSON_GetStringValue(value));
    for (*choice = 0; names[*choice]; ++*choice)
        if (td_text_is(given, names[*choice])) return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "must be %s, %s, %s or %s", names[0], names[1], names[2],
                   names[3]);
}

static int read_mode(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    return read_choice(td_mode_names, value, field, err);
}

static int read_method(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    return read_choice(td_method_names, value, field, err);
}

static int read_fuzzy(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    bool is_fuzzy = false;
    int rc = td_read_flag(setting, value, &is_fuzzy, err);
    if (is_fuzzy) *(td_method *)field = TD_FUZZY;
    return rc;
}

static int read_mapping(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    td_mapping_choice *choice = field;
    choice->path = cJSON_GetStringValue(value);
    choice->is_on = choice->path != NULL;
    if (choice->is_on || td_read_flag(setting, value, &choice->is_on, err) == SQLITE_OK)
        return SQLITE_OK;
    return td_fail(err, TD_MISUSE, "must be true, false or the path of a YAML file");
}

static bool parse_shift(td_text text, td_shift *shift) {
    td_text targets = td_text_take_first(&text, ':');
    int64_t golden = 0;
    if (!td_parse_digits(td_text_take_first(&targets, '-'), &shift->first)) return false;
    if (!td_parse_digits(text, &golden)) return false;
    shift->shift = golden - shift->first;
    shift->last = targets.data ? TD_INT_LIMIT : shift->first;
    return (targets.size == 0 || td_parse_digits(targets, &shift->last)) &&
           shift->first <= shift->last;
}

static int read_shifts(const td_setting *setting, const cJSON *value, void *field, td_error *err) {
    (void)setting;
    td_shifts *shifts = field;
    td_text rest = td_text_of(cJSON_IsString(value) ? value->valuestring : "");
    while (rest.data) {
        if (!TD_RESERVE(shifts->items, shifts->capacity, shifts->count + 1)) return SQLITE_NOMEM;
        if (!parse_shift(td_text_trim(td_text_take_first(&rest, ',')),
                         &shifts->items[shifts->count++]))
            return td_fail(err, TD_MISUSE,
                           "must be pairs of target and golden, like \"0:4,1:5\" or \"0-3:4\"");
    }
    return SQLITE_OK;
}

/* `dtype` is TD_NO_TEXT for all. */
static int set_tolerance(td_tolerances *tolerances, td_text dtype, double value, td_error *err) {
    const td_dtype *type = td_dtype_find(dtype);
    if (!(value >= 0) || isinf(value) || (dtype.data && td_precision_of(type) == TD_NOT_ROUNDED))
        return td_fail(err, TD_MISUSE,
                       "must be a ratio, or ratios for floating-point types like "
                       "\"bfloat16=0.1,float32=1e-3\"");
    for (td_precision precision = TD_DOUBLE; precision < TD_PRECISIONS; precision++) {
        if (dtype.data && precision != td_precision_of(type)) continue;
        tolerances->of[precision] = value;
        tolerances->is_set[precision] = true;
    }
    return SQLITE_OK;
}

static int read_tolerance(const td_setting *setting, const cJSON *value, void *field,
                          td_error *err) {
    (void)setting;
    int rc = SQLITE_OK;
    if (cJSON_IsObject(value)) {
        for (const cJSON *member = value->child; member && rc == SQLITE_OK; member = member->next)
            rc =
                set_tolerance(field, td_text_of(member->string), cJSON_GetNumberValue(member), err);
        return rc;
    }
    if (!cJSON_IsString(value))
        return set_tolerance(field, TD_NO_TEXT, cJSON_GetNumberValue(value), err);
    for (td_text rest = td_text_of(value->valuestring); rest.data && rc == SQLITE_OK;) {
        td_text dtype = td_text_trim(td_text_take_first(&rest, ','));
        double ratio = 0;
        if (!td_parse_double(td_text_take_last(&dtype, '='), &ratio)) ratio = NAN;
        rc = set_tolerance(field, dtype, ratio, err);
    }
    return rc;
}

#define SETTING(field, reader) TD_SETTING(td_compare_options, field, reader)
#define RENAMED(option, field, reader)                                                             \
    .name = (option), .read = (reader), .offset = offsetof(td_compare_options, field)

enum { WRITING_SETTINGS = 3 };
static const td_setting settings[] = {
    {SETTING(ranks, td_read_ranges)},
    {SETTING(steps, td_read_ranges)},
    {SETTING(pair_ranks, read_shifts)},
    {SETTING(pair_steps, read_shifts)},
    {SETTING(mode, read_mode)},
    {SETTING(pairing, read_method)},
    {RENAMED("fuzzy_match", pairing, read_fuzzy)},
    {RENAMED("api_mapping", mappings.api, read_mapping)},
    {RENAMED("cell_mapping", mappings.cell, read_mapping)},
    {RENAMED("data_mapping", mappings.data, read_mapping)},
    {RENAMED("layer_mapping", mappings.layer, read_mapping)},
    {SETTING(tolerance, read_tolerance)},
    {SETTING(threads, td_read_integer), .least = 1, .most = 1024},
    {SETTING(output, td_read_string)},
    {SETTING(xlsx, td_read_flag)},
    {SETTING(save, td_read_flag)},
};

int td_compare_options_parse(td_compare_options *options, td_text json, bool may_write,
                             td_error *err) {
    *options = (td_compare_options){.tolerance = td_default_tolerances};
    size_t count = TD_COUNT(settings) - (may_write ? 0 : WRITING_SETTINGS);
    int rc = td_settings_read(json, settings, count, options, &options->document, err);
    if (rc == SQLITE_OK && options->output && !*options->output)
        return td_fail(err, TD_MISUSE, "option output: must not be empty");
    if (rc == SQLITE_OK && options->xlsx && !options->output)
        return td_fail(err, TD_MISUSE, "option xlsx: needs the option output");
    options->xlsx |= td_text_ends_with(td_text_of(options->output), ".xlsx");
    return rc == SQLITE_OK ? td_mappings_read(&options->mappings, err) : rc;
}

void td_compare_options_free(td_compare_options *options) {
    td_ranges_free(&options->ranks);
    td_ranges_free(&options->steps);
    free(options->pair_ranks.items);
    free(options->pair_steps.items);
    td_mappings_free(&options->mappings);
    cJSON_Delete(options->document);
}
