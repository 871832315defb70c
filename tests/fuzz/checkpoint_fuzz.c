/* The input is a safetensors file, or a .pt file of many tensors. */
#include "loaders/read/tensor/checkpoint.h"
#include "loaders/read/tensor/tiles.h"
#include "tests/fuzz/tensor.h"

/* Only a CRC may fail once the checkpoint is open. */
static void read_first_tile(const td_checkpoint *checkpoint, const td_saved_tensor *saved) {
    td_tensor tensor;
    td_tiles tiles;
    td_error err;
    td_checkpoint_get(checkpoint, saved, &tensor);
    tensor.storage_crc = 0;
    REQUIRE(td_tiles_begin(&tiles, &tensor, NULL) == SQLITE_OK);
    REQUIRE(td_tiles_next(&tiles, &err) == (tensor.count > 0 ? SQLITE_ROW : SQLITE_DONE));
    td_tiles_end(&tiles);
}

void fuzz(td_text input) {
    fuzz_tensor(input);
    td_checkpoint checkpoint;
    td_error err = {TD_NO_OFFSET, ""};
    int rc = td_checkpoint_open(&checkpoint, fuzz_file("checkpoint", input), &err);
    if (rc != SQLITE_OK) fuzz_require_refusal(rc, &err);
    for (const td_saved_tensor *saved = td_map_first(&checkpoint.tensors); rc == SQLITE_OK && saved;
         saved = td_map_next(saved))
        if (!saved->problem) read_first_tile(&checkpoint, saved);
    td_checkpoint_close(&checkpoint);
}
