/* The records of a TensorBoard event file. Each has its length and two CRC-32C checksums. */
#ifndef TD_TFRECORD_H
#define TD_TFRECORD_H
#include "loaders/read/input.h"

typedef struct td_tfrecord {
    td_text data;   /* valid until the next call; TD_NO_TEXT if it is over 16 MB, and passed over */
    int64_t offset; /* where the record begins */
    bool is_sound;  /* its data has the right checksum. The next record can be read either way */
} td_tfrecord;

/* Returns SQLITE_ROW, SQLITE_DONE or an error: TD_CUT if the file ends within the record, and
 * TD_DAMAGED if its length has the wrong checksum. `record->offset` is set whatever the result. */
int td_tfrecord_next(td_input *input, td_tfrecord *record, td_error *err);

#endif
