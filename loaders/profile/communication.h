/* Tells communication from computing, where a profiler records both as kernels or as ranges of the
 * host. All rules are in the table of communication.c. */
#ifndef TD_COMMUNICATION_H
#define TD_COMMUNICATION_H
#include "loaders/base/buffer.h"
#include "loaders/base/settings.h"
#include "loaders/profile/event.h"

/* It starts out zeroed but for `patterns`. */
typedef struct td_communication {
    const td_strings *patterns; /* the user's */
    struct td_known_kernel {
        uint64_t hash; /* of its name */
        int64_t kind;
    } known[512];
    td_buffer name, pattern;
} td_communication;

/* Makes a complete event a collective, or the task of one, if a rule says so. */
int td_communication_classify(td_communication *self, td_event *event);
void td_communication_free(td_communication *self);

/* Whether a range of the host with this name is a collective. */
bool td_is_host_collective(td_text name);

#endif
