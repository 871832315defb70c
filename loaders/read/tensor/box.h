/* Reads a rectangular part of a tensor with few reads, whatever its strides. */
#ifndef TD_BOX_H
#define TD_BOX_H
#include "loaders/read/tensor/tensor.h"

/* Distances are in bytes. */
typedef struct td_box_axis {
    int64_t length;
    int64_t in_file, in_memory; /* from one element to the next */
} td_box_axis;

typedef struct td_box {
    const td_tensor *tensor;
    int axis_count;
    td_box_axis axes[TD_MOST_AXES];
    char *window; /* TD_BOX_WINDOW bytes to work in */
} td_box;

enum { TD_BOX_WINDOW = 64 << 10 };

/* Copies the box whose first element is at byte `start` of the file. It reorders the axes. */
int td_box_read(td_box *box, int64_t start, char *into, td_error *err);

#endif
