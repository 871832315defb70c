/* A window on a file that may be gzipped. Readers parse the window in place, and ask for more when
 * a record runs into its end. The file is read, never mapped: it may shrink under us. */
#ifndef TD_INPUT_H
#define TD_INPUT_H
#include "loaders/base/error.h"
#include "loaders/read/lenient/json_repair.h"

#include <stdatomic.h>

/* So many NUL bytes follow the window, so that scanners need no bounds check. */
enum { TD_INPUT_PADDING = 32 };

/* The longest JSON string or CSV line, in MB. Batches are weighed only now and then, and
 * hold several copies of a name. */
enum { TD_LONGEST_TEXT_MB = 1, TD_LONGEST_TEXT = TD_LONGEST_TEXT_MB << 20 };

/* What the threads of one load share with the thread that waits for them. */
typedef struct td_meter {
    atomic_int_fast64_t bytes_read;
    atomic_bool cancelled;
    /* Called before a window grows large, so that only one thread at a time has one. May be NULL.
     */
    void (*await_turn)(void);
    /* Counts repairs to the file that the calling thread reads. If NULL, nothing is repaired. */
    int (*note_repairs)(td_repair_kind kind, int64_t offset, int64_t count);
} td_meter;

typedef struct td_input {
    char *data;
    char *at; /* the reader's place: what lies before it may be dropped */
    char *end;
    int64_t offset; /* of `data` in the unpacked text, as UTF-8 */
    bool is_last;   /* nothing follows the window */
    bool is_cut;    /* a gzip stream or a UTF-16 character stopped short, or only zeros follow */

    size_t capacity;
    int descriptor;
    struct td_gzip *gzip;
    struct td_utf16 *utf16;
    td_meter *meter;
} td_input;

/* Fills the first window and skips a byte-order mark; text that this marks as UTF-16 is given as
 * UTF-8. `meter` may be NULL. Call td_input_close whatever the result. */
int td_input_open(td_input *input, const char *path, td_meter *meter, td_error *err);
/* Moves the window to `at` and extends it. TD_CUT if there is nothing more. */
int td_input_more(td_input *input, td_error *err);
/* For a reader that has used up the last window: TD_CUT if `is_cut`. */
int td_input_check_end(const td_input *input, td_error *err);
void td_input_close(td_input *input);

static inline int64_t td_input_offset(const td_input *input, const char *place) {
    return input->offset + (place - input->data);
}

static inline td_text td_input_window(const td_input *input) {
    return td_text_between(input->at, input->end);
}

#endif
