#include "loaders/base/thread.h"

#include <signal.h>
#include <time.h>

enum { PATIENCE_NS = 50 * 1000 * 1000 };

size_t td_threads_start(pthread_t *threads, size_t wanted, void *(*work)(void *), void *context) {
    sigset_t all;
    sigset_t host_mask;
    if (sigfillset(&all) != 0 || pthread_sigmask(SIG_SETMASK, &all, &host_mask) != 0) return 0;
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, work, context) == 0)
        started++;
    (void)pthread_sigmask(SIG_SETMASK, &host_mask, NULL); /* it worked a moment ago */
    return started;
}

void td_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
    struct timespec deadline = {0};
    (void)clock_gettime(CLOCK_REALTIME, &deadline); /* without a time, it merely does not wait */
    deadline.tv_nsec += PATIENCE_NS;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    pthread_cond_timedwait(condition, lock, &deadline);
}
