#include "loaders/read/tensor/tiles.h"

#include "loaders/base/number.h"
#include "loaders/read/tensor/box.h"

#include <stdlib.h>

/* A small tile stays in the processor's cache. Where it would be made of short pieces of the file,
 * a large one needs fewer reads. */
enum { SMALL_TILE = 128 << 10, LARGE_TILE = 4 << 20 };

/* The first axis from `axis` on whose length is not 1, or else the number of axes. */
static int long_axis(const td_tensor *tensor, int axis) {
    while (axis < tensor->axes && tensor->shape[axis] == 1)
        axis++;
    return axis;
}

bool td_shapes_agree(const td_tensor *a, const td_tensor *b) {
    int i = long_axis(a, 0);
    int j = long_axis(b, 0);
    while (i < a->axes && j < b->axes && a->shape[i] == b->shape[j]) {
        i = long_axis(a, i + 1);
        j = long_axis(b, j + 1);
    }
    return i == a->axes && j == b->axes;
}

static int sides_of(const td_tiles *tiles) {
    return tiles->tensors[1] ? 2 : 1;
}

static void take_axes(td_tiles *tiles, int side) {
    const td_tensor *tensor = tiles->tensors[side];
    tiles->axis_count = 0;
    for (int i = long_axis(tensor, 0); i < tensor->axes; i = long_axis(tensor, i + 1)) {
        td_tile_axis *axis = &tiles->axes[tiles->axis_count++];
        axis->length = tensor->shape[i];
        axis->stride[side] = tensor->stride[i];
        axis->edge = 1;
    }
}

static int by_falling_stride(const void *a, const void *b) {
    return td_compare_ints(((const td_tile_axis *)b)->stride[0],
                           ((const td_tile_axis *)a)->stride[0]);
}

static bool is_in_file_order(const td_tiles *tiles, int side) {
    for (int i = 1; i < tiles->axis_count; i++)
        if (tiles->axes[i].stride[side] > tiles->axes[i - 1].stride[side]) return false;
    return true;
}

/* Of the axes that a tile does not yet span: the last, or the one that is densest in the second
 * tensor. NULL if the tile is the whole tensor. */
static td_tile_axis *axis_to_grow(td_tiles *tiles, bool suits_second) {
    td_tile_axis *best = NULL;
    for (td_tile_axis *axis = tiles->axes; axis < tiles->axes + tiles->axis_count; axis++)
        if (axis->edge < axis->length &&
            (!best || !suits_second || axis->stride[1] <= best->stride[1]))
            best = axis;
    return best;
}

/* The tensors take turns to double the tile. Returns the number of its elements. */
static int64_t choose_edges(td_tiles *tiles) {
    int last_side = sides_of(tiles) - 1;
    int64_t most = is_in_file_order(tiles, last_side) ? SMALL_TILE : LARGE_TILE;
    int size = td_element_size(tiles->tensors[0]->element);
    int other_size = td_element_size(tiles->tensors[last_side]->element);
    most /= size > other_size ? size : other_size;

    int64_t count = 1;
    for (int turn = 0; count * 2 <= most; turn++) {
        td_tile_axis *axis = axis_to_grow(tiles, last_side == 1 && turn % 2 == 1);
        if (!axis) break;
        count /= axis->edge;
        axis->edge = axis->edge * 2 < axis->length ? axis->edge * 2 : axis->length;
        count *= axis->edge;
    }
    return count;
}

/* Rows whose size is a large power of two share a few sets of the cache, which slows the copying of
 * a column several times over. */
static void stagger_rows(td_tiles *tiles) {
    enum { LONG_ROW = 256, SHIFT = 16 };
    td_tile_axis *row = &tiles->axes[tiles->axis_count - 1];
    if (row->edge >= LONG_ROW && row->edge < row->length) row->edge -= SHIFT;
}

int td_tiles_begin(td_tiles *tiles, const td_tensor *tensor, const td_tensor *other) {
    *tiles = (td_tiles){.tensors = {tensor, other}, .is_done = tensor->count == 0};
    if (tiles->is_done) return SQLITE_OK;
    for (int side = 0; side < sides_of(tiles); side++)
        take_axes(tiles, side);
    if (other)
        qsort(tiles->axes, (size_t)tiles->axis_count, sizeof *tiles->axes, by_falling_stride);

    size_t room = (size_t)choose_edges(tiles) + TD_RUN;
    if (other && !is_in_file_order(tiles, 1)) stagger_rows(tiles);
    for (int side = 0; side < sides_of(tiles); side++) {
        tiles->bytes[side] = calloc(room, (size_t)td_element_size(tiles->tensors[side]->element));
        if (!tiles->bytes[side]) return SQLITE_NOMEM;
    }
    tiles->window = malloc(TD_BOX_WINDOW);
    return tiles->window ? SQLITE_OK : SQLITE_NOMEM;
}

static void swap_bytes(char *bytes, size_t count, size_t size) {
    for (char *number = bytes; number < bytes + count * size; number += size)
        for (size_t i = 0; i < size / 2; i++) {
            char low = number[i];
            number[i] = number[size - 1 - i];
            number[size - 1 - i] = low;
        }
}

static int read_tile(td_tiles *tiles, int side, td_error *err) {
    const td_tensor *tensor = tiles->tensors[side];
    const td_element *element = tensor->element;
    int64_t size = td_element_size(element);
    int64_t first = tensor->offset;
    int64_t count = 1;
    td_box box = {tensor, tiles->axis_count, .window = tiles->window};
    for (int i = tiles->axis_count - 1; i >= 0; i--) {
        const td_tile_axis *axis = &tiles->axes[i];
        int64_t left = axis->length - axis->at;
        int64_t length = left < axis->edge ? left : axis->edge;
        box.axes[i] = (td_box_axis){length, axis->stride[side] * size, count * size};
        first += axis->at * axis->stride[side];
        count *= length;
    }
    tiles->count = (size_t)count;
    int rc = td_box_read(&box, tensor->storage.start + first * size, tiles->bytes[side], err);
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM) td_error_name_file(err, tensor->path);
    if (tensor->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        swap_bytes(tiles->bytes[side], (size_t)(count * element->parts),
                   (size_t)element->part_size);
    return rc;
}

/* False after the last tile. */
static bool advance(td_tiles *tiles) {
    for (int i = tiles->axis_count - 1; i >= 0; i--) {
        td_tile_axis *axis = &tiles->axes[i];
        axis->at += axis->edge;
        if (axis->at < axis->length) return true;
        axis->at = 0;
    }
    return false;
}

int td_tiles_next(td_tiles *tiles, td_error *err) {
    if (tiles->is_done) return SQLITE_DONE;
    for (int side = 0; side < sides_of(tiles); side++) {
        int rc = read_tile(tiles, side, err);
        if (rc != SQLITE_OK) return rc;
    }
    tiles->is_done = !advance(tiles);
    return SQLITE_ROW;
}

void td_tiles_decode(const td_tiles *tiles, int side, size_t first, double numbers[TD_RUN]) {
    const td_element *element = tiles->tensors[side]->element;
    element->decode(tiles->bytes[side] + first * (size_t)element->part_size, numbers);
    for (size_t i = tiles->count * (size_t)element->parts - first; i < TD_RUN; i++)
        numbers[i] = 0;
}

void td_tiles_end(td_tiles *tiles) {
    free(tiles->bytes[0]);
    free(tiles->bytes[1]);
    free(tiles->window);
}
