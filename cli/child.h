/* Work that a child process does meanwhile. Its messages are held back until it is waited for, so
 * the user sees what doing one thing after the other would have shown. */
#ifndef TD_CLI_CHILD_H
#define TD_CLI_CHILD_H
#include <stdbool.h>
#include <sys/types.h>

typedef struct td_child {
    pid_t pid;
    int messages; /* a pipe from its stderr */
} td_child;

/* `work` returns an exit status. No database may be open. False if there can be no child. */
bool td_child_start(td_child *child, int (*work)(void *context), void *context);

/* One of these must follow. The first gives the exit status of the work. */
int td_child_finish(td_child *child);
void td_child_cancel(td_child *child);

#endif
