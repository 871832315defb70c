#include "loaders/read/tensor/pt.h"

#include "loaders/base/buffer.h"
#include "loaders/read/pickle/pickle.h"
#include "loaders/read/tensor/pt_tensor.h"
#include "loaders/read/zip.h"

#include <stdlib.h>

enum {
    /* Many single tensors are open at once, and only one checkpoint is being listed. */
    LARGEST_SINGLE_MB = 1,
    LARGEST_CHECKPOINT_MB = 16,
    LONGEST_NAME = 1024,
    MOST_VALUES = 1 << 24, /* a shared value counts each time that it is met */
};

/* It starts out zeroed but for `file` and `err`. */
typedef struct archive {
    const td_binary *file;
    td_error *err;
    td_zip *zip;
    char *bytes; /* of the pickle */
    int64_t pickle_at;
    td_pickle pickle;
    bool is_big_endian;
} archive;

static int read_pickle(archive *self, int most_mb) {
    td_zip_member member;
    int rc = td_zip_find(self->zip, "", td_text_of("data.pkl"), &member, self->err);
    if (rc != SQLITE_OK) return rc;
    self->pickle_at = member.extent.start;
    if (member.extent.size > (int64_t)most_mb << 20)
        return td_fail_at(self->err, TD_DAMAGED, self->pickle_at, "the pickle has over %d MB%s",
                          most_mb, most_mb == LARGEST_SINGLE_MB ? ", too much for one tensor" : "");
    rc = td_zip_fetch(self->file, member, &self->bytes, self->err);
    if (rc != SQLITE_OK) return rc;
    td_text bytes = {self->bytes, (size_t)member.extent.size};
    return td_pickle_decode(&self->pickle, bytes, self->pickle_at, self->err);
}

/* An archive that does not give its byte order is little-endian. */
static int read_byte_order(archive *self) {
    char word[sizeof "little"] = "";
    td_zip_member member;
    int rc = td_zip_find(self->zip, "", td_text_of("byteorder"), &member, self->err);
    if (rc == SQLITE_NOTFOUND) return SQLITE_OK;
    if (rc == SQLITE_OK && member.extent.size < (int64_t)sizeof word)
        rc = td_binary_read(self->file, member.extent, word, self->err);
    if (rc != SQLITE_OK) return rc;
    self->is_big_endian = strcmp(word, "big") == 0;
    if (self->is_big_endian || strcmp(word, "little") == 0) return SQLITE_OK;
    return td_fail_at(self->err, TD_DAMAGED, member.extent.start,
                      "the byte order is neither little nor big");
}

/* Call close_archive whatever the result. */
static int open_archive(archive *self, int most_mb) {
    int rc = td_zip_open(&self->zip, self->file, self->err);
    if (rc == SQLITE_OK) rc = read_pickle(self, most_mb);
    if (rc == SQLITE_OK) rc = read_byte_order(self);
    return rc == SQLITE_NOTFOUND ? TD_DAMAGED : rc;
}

static void close_archive(archive *self) {
    td_pickle_free(&self->pickle);
    free(self->bytes);
    td_zip_close(self->zip);
}

static int find_storage(archive *self, td_text key, td_tensor *tensor) {
    td_zip_member member;
    int rc = td_zip_find(self->zip, "data/", key, &member, self->err);
    if (rc != SQLITE_OK) return rc == SQLITE_NOTFOUND ? TD_DAMAGED : rc;
    tensor->storage = member.extent;
    tensor->storage_crc = member.crc;
    tensor->is_big_endian = self->is_big_endian;
    return SQLITE_OK;
}

int td_pt_describe(td_tensor *tensor, td_error *err) {
    archive self = {.file = &tensor->file, .err = err};
    td_text key = TD_NO_TEXT;
    int rc = open_archive(&self, LARGEST_SINGLE_MB);
    if (rc == SQLITE_OK) {
        rc = td_pt_read_tensor(self.pickle.root, tensor, &key, err);
        if (rc != SQLITE_OK) err->offset = self.pickle_at;
    }
    if (rc == SQLITE_OK) rc = find_storage(&self, key, tensor);
    close_archive(&self);
    return rc;
}

typedef struct listing {
    archive archive;
    td_tensor_visitor *visit;
    void *context;
    td_buffer name;
    int values;
} listing;

static int list_tensor(listing *self, const td_pickled *value) {
    td_error *err = self->archive.err;
    td_tensor tensor = {.file = *self->archive.file};
    td_text key = TD_NO_TEXT;
    td_text name = td_buffer_text(&self->name);
    if (name.size > LONGEST_NAME)
        return td_fail(err, TD_DAMAGED, "a tensor's name has over %d bytes", LONGEST_NAME);
    if (td_pt_read_tensor(value, &tensor, &key, err) != SQLITE_OK)
        return self->visit(self->context, name, NULL, err);
    int rc = find_storage(&self->archive, key, &tensor);
    return rc == SQLITE_OK ? self->visit(self->context, name, &tensor, err) : rc;
}

static int list_value(listing *self, const td_pickled *value);

/* An item is named by its key if that is a string or an integer, and else by its place. */
static int list_item(listing *self, const td_pickled *key, size_t place, const td_pickled *item) {
    size_t outer_size = self->name.size;
    td_text text = td_pickled_string(key);
    if (outer_size > 0) td_buffer_add_char(&self->name, '.');
    if (text.size > LONGEST_NAME) text.size = LONGEST_NAME + 1;
    if (text.data)
        td_buffer_add(&self->name, text);
    else
        td_buffer_add_int(&self->name,
                          key && key->kind == TD_PICKLED_INTEGER ? key->integer : (int64_t)place);
    int rc = self->name.failed ? SQLITE_NOMEM : list_value(self, item);
    self->name.size = outer_size;
    return rc;
}

static int list_value(listing *self, const td_pickled *value) {
    if (++self->values > MOST_VALUES)
        return td_fail(self->archive.err, TD_DAMAGED, "the pickle has over %d values", MOST_VALUES);
    if (td_pt_is_tensor(value)) return list_tensor(self, value);
    if (value->kind < TD_PICKLED_TUPLE) return SQLITE_OK;
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < value->count; i++) {
        const td_pickled *item = value->items[i];
        if (value->kind == TD_PICKLED_OBJECT)
            rc = list_value(self, item);
        else if (value->kind != TD_PICKLED_DICT)
            rc = list_item(self, NULL, i, item);
        else if (i % 2 == 1)
            rc = list_item(self, value->items[i - 1], i / 2, item);
    }
    return rc;
}

int td_pt_list(const td_binary *file, td_tensor_visitor *visit, void *context, td_error *err) {
    listing self = {{.file = file, .err = err}, .visit = visit, .context = context};
    int rc = open_archive(&self.archive, LARGEST_CHECKPOINT_MB);
    if (rc == SQLITE_OK) rc = list_value(&self, self.archive.pickle.root);
    td_buffer_free(&self.name);
    close_archive(&self.archive);
    return rc;
}
