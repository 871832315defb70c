#include "cli/child.h"

#include "cli/arguments.h"
#include "cli/session.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Closing a pipe cannot lose anything, so the results of close are ignored. */
bool td_child_start(td_child *child, int (*work)(void *context), void *context) {
    enum { READ_END, WRITE_END };
    int ends[2];
    /* Whoever started us may ignore SIGCHLD, and then there would be no exit status to wait for. */
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR || pipe(ends) != 0) return false;
    *child = (td_child){fork(), ends[READ_END]};
    if (child->pid <= 0) (void)close(ends[READ_END]);
    if (child->pid == 0)
        _exit(dup2(ends[WRITE_END], STDERR_FILENO) < 0 ? TD_EXIT_FAILED : work(context));
    (void)close(ends[WRITE_END]);
    return child->pid > 0;
}

/* False, with errno, if its end is unknown. */
static bool reap(td_child *child, int *ending) {
    (void)close(child->messages);
    while (waitpid(child->pid, ending, 0) < 0)
        if (errno != EINTR) return false;
    return true;
}

void td_child_cancel(td_child *child) {
    int ending;
    (void)kill(child->pid, SIGTERM); /* it may have ended already */
    (void)reap(child, &ending);
}

int td_child_finish(td_child *child) {
    char text[BUFSIZ];
    ssize_t size;
    while (!td_was_signalled() && (size = read(child->messages, text, sizeof text)) > 0)
        (void)fwrite(text, 1, (size_t)size, stderr); /* there is nowhere else to complain */
    if (td_was_signalled()) {
        td_child_cancel(child);
        return td_complain(TD_EXIT_FAILED, "interrupted");
    }

    int ending;
    if (!reap(child, &ending))
        return td_complain(TD_EXIT_FAILED, "cannot wait for a child process: %s", strerror(errno));
    if (WIFEXITED(ending)) return WEXITSTATUS(ending);
    return td_complain(TD_EXIT_FAILED, "a child process ended: %s", strsignal(WTERMSIG(ending)));
}
