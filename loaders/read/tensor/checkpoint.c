#include "loaders/read/tensor/checkpoint.h"

enum { LARGEST_INDEX_MB = 32 }; /* enough for some 150,000 tensors */

/* The keys "a.b" and "a", then "b", give the same name. The later tensor gets a number. */
static td_saved_tensor *add_name(td_map *tensors, td_text name, size_t size) {
    td_buffer unique = {0};
    td_buffer_add(&unique, name);
    while (!unique.failed && td_map_find(tensors, td_buffer_text(&unique))) {
        td_buffer_add_char(&unique, '#');
        td_buffer_add_int(&unique, (int64_t)tensors->count);
    }
    td_saved_tensor *saved =
        unique.failed ? NULL : td_map_put(tensors, td_buffer_text(&unique), size);
    td_buffer_free(&unique);
    return saved;
}

static int add_tensor(void *context, td_text name, td_tensor *tensor, td_error *err) {
    td_map *tensors = context;
    if (td_map_bytes(tensors) > LARGEST_INDEX_MB << 20)
        return td_fail(err, TD_DAMAGED, "the names and shapes of its tensors need over %d MB",
                       LARGEST_INDEX_MB);
    size_t axes_size = tensor ? (size_t)tensor->axes * sizeof *tensor->shape : 0;
    td_saved_tensor *saved = add_name(tensors, name, sizeof *saved + 2 * axes_size);
    if (!saved) return SQLITE_NOMEM;
    if (!tensor) {
        saved->problem = td_arena_copy(&tensors->arena, td_text_of(err->message));
        return saved->problem ? SQLITE_OK : SQLITE_NOMEM;
    }
    *saved = (td_saved_tensor){
        .storage = tensor->storage,
        .storage_crc = tensor->storage_crc,
        .element = tensor->element,
        .is_big_endian = tensor->is_big_endian,
        .is_conjugate = tensor->is_conjugate,
        .is_negative = tensor->is_negative,
        .axes = tensor->axes,
        .offset = tensor->offset,
        .count = tensor->count,
    };
    memcpy(saved->shape_and_stride, tensor->shape, axes_size);
    memcpy(saved->shape_and_stride + tensor->axes, tensor->stride, axes_size);
    return SQLITE_OK;
}

int td_checkpoint_open(td_checkpoint *self, const char *path, td_error *err) {
    *self = (td_checkpoint){.path = path};
    int rc = td_binary_open(&self->file, path, err);
    if (rc == SQLITE_OK) rc = td_tensors_list(&self->file, add_tensor, &self->tensors, err);
    if (rc == SQLITE_OK && self->tensors.count == 0)
        rc = td_fail(err, TD_DAMAGED, "it holds no tensor");
    if (rc != SQLITE_OK && rc != SQLITE_NOMEM) td_error_name_file(err, path);
    return rc;
}

void td_checkpoint_close(td_checkpoint *self) {
    if (self->path) td_binary_close(&self->file);
    td_map_free(&self->tensors);
    td_map_free(&self->checked_storages);
}

void td_checkpoint_get(const td_checkpoint *self, const td_saved_tensor *saved, td_tensor *tensor) {
    *tensor = (td_tensor){
        .path = self->path,
        .file = self->file,
        .storage = saved->storage,
        .storage_crc = saved->storage_crc,
        .element = saved->element,
        .is_big_endian = saved->is_big_endian,
        .is_conjugate = saved->is_conjugate,
        .is_negative = saved->is_negative,
        .axes = saved->axes,
        .offset = saved->offset,
        .count = saved->count,
    };
    size_t axes_size = (size_t)saved->axes * sizeof *tensor->shape;
    memcpy(tensor->shape, saved->shape_and_stride, axes_size);
    memcpy(tensor->stride, saved->shape_and_stride + saved->axes, axes_size);
}

int td_checkpoint_check_once(td_checkpoint *self, td_tensor *tensor) {
    bool *is_checked =
        td_map_put(&self->checked_storages, TD_KEY(tensor->storage), sizeof *is_checked);
    if (!is_checked) return SQLITE_NOMEM;
    if (*is_checked) tensor->storage_crc = 0;
    *is_checked = true;
    return SQLITE_OK;
}
