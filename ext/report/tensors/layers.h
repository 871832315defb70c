/* The rows of a metric's map of layers, in order of execution. The tensors of one layer form a
 * group, as do those of one call, or of one name, outside the layers. A dump's group ends where
 * another begins, so that no row shows a NaN above the one that made it. */
#ifndef TD_REPORT_LAYERS_H
#define TD_REPORT_LAYERS_H
#include "ext/report/tensors/survey.h"

/* If there are more groups than fit, neighbours share a row. Those before the first layer and
 * after the last have rows of their own. */
enum {
    TD_LAYER_ROWS = 48,
    TD_OUTER_ROWS = 8,
    TD_MOST_LAYER_ROWS = TD_LAYER_ROWS + 2 * TD_OUTER_ROWS,
};

typedef struct td_layer_row {
    const td_tensor *first, *last; /* the first tensors of its first and last group */
    size_t groups;
} td_layer_row;

typedef struct td_layers {
    td_layer_row rows[TD_MOST_LAYER_ROWS];
    size_t count;
} td_layers;

/* Fills `layers`, which is zeroed, and sets the `row` of each tensor. False if memory is out. */
bool td_layers_arrange(td_layers *layers, const td_metric *metric);

static inline const char *td_group_name(const td_tensor *tensor) {
    if (tensor->layer) return tensor->layer;
    return tensor->call ? tensor->call : tensor->name;
}

#endif
