/* The lines of Hugging Face's Trainer have no step. They wait here for the progress bar, which is
 * drawn again right after each of them. */
#ifndef TD_STEPLESS_H
#define TD_STEPLESS_H
#include "loaders/formats/curves/curve.h"
#include "loaders/formats/curves/log_line.h"

/* It starts out zeroed. */
typedef struct td_stepless {
    const td_dialect *dialect;
    td_buffer lines;        /* the fields of each, and a line end */
    int64_t training_lines; /* among them */
    int64_t first_offset, end_offset;
} td_stepless;

static inline bool td_stepless_waits(const td_stepless *waiting) {
    return waiting->lines.size > 0;
}

/* `place` is the line's in the file. */
int td_stepless_add(td_stepless *waiting, td_curve *curve, td_log_line line, td_range place);
/* Gives the waiting lines their steps, if `bar` is that of the training. */
int td_stepless_see_bar(td_stepless *waiting, td_curve *curve, const td_log_line *bar,
                        int64_t offset);
/* Numbers the waiting lines without a bar, and warns of it. */
int td_stepless_guess(td_stepless *waiting, td_curve *curve);

#endif
