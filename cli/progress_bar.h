/* A progress bar on stderr. It shows only on a terminal. */
#ifndef TD_CLI_PROGRESS_BAR_H
#define TD_CLI_PROGRESS_BAR_H
#include "loaders/base/progress.h"

#include <stdbool.h>

typedef struct td_progress_bar {
    bool is_wanted, is_drawn;
    double started, drawn_at; /* in seconds */
} td_progress_bar;

td_progress_bar td_progress_bar_make(void);
/* Fits td_progress, with the bar as its context. */
void td_progress_bar_draw(void *context, int64_t bytes_read, int64_t bytes_in_all);
void td_progress_bar_erase(td_progress_bar *bar);

#endif
