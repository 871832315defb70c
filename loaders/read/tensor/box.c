#include "loaders/read/tensor/box.h"

#include "loaders/base/number.h"

#include <stdlib.h>

/* Reading so many bytes that are not wanted costs about as much as another call. */
enum { WORTH_A_CALL = 4096 };

static inline void copy_line(const td_box_axis *axis, const char *from, char *into, size_t size) {
    td_box_axis line = *axis;
    for (int64_t i = 0; i < line.length; i++)
        memcpy(into + i * line.in_memory, from + i * line.in_file, size);
}

/* Each case has its size as a constant, which turns the memcpy into a move. */
static void copy_sized_line(const td_box_axis *axis, const char *from, char *into, int size) {
    switch (size) {
    case 1:
        copy_line(axis, from, into, 1);
        break;
    case 2:
        copy_line(axis, from, into, 2);
        break;
    case 4:
        copy_line(axis, from, into, 4);
        break;
    default:
        copy_line(axis, from, into, (size_t)size);
    }
}

static void scatter(const td_box *box, int first_axis, const char *from, char *into) {
    const td_box_axis *axis = &box->axes[first_axis];
    if (first_axis == box->axis_count - 1) {
        copy_sized_line(axis, from, into, td_element_size(box->tensor->element));
        return;
    }
    for (int64_t i = 0; i < axis->length; i++)
        scatter(box, first_axis + 1, from + i * axis->in_file, into + i * axis->in_memory);
}

static int read_halves(td_box *box, int first_axis, int64_t start, char *into, td_error *err);

/* The axes before `first_axis` have been cut down to one element. */
static int read_part(td_box *box, int first_axis, int64_t start, char *into, td_error *err) {
    const td_binary *file = &box->tensor->file;
    int64_t wanted = td_element_size(box->tensor->element);
    td_extent span = {start, wanted};
    bool is_in_order = true;
    for (int i = box->axis_count - 1; i >= first_axis; i--) {
        const td_box_axis *axis = &box->axes[i];
        is_in_order &= axis->length == 1 || (axis->in_file == wanted && axis->in_memory == wanted);
        span.size += (axis->length - 1) * axis->in_file;
        wanted *= axis->length;
    }
    if (is_in_order) return td_binary_read(file, span, into, err);
    if (span.size > TD_BOX_WINDOW || span.size > 4 * wanted + WORTH_A_CALL)
        return read_halves(box, first_axis, start, into, err);
    int rc = td_binary_read(file, span, box->window, err);
    if (rc == SQLITE_OK) scatter(box, first_axis, box->window, into);
    return rc;
}

/* Cuts the part across the axis that is most spread out in the file. */
static int read_halves(td_box *box, int first_axis, int64_t start, char *into, td_error *err) {
    while (box->axes[first_axis].length == 1)
        first_axis++;
    td_box_axis *axis = &box->axes[first_axis];
    int64_t length = axis->length;
    int64_t half = axis->length = length / 2;
    int rc = read_part(box, first_axis, start, into, err);
    axis->length = length - half;
    if (rc == SQLITE_OK)
        rc = read_part(box, first_axis, start + half * axis->in_file, into + half * axis->in_memory,
                       err);
    axis->length = length;
    return rc;
}

static int by_falling_distance(const void *a, const void *b) {
    return td_compare_ints(((const td_box_axis *)b)->in_file, ((const td_box_axis *)a)->in_file);
}

int td_box_read(td_box *box, int64_t start, char *into, td_error *err) {
    qsort(box->axes, (size_t)box->axis_count, sizeof *box->axes, by_falling_distance);
    return read_part(box, 0, start, into, err);
}
