/* Reads Python's pickles, protocols 2 to 5. It only builds values: nothing is imported, looked up
 * or called, whatever the pickle names. Time is linear in the pickle's size. */
#ifndef TD_PICKLE_H
#define TD_PICKLE_H
#include "loaders/base/arena.h"
#include "loaders/base/error.h"
#include "loaders/read/pickle/value.h"

/* A pickle beyond one of these limits is refused. One that is all small values, as a dump of
 * PyTorch's flight recorder is, needs about five times its size for them. */
enum {
    TD_PICKLE_LARGEST_MB = 64,      /* its bytes */
    TD_PICKLE_MEMORY_MB = 160,      /* its values, with the decoder's stack and memo */
    TD_PICKLE_DEEPEST = 1000,       /* levels of items within items */
    TD_PICKLE_MOST_VALUES = 1 << 30 /* a shared value counts each time that it is an item */
};

typedef struct td_pickle {
    /* It has no cycles, so a recursive walk over it stays within the last two limits. */
    const td_pickled *root;
    size_t size; /* of the pickle; the bytes may go on after it */
    td_arena arena;
} td_pickle;

/* Decodes the pickle at the start of `bytes`, which must outlive the values. `offset` is their
 * place in the file, for messages. A pickle that is cut short gives no values, so that is
 * TD_DAMAGED too. Call td_pickle_free whatever the result. */
int td_pickle_decode(td_pickle *pickle, td_text bytes, int64_t offset, td_error *err);
void td_pickle_free(td_pickle *pickle);

#endif
