/* What a profiler's Python frames tell of the user's model and code. */
#ifndef TD_FRAMES_H
#define TD_FRAMES_H
#include "loaders/base/arena.h"

/* Either may be NULL. */
typedef struct td_frame {
    const char *module; /* such as Linear_3 */
    const char *source; /* "path:line: function", if it lies outside the frameworks */
} td_frame;

/* Reads "nn.Module: NAME" or "path(line): function" into those members that are still NULL. */
int td_frame_read(td_text name, td_arena *texts, td_frame *frame);
/* Finds the innermost of each in an operator's "Call stack", a JSON string with its quotes. */
int td_frame_read_stack(td_text stack, td_arena *texts, td_frame *frame);

#endif
