#include "loaders/read/tensor/tiles.h"

#include "loaders/base/number.h"
#include "loaders/read/zip.h"

#include <stdlib.h>

/* A small tile stays in the processor's cache. Where it would be made of short pieces of the file,
 * a large one needs fewer reads. */
enum { SMALL_TILE = 128 << 10, LARGE_TILE = 4 << 20 };

/* Distances are in bytes. */
typedef struct box_axis {
    int64_t length;
    int64_t in_file, in_memory; /* from one element to the next */
} box_axis;

/* A rectangular part of a tensor, which is read with few calls whatever its strides. */
typedef struct tensor_box {
    const td_tensor *tensor;
    int axis_count;
    box_axis axes[TD_MOST_AXES];
    char *window; /* WINDOW_SIZE bytes to work in */
} tensor_box;

enum { WINDOW_SIZE = 64 << 10 };

/* Reading so many bytes that are not wanted costs about as much as another call. */
enum { WORTH_A_CALL = 4096 };

static inline void copy_line(const box_axis *axis, const char *from, char *into, size_t size) {
    box_axis line = *axis;
    for (int64_t i = 0; i < line.length; i++)
        memcpy(into + i * line.in_memory, from + i * line.in_file, size);
}

/* Each case has its size as a constant, which turns the memcpy into a move. */
static void copy_sized_line(const box_axis *axis, const char *from, char *into, int size) {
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

static void scatter(const tensor_box *box, int first_axis, const char *from, char *into) {
    const box_axis *axis = &box->axes[first_axis];
    if (first_axis == box->axis_count - 1) {
        copy_sized_line(axis, from, into, td_element_size(box->tensor->element));
        return;
    }
    for (int64_t i = 0; i < axis->length; i++)
        scatter(box, first_axis + 1, from + i * axis->in_file, into + i * axis->in_memory);
}

static int read_halves(tensor_box *box, int first_axis, int64_t start, char *into, td_error *err);

/* The axes before `first_axis` have been cut down to one element. */
static int read_part(tensor_box *box, int first_axis, int64_t start, char *into, td_error *err) {
    const td_binary *file = &box->tensor->file;
    int64_t wanted = td_element_size(box->tensor->element);
    td_extent span = {start, wanted};
    bool is_in_order = true;
    for (int i = box->axis_count - 1; i >= first_axis; i--) {
        const box_axis *axis = &box->axes[i];
        is_in_order &= axis->length == 1 || (axis->in_file == wanted && axis->in_memory == wanted);
        span.size += (axis->length - 1) * axis->in_file;
        wanted *= axis->length;
    }
    if (is_in_order) return td_binary_read(file, span, into, err);
    if (span.size > WINDOW_SIZE || span.size > 4 * wanted + WORTH_A_CALL)
        return read_halves(box, first_axis, start, into, err);
    int rc = td_binary_read(file, span, box->window, err);
    if (rc == SQLITE_OK) scatter(box, first_axis, box->window, into);
    return rc;
}

/* Cuts the part across the axis that is most spread out in the file. */
static int read_halves(tensor_box *box, int first_axis, int64_t start, char *into, td_error *err) {
    while (box->axes[first_axis].length == 1)
        first_axis++;
    box_axis *axis = &box->axes[first_axis];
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
    return td_compare_ints(((const box_axis *)b)->in_file, ((const box_axis *)a)->in_file);
}

/* Copies the box whose first element is at byte `start` of the file. It reorders the axes. */
static int read_box(tensor_box *box, int64_t start, char *into, td_error *err) {
    qsort(box->axes, (size_t)box->axis_count, sizeof *box->axes, by_falling_distance);
    return read_part(box, 0, start, into, err);
}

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
    tiles->window = malloc(WINDOW_SIZE);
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

/* A float's sign is its highest bit, and an integer is in two's complement. */
static void negate(unsigned char *number, const td_element *element) {
    bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    int last = element->part_size - 1;
    if (!element->is_integer) {
        number[is_big_endian ? 0 : last] ^= 0x80;
        return;
    }
    bool carries = true;
    for (int i = 0; i <= last; i++) {
        unsigned char *byte = &number[is_big_endian ? last - i : i];
        *byte = (unsigned char)(~*byte + carries);
        carries &= *byte == 0;
    }
}

static void apply_signs(const td_tensor *tensor, char *bytes, int64_t count) {
    const td_element *element = tensor->element;
    for (int part = 0; part < element->parts; part++) {
        if (tensor->is_negative == (part == 1 && tensor->is_conjugate)) continue;
        for (int64_t i = part; i < count * element->parts; i += element->parts)
            negate((unsigned char *)bytes + i * element->part_size, element);
    }
}

static int read_tile(td_tiles *tiles, int side, td_error *err) {
    const td_tensor *tensor = tiles->tensors[side];
    const td_element *element = tensor->element;
    int64_t size = td_element_size(element);
    int64_t first = tensor->offset;
    int64_t count = 1;
    tensor_box box = {tensor, tiles->axis_count, .window = tiles->window};
    for (int i = tiles->axis_count - 1; i >= 0; i--) {
        const td_tile_axis *axis = &tiles->axes[i];
        int64_t left = axis->length - axis->at;
        int64_t length = left < axis->edge ? left : axis->edge;
        box.axes[i] = (box_axis){length, axis->stride[side] * size, count * size};
        first += axis->at * axis->stride[side];
        count *= length;
    }
    tiles->count = (size_t)count;
    int rc = read_box(&box, tensor->storage.start + first * size, tiles->bytes[side], err);
    if (tensor->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        swap_bytes(tiles->bytes[side], (size_t)(count * element->parts),
                   (size_t)element->part_size);
    apply_signs(tensor, tiles->bytes[side], count);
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

/* Tiles come in any order and may leave out parts of the storage, so its CRC needs a pass of its
 * own. That pass comes first, so that no damaged element is ever handed out. */
static int check_storage(const td_tensor *tensor, td_error *err) {
    return td_zip_check(&tensor->file, (td_zip_member){tensor->storage, tensor->storage_crc}, err);
}

int td_tiles_next(td_tiles *tiles, td_error *err) {
    if (tiles->is_done) return SQLITE_DONE;
    bool is_first = tiles->count == 0;
    for (int side = 0; side < sides_of(tiles); side++) {
        const td_tensor *tensor = tiles->tensors[side];
        int rc = is_first ? check_storage(tensor, err) : SQLITE_OK;
        if (rc == SQLITE_OK) rc = read_tile(tiles, side, err);
        if (rc == SQLITE_OK) continue;
        if (rc != SQLITE_NOMEM) td_error_name_file(err, tensor->path);
        return rc;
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
