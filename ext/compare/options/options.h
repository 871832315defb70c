/* The options of a comparison. docs/compare.md says what each does. */
#ifndef TD_COMPARE_OPTIONS_H
#define TD_COMPARE_OPTIONS_H
#include "ext/compare/options/mappings.h"
#include "ext/compare/options/tolerance.h"
#include "loaders/base/ranges.h"
#include "loaders/base/settings.h"

typedef enum td_mode { TD_BEST_MODE, TD_STATISTICS_MODE, TD_CHECKSUM_MODE, TD_TENSOR_MODE } td_mode;
typedef enum td_method { TD_AUTOMATIC, TD_EXACT, TD_FUZZY, TD_ALIGNED } td_method;

extern const char *const td_mode_names[];
extern const char *const td_method_names[];

/* The target's numbers from `first` to `last` are paired with those plus `shift`. */
typedef struct td_shift {
    int64_t first, last, shift;
} td_shift;

typedef struct td_shifts {
    td_shift *items;
    size_t count, capacity;
} td_shifts;

typedef struct td_compare_options {
    td_ranges ranks, steps;
    td_shifts pair_ranks, pair_steps;
    td_mode mode;
    td_method pairing;
    td_mappings mappings;
    td_tolerances tolerance;
    int64_t threads;
    const char *output; /* these three are not for the table-valued functions */
    bool xlsx, save;
    cJSON *document;
} td_compare_options;

/* Call td_compare_options_free whatever the result. */
int td_compare_options_parse(td_compare_options *options, td_text json, bool may_write,
                             td_error *err);
void td_compare_options_free(td_compare_options *options);

#endif
