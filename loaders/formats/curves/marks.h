/* Finds the few lines of a log that are worth a closer look: those with the mark of a dialect. */
#ifndef TD_MARKS_H
#define TD_MARKS_H
#include "loaders/base/text.h"

enum { TD_MOST_MARKS = 16 };

typedef unsigned char td_block __attribute__((vector_size(16)));

typedef struct td_marks {
    struct td_mark {
        td_text text;
        td_block first, second_last, last; /* each is that character throughout */
    } items[TD_MOST_MARKS];
    size_t count;
} td_marks;

/* Those of td_dialects, with or without that of the progress bar. */
void td_marks_init(td_marks *marks, bool with_bars);
/* The first mark that begins in `text`, or NULL. `text` must lie in the window of a td_input. */
const char *td_marks_find(const td_marks *marks, td_text text);

#endif
