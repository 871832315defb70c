/* The rows of trend_compare and trend_first_divergence, as columns.sql declares them. */
#ifndef TD_COLUMNS_H
#define TD_COLUMNS_H
#include "ext/compare/judge/divergence.h"

enum { TD_MATCH_COLUMNS = 32, TD_DIVERGENCE_COLUMNS = 10 };

/* A real unless that is NaN, else the field. */
typedef struct td_column_value {
    double real;
    td_field field;
} td_column_value;

/* A text may be in `room`, which the caller then checks. */
td_column_value td_match_column(const td_op_matches *call, const td_match *match, int column,
                                td_buffer *room);
td_field td_divergence_column(const td_divergence *found, int column);
extern const char *const td_divergence_column_names[TD_DIVERGENCE_COLUMNS];

/* One of the six element metrics, in msprobe's order. */
enum { TD_ELEMENT_METRICS = 6 };
double td_element_metric(const td_match *match, int index);
/* The statistics in the order of the columns. */
extern const td_statistic td_column_statistics[TD_LEAF_STATISTICS];

#endif
