#include "tests/fuzz/tensor.h"

#include "loaders/read/tensor/tiles.h"

#include <zlib.h>

enum { ELEMENTS_TO_CHECK = 600 };

/* Where the element that is `index`-th in row-major order lies in the file. */
static int64_t place_of(const td_tensor *tensor, int64_t index) {
    int64_t place = tensor->offset;
    for (int axis = tensor->axes - 1; axis >= 0; axis--) {
        place += index % tensor->shape[axis] * tensor->stride[axis];
        index /= tensor->shape[axis];
    }
    return tensor->storage.start + place * td_element_size(tensor->element);
}

static void check_element(const td_tiles *tiles, int64_t index, td_text contents) {
    const td_tensor *tensor = tiles->tensors[0];
    int size = td_element_size(tensor->element);
    int part = tensor->element->part_size;
    bool is_swapped = tensor->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (tensor->is_conjugate || tensor->is_negative) return;
    const char *stored = contents.data + place_of(tensor, index);
    for (int i = 0; i < size; i++)
        REQUIRE(tiles->bytes[0][index * size + i] == stored[is_swapped ? i ^ (part - 1) : i]);
}

/* What the first call for a tile must return. */
static int expected_result(const td_tensor *tensor, td_text contents) {
    if (tensor->count == 0) return SQLITE_DONE;
    const unsigned char *storage = (const unsigned char *)contents.data + tensor->storage.start;
    uLong crc = crc32_z(0, storage, (size_t)tensor->storage.size);
    return tensor->storage_crc == 0 || tensor->storage_crc == crc ? SQLITE_ROW : TD_DAMAGED;
}

static void check_first_tile(const td_tensor *tensor, td_text contents) {
    td_tiles tiles;
    td_error err;
    double numbers[TD_RUN];
    REQUIRE(td_tiles_begin(&tiles, tensor, NULL) == SQLITE_OK);
    REQUIRE(td_tiles_next(&tiles, &err) == expected_result(tensor, contents));
    int64_t count = (int64_t)tiles.count;
    for (int64_t index = 0; index < count; index += 1 + count / ELEMENTS_TO_CHECK)
        check_element(&tiles, index, contents);
    if (count > 0) td_tiles_decode(&tiles, 0, 0, numbers);
    td_tiles_end(&tiles);
}

void fuzz_tensor(td_text contents) {
    td_tensor tensor;
    td_error err = {TD_NO_OFFSET, ""};
    int rc = td_tensor_open(&tensor, fuzz_file("tensor", contents), &err);
    if (rc != SQLITE_OK) {
        fuzz_require_refusal(rc, &err);
    } else {
        int64_t storage_end = tensor.storage.start + tensor.storage.size;
        REQUIRE(storage_end <= (int64_t)contents.size);
        REQUIRE(tensor.count == 0 || place_of(&tensor, tensor.count - 1) < storage_end);
        check_first_tile(&tensor, contents);
    }
    td_tensor_close(&tensor);
}
