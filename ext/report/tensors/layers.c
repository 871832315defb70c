#include "ext/report/tensors/layers.h"

#include <stdlib.h>

typedef struct group {
    const td_tensor *first;
    size_t row;
} group;

typedef struct grouping {
    group *groups;
    size_t count;
    td_map numbers; /* a monitor's groups, by stage and name */
    td_buffer key;
} grouping;

/* The number of the tensor's group, which is `count` for a new one. SIZE_MAX if memory is out. */
static size_t find_group(grouping *self, const td_tensor *tensor) {
    const char *name = td_group_name(tensor);
    if (tensor->metric->is_dump) {
        bool goes_on = self->count > 0 &&
                       strcmp(name, td_group_name(self->groups[self->count - 1].first)) == 0;
        return self->count - goes_on;
    }
    size_t known = self->numbers.count;
    td_tuple_pack(&self->key, TD_TUPLE(td_int(tensor->vpp_stage), td_str(name)));
    size_t *number = self->key.failed
                         ? NULL
                         : td_map_put(&self->numbers, td_buffer_text(&self->key), sizeof *number);
    if (!number) return SIZE_MAX;
    if (self->numbers.count > known) *number = self->count;
    return *number;
}

/* Puts the groups from `start` up to `end` into at most `most` further rows. */
static void add_rows(td_layers *layers, group *groups, size_t start, size_t end, size_t most) {
    size_t width = (end - start + most - 1) / most;
    for (size_t i = start; i < end; i++) {
        if ((i - start) % width == 0) layers->rows[layers->count++].first = groups[i].first;
        td_layer_row *row = &layers->rows[layers->count - 1];
        row->last = groups[i].first;
        row->groups++;
        groups[i].row = layers->count - 1;
    }
}

static void add_all_rows(td_layers *layers, group *groups, size_t count) {
    size_t start = 0, end = count;
    while (start < end && !groups[start].first->layer)
        start++;
    while (start < end && !groups[end - 1].first->layer)
        end--;
    if (start == end) {
        add_rows(layers, groups, 0, count, TD_MOST_LAYER_ROWS);
        return;
    }
    add_rows(layers, groups, 0, start, TD_OUTER_ROWS);
    add_rows(layers, groups, start, end, TD_LAYER_ROWS);
    add_rows(layers, groups, end, count, TD_OUTER_ROWS);
}

bool td_layers_arrange(td_layers *layers, const td_metric *metric) {
    if (metric->tensor_count == 0) return true;
    grouping self = {.groups = calloc(metric->tensor_count, sizeof *self.groups)};
    bool is_whole = self.groups != NULL;
    for (size_t i = 0; is_whole && i < metric->tensor_count; i++) {
        td_tensor *tensor = metric->tensors[i];
        tensor->row = find_group(&self, tensor);
        is_whole = tensor->row != SIZE_MAX;
        if (tensor->row == self.count) self.groups[self.count++].first = tensor;
    }
    if (is_whole) add_all_rows(layers, self.groups, self.count);
    for (size_t i = 0; is_whole && i < metric->tensor_count; i++)
        metric->tensors[i]->row = self.groups[metric->tensors[i]->row].row;
    free(self.groups);
    td_map_free(&self.numbers);
    td_buffer_free(&self.key);
    return is_whole;
}
