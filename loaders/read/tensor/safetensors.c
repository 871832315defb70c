#include "loaders/read/tensor/safetensors.h"

#include "loaders/base/buffer.h"
#include "loaders/base/word.h"
#include "loaders/read/input.h"
#include "loaders/read/json/json_value.h"

#include <stdlib.h>

enum { HEADER_AT = 8, LARGEST_HEADER_MB = 16 };

/* The number of elements of `list`, or -1 unless they are at most `most` counts. */
static int read_counts(const td_json_value *list, int64_t *counts, int most) {
    int found = 0;
    if (!td_json_is(list, TD_JSON_ARRAY)) return -1;
    TD_JSON_EACH (each, list) {
        if (found == most || each->type != TD_JSON_NUMBER) return -1;
        counts[found] = td_json_int(each);
        if (counts[found++] < 0) return -1;
    }
    return found;
}

static int describe(const td_json_value *entry, int64_t data_at, td_tensor *tensor, td_error *err) {
    int64_t ends[2];
    td_text dtype = td_json_text(td_json_member(entry, "dtype"));
    tensor->axes = read_counts(td_json_member(entry, "shape"), tensor->shape, TD_MOST_AXES);
    if (!dtype.data || tensor->axes < 0 ||
        read_counts(td_json_member(entry, "data_offsets"), ends, 2) != 2 || ends[0] > ends[1] ||
        ends[1] > INT64_MAX - data_at)
        return td_fail_at(err, TD_DAMAGED, HEADER_AT,
                          "\"%.*s\" lacks a sound dtype, shape or data_offsets",
                          TD_QUOTE(entry->key));
    tensor->storage = (td_extent){data_at + ends[0], ends[1] - ends[0]};
    int rc = td_binary_check(&tensor->file, tensor->storage, err);
    if (rc != SQLITE_OK) return rc;
    tensor->element = td_element_of_safetensors(dtype);
    if (!tensor->element)
        return td_fail(err, SQLITE_OK, "elements of type '%.*s' cannot be read", TD_QUOTE(dtype));

    int64_t count = td_tensor_set_strides(tensor, false);
    if (td_capped_product(count, td_element_size(tensor->element)) == tensor->storage.size)
        return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, tensor->storage.start,
                      "the %lld bytes of \"%.*s\" do not fit its shape",
                      (long long)tensor->storage.size, TD_QUOTE(entry->key));
}

static int list_header(const td_binary *file, td_text header, td_tensor_visitor *visit,
                       void *context, td_error *err) {
    td_json_parser parser = {0};
    td_json_parser_reset(&parser, td_text_end(header));
    const char *end = td_json_parse_value(&parser, header.data, TD_NO_TEXT);
    int rc = SQLITE_OK;
    if (!end && parser.failure == SQLITE_NOMEM)
        rc = SQLITE_NOMEM;
    else if (!end || td_json_skip_space(end) != td_text_end(header))
        rc = td_fail_at(err, TD_DAMAGED, HEADER_AT, "its safetensors header is no sound JSON");
    else
        TD_JSON_EACH (entry, parser.values) {
            if (rc != SQLITE_OK || td_text_is(entry->key, "__metadata__")) continue;
            td_tensor tensor = {.file = *file};
            rc = describe(entry, HEADER_AT + (int64_t)header.size, &tensor, err);
            if (rc == SQLITE_OK)
                rc = visit(context, entry->key, tensor.element ? &tensor : NULL, err);
        }
    td_json_parser_free(&parser);
    return rc;
}

int td_safetensors_list(const td_binary *file, td_tensor_visitor *visit, void *context,
                        td_error *err) {
    char length[HEADER_AT];
    int rc = td_binary_read(file, (td_extent){0, sizeof length}, length, err);
    if (rc != SQLITE_OK) return rc;
    uint64_t size = td_little_endian(length, sizeof length);
    if (size > LARGEST_HEADER_MB << 20)
        return td_fail_at(err, TD_DAMAGED, 0, "its header has over %d MB", LARGEST_HEADER_MB);
    char *header = calloc(size + TD_INPUT_PADDING, 1);
    if (!header) return SQLITE_NOMEM;
    rc = td_binary_read(file, (td_extent){HEADER_AT, (int64_t)size}, header, err);
    if (rc == SQLITE_OK) rc = list_header(file, (td_text){header, size}, visit, context, err);
    free(header);
    return rc;
}
