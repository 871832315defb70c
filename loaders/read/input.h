/* A window on the text or the bytes of a file that may be packed. Readers parse the window in
 * place, and ask for more when a record runs into its end. A record may have up to 24 MB. */
#ifndef TD_INPUT_H
#define TD_INPUT_H
#include "loaders/base/error.h"
#include "loaders/read/bytes.h"

/* So many NUL bytes follow the window, so that scanners need no bounds check. */
enum { TD_INPUT_PADDING = 32 };

/* The longest JSON string or CSV line, in MB. Batches are weighed only now and then, and
 * hold several copies of a name. */
enum { TD_LONGEST_TEXT_MB = 1, TD_LONGEST_TEXT = TD_LONGEST_TEXT_MB << 20 };

/* Ends the refusal of text that is not UTF-8. */
#define TD_ENCODING_ADVICE "save the file as UTF-8, or load it with the option encoding"

typedef struct td_input {
    char *data;
    char *at; /* the reader's place: what lies before it may be dropped */
    char *end;
    int64_t offset; /* of `data` in the unpacked file; text counts as UTF-8 */
    bool is_last;   /* nothing follows the window */
    bool is_cut; /* a packed stream or an encoded character stopped short, or only zeros follow */

    size_t capacity;
    td_bytes bytes;
    bool is_text;
    struct td_decoder *decoder; /* for text that is not UTF-8 */
    td_meter *meter;
} td_input;

/* Fills the first window with a file's bytes, unchanged. `meter` may be NULL. Call td_input_close
 * whatever the result. */
int td_input_open_bytes(td_input *input, const char *path, td_meter *meter, td_error *err);
/* The same for text. A byte-order mark is skipped, UTF-16 that has one is given as UTF-8, as is
 * text without one if the meter names its encoding. Zeros at the end of the file count as a cut. */
int td_input_open(td_input *input, const char *path, td_meter *meter, td_error *err);
/* Moves the window to `at` and extends it. TD_CUT if there is nothing more. */
int td_input_more(td_input *input, td_error *err);
/* For a reader that has used up the last window: TD_CUT if `is_cut`. */
int td_input_check_end(const td_input *input, td_error *err);
void td_input_close(td_input *input); /* one that is zeroed may be closed too */

static inline int64_t td_input_offset(const td_input *input, const char *place) {
    return input->offset + (place - input->data);
}

static inline td_text td_input_window(const td_input *input) {
    return td_text_between(input->at, input->end);
}

#endif
