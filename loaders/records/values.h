/* The statistics of one tensor. */
#ifndef TD_VALUES_H
#define TD_VALUES_H
#include "loaders/base/text.h"

#include <math.h>
#include <stdint.h>

/* The order is part of the file format: it numbers the bits of trend_data.nan_mask. */
typedef enum td_statistic {
    TD_NORM,
    TD_MAX,
    TD_MIN,
    TD_MEAN,
    TD_ZEROS,
    TD_NANS,
    TD_ANALYZER_STATISTICS = 14, /* the Trend Analyzer knows those before this */
    TD_CALLS = 16,               /* the column `count` */
    TD_TOTAL,
    TD_STATISTICS,
    TD_NO_STATISTIC = TD_STATISTICS,
} td_statistic;

typedef uint32_t td_statistic_set;
#define TD_BIT(statistic) ((td_statistic_set)1 << (statistic))
#define TD_ANALYZER_SET (TD_BIT(TD_ANALYZER_STATISTICS) - 1)
#define TD_DUMP_SET (TD_BIT(TD_NORM) | TD_BIT(TD_MAX) | TD_BIT(TD_MIN) | TD_BIT(TD_MEAN))

/* The name of its column. */
const char *td_statistic_name(td_statistic statistic);
td_statistic td_statistic_find(td_text name);

typedef struct td_values {
    td_statistic_set numbers; /* those that `of` holds */
    td_statistic_set nans;    /* those that were NaN */
    double of[TD_STATISTICS];
} td_values;

static inline void td_values_set(td_values *values, td_statistic statistic, double value) {
    values->of[statistic] = value;
    if (isnan(value))
        values->nans |= TD_BIT(statistic);
    else
        values->numbers |= TD_BIT(statistic);
}

/* Whether the statistics show that an element was NaN, or infinite. A norm can overflow without
 * one, and the mean of both infinities is NaN. */
bool td_values_show_nan(const td_values *values);
bool td_values_show_inf(const td_values *values);

#endif
