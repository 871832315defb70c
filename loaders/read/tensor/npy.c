#include "loaders/read/tensor/npy.h"

#include "loaders/base/number.h"
#include "loaders/base/word.h"

#include <stdlib.h>

enum { VERSION_AT = 6, LENGTH_AT = 8, LONGEST_HEADER = 1 << 16 };

/* {'descr': '<f4', 'fortran_order': False, 'shape': (5, 6), } */
typedef struct header {
    td_text rest;
    td_text descr;
    bool has_order, is_fortran, has_shape;
} header;

static bool take(header *self, const char *token) {
    self->rest = td_text_trim(self->rest);
    return td_text_cut_prefix(&self->rest, token);
}

static bool take_string(header *self, td_text *string) {
    if (!take(self, "'") && !take(self, "\"")) return false;
    const char *end = memchr(self->rest.data, self->rest.data[-1], self->rest.size);
    if (!end) return false;
    *string = td_text_between(self->rest.data, end);
    self->rest = td_text_between(end + 1, td_text_end(self->rest));
    return true;
}

static bool take_length(header *self, int64_t *length) {
    td_text digits = {self->rest.data, 0};
    while (digits.size < self->rest.size && td_is_digit(digits.data[digits.size]))
        digits.size++;
    self->rest = td_text_between(td_text_end(digits), td_text_end(self->rest));
    return td_parse_digits(digits, length);
}

static bool take_shape(header *self, td_tensor *tensor) {
    if (self->has_shape || !take(self, "(")) return false;
    self->has_shape = true;
    while (!take(self, ")")) {
        if (tensor->axes == TD_MOST_AXES) return false;
        if (!take_length(self, &tensor->shape[tensor->axes++])) return false;
        if (!take(self, ",")) return take(self, ")");
    }
    return true;
}

static bool take_member(header *self, td_tensor *tensor) {
    td_text key;
    if (!take_string(self, &key) || !take(self, ":")) return false;
    if (td_text_is(key, "descr")) return take_string(self, &self->descr);
    if (td_text_is(key, "shape")) return take_shape(self, tensor);
    if (!td_text_is(key, "fortran_order")) return false;
    self->has_order = true;
    self->is_fortran = take(self, "True");
    return self->is_fortran || take(self, "False");
}

static bool take_dictionary(header *self, td_tensor *tensor) {
    if (!take(self, "{")) return false;
    while (!take(self, "}")) {
        if (!take_member(self, tensor)) return false;
        if (!take(self, ",")) return take(self, "}");
    }
    return true;
}

static int read_type(td_tensor *tensor, td_text descr, td_error *err) {
    td_text kind = descr;
    tensor->is_big_endian = td_text_cut_prefix(&kind, ">");
    bool has_order = tensor->is_big_endian || td_text_cut_prefix(&kind, "<");
    if (!has_order) td_text_cut_prefix(&kind, "|");
    tensor->element = td_element_of_numpy(kind);
    if (tensor->element && (has_order || tensor->element->part_size == 1)) return SQLITE_OK;
    return td_fail(err, TD_DAMAGED, "elements of type '%.*s' cannot be read", TD_QUOTE(descr));
}

static int read_header(td_tensor *tensor, const char *text, td_extent extent, td_error *err) {
    header self = {.rest = {text, (size_t)extent.size}};
    if (!take_dictionary(&self, tensor) || !take(&self, "\n") || self.rest.size > 0)
        return td_fail_at(err, TD_DAMAGED, extent.start + (self.rest.data - text),
                          "the header does not describe a plain array");
    if (!self.descr.data || !self.has_order || !self.has_shape)
        return td_fail_at(err, TD_DAMAGED, extent.start,
                          "the header lacks descr, fortran_order or shape");
    td_tensor_set_strides(tensor, self.is_fortran);
    return read_type(tensor, self.descr, err);
}

static int find_header(const td_binary *file, td_extent *extent, td_error *err) {
    char prefix[LENGTH_AT + 4];
    int rc = td_binary_read(file, (td_extent){0, sizeof prefix}, prefix, err);
    if (rc != SQLITE_OK) return rc;
    int version = (unsigned char)prefix[VERSION_AT];
    if (version < 1 || version > 3)
        return td_fail_at(err, TD_DAMAGED, VERSION_AT, "unknown .npy version %d", version);
    int length_size = version == 1 ? 2 : 4;
    extent->start = LENGTH_AT + length_size;
    extent->size = (int64_t)td_little_endian(prefix + LENGTH_AT, (size_t)length_size);
    if (extent->size <= LONGEST_HEADER) return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, LENGTH_AT, "the header is too long for a plain array");
}

int td_npy_describe(td_tensor *tensor, td_error *err) {
    td_extent extent = {0};
    char *text = NULL;
    int rc = find_header(&tensor->file, &extent, err);
    if (rc == SQLITE_OK) rc = td_binary_fetch(&tensor->file, extent, &text, err);
    if (rc == SQLITE_OK) rc = read_header(tensor, text, extent, err);
    free(text);
    tensor->storage.start = extent.start + extent.size;
    tensor->storage.size = tensor->file.size - tensor->storage.start;
    return rc;
}
