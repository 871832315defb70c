#include "loaders/records/values.h"

static const char *const names[TD_STATISTICS] = {
    "norm",
    "max",
    "min",
    "mean",
    "zeros",
    "nans",
    "entropy",
    "softmax_max",
    "sr",
    "kernel_norm",
    "std_x",
    "jacobian",
    "proxy",
    "token_similarity",
    "router_weight_similarity",
    "per_token_expert_entropy",
    "count",
    "total",
};

const char *td_statistic_name(td_statistic statistic) {
    return names[statistic];
}

td_statistic td_statistic_find(td_text name) {
    td_statistic statistic = 0;
    while (statistic < TD_STATISTICS && !td_text_is_nocase(name, names[statistic]))
        statistic++;
    return statistic;
}

static bool is_number(const td_values *values, td_statistic statistic) {
    return values->numbers & TD_BIT(statistic);
}

bool td_values_show_nan(const td_values *values) {
    const td_statistic_set extremes = TD_BIT(TD_MAX) | TD_BIT(TD_MIN);
    if (values->nans & extremes) return true;
    if (is_number(values, TD_NANS)) return values->of[TD_NANS] > 0;
    /* With nothing better to go by: only a NaN element makes the norm NaN. */
    return !(values->numbers & extremes) && (values->nans & TD_BIT(TD_NORM));
}

bool td_values_show_inf(const td_values *values) {
    return (is_number(values, TD_MAX) && isinf(values->of[TD_MAX])) ||
           (is_number(values, TD_MIN) && isinf(values->of[TD_MIN]));
}
