/* Flattens one entry of a dump: a row for each tensor, and the other leaves as JSON. */
#ifndef TD_DUMP_ENTRY_H
#define TD_DUMP_ENTRY_H
#include "loaders/formats/dump/dump_tensor.h"
#include "loaders/names/dump_key.h"
#include "loaders/records/task.h"

/* Zeroed but for `task`, it is ready for any number of entries. */
typedef struct td_entry_reader {
    td_task *task;
    int64_t offset; /* of the entry in its file */

    td_row shared;          /* what the rows of the entry have in common */
    td_buffer item, target; /* the two names of the current value, which have the same ending */
    size_t tagged_size;     /* of `target`, where it names the top-level argument */
    td_buffer arguments;
    td_tensor_reader tensor;
    td_renamer key_renamer, parent_renamer;
} td_entry_reader;

/* Adds the rows of `value`. `entry` holds what the other files say, and is completed here. */
int td_entry_read(td_entry_reader *reader, const td_json_value *value, td_entry *entry);
/* Adds the entry that was just read, which no longer needs `value`. */
int td_entry_add(td_entry_reader *reader, const td_entry *entry);
void td_entry_reader_free(td_entry_reader *reader);

#endif
