#include "cli/progress_bar.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_BETWEEN_DRAWS 0.1
#define ERASE_LINE "\r\033[K"

enum { CELLS = 24 };

static double now(void) {
    struct timespec time;
    if (clock_gettime(CLOCK_MONOTONIC, &time) != 0) return 0;
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

td_progress_bar td_progress_bar_make(void) {
    return (td_progress_bar){.is_wanted = isatty(STDERR_FILENO), .started = now()};
}

void td_progress_bar_draw(void *context, int64_t bytes_read, int64_t bytes_in_all) {
    td_progress_bar *bar = context;
    if (!bar->is_wanted || (bar->is_drawn && now() - bar->drawn_at < SECONDS_BETWEEN_DRAWS)) return;
    bar->drawn_at = now();
    bar->is_drawn = true;

    /* A file may have grown since it was measured. */
    double share = bytes_read < bytes_in_all ? (double)bytes_read / (double)bytes_in_all : 1;
    char cells[CELLS + 1] = "";
    for (int i = 0; i < CELLS; i++)
        cells[i] = i < (int)(share * CELLS) ? '#' : '-';
    fprintf(stderr, ERASE_LINE "[%s] %3d%%  %.1f of %.1f MB  %.0f s", cells, (int)(share * 100),
            (double)bytes_read / 1e6, (double)bytes_in_all / 1e6, bar->drawn_at - bar->started);
}

void td_progress_bar_erase(td_progress_bar *bar) {
    if (bar->is_drawn) fputs(ERASE_LINE, stderr);
    bar->is_drawn = false;
}
