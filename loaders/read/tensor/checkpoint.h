/* The tensors of one file by their names. Only their layouts are held in memory. */
#ifndef TD_CHECKPOINT_H
#define TD_CHECKPOINT_H
#include "loaders/base/map.h"
#include "loaders/read/tensor/tensor.h"

/* A td_tensor, with room for only as many axes as it has. Its name is its key in the map. */
typedef struct td_saved_tensor {
    const char *problem; /* why it cannot be read, or NULL */
    td_extent storage;
    uint32_t storage_crc;
    const td_element *element;
    bool is_big_endian, is_conjugate, is_negative;
    int axes;
    int64_t offset, count;
    int64_t shape_and_stride[];
} td_saved_tensor;

typedef struct td_checkpoint {
    const char *path;
    td_binary file;
    td_map tensors; /* of td_saved_tensor, in the order of the file */
    td_map checked_storages;
} td_checkpoint;

/* A message names the file, and `path` must outlive the checkpoint. Call td_checkpoint_close
 * whatever the result. One that is zeroed may be closed too. */
int td_checkpoint_open(td_checkpoint *self, const char *path, td_error *err);
void td_checkpoint_close(td_checkpoint *self);

/* Fills in a tensor that borrows the checkpoint's file. `saved` must have no problem. */
void td_checkpoint_get(const td_checkpoint *self, const td_saved_tensor *saved, td_tensor *tensor);
/* For a tensor that is about to be read. Only the first of those that share a storage keeps its
 * CRC, since a flat buffer can hold thousands of them. */
int td_checkpoint_check_once(td_checkpoint *self, td_tensor *tensor);

#endif
