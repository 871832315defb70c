/* The options of a load. docs/loading.md says what each does. Workers only read them. */
#ifndef TD_OPTIONS_H
#define TD_OPTIONS_H
#include "loaders/base/ranges.h"
#include "loaders/base/settings.h"
#include "loaders/names/mapping.h"

typedef struct td_options {
    td_strings more_paths;
    const char *format;   /* NULL to detect it */
    const char *encoding; /* NULL for UTF-8 */
    td_ranges ranks, steps;
    td_mapping mapping;
    td_strings scope; /* none, or the first and the last key */
    td_strings list, only;
    td_strings communication; /* patterns of kernels that are collectives */
    int64_t as_rank, step_offset;
    int64_t threads; /* 0 to suit the machine */
    bool strict, replace, follow, wal, allow_empty;
    cJSON *document;
} td_options;

/* Call td_options_free whatever the result. */
int td_options_parse(td_options *options, td_text json, td_error *err);
void td_options_free(td_options *options);

/* Reads a td_mapping from the path of a file, or from an object. */
td_setting_reader td_read_mapping;
/* Reads td_ranges from text like "0-7,16", a number, or a list of either. */
td_setting_reader td_read_ranges;

/* Whether `name` passes `list` and `only`. */
bool td_options_select(const td_options *options, td_text name);
/* Each differs, but for chance, between different options. The first is TD_NO_INT for none.
 * The second covers the encoding too, since that also decides how names are spelled. */
int64_t td_options_filter_digest(const td_options *options);
int64_t td_options_mapping_digest(const td_options *options);
/* 0 for no patterns. */
int64_t td_options_communication_digest(const td_options *options);

#endif
