/* Worker threads that leave the host undisturbed. */
#ifndef TD_THREAD_H
#define TD_THREAD_H
#include <pthread.h>
#include <stddef.h>

/* Returns how many of the `wanted` threads it could start. Every signal is blocked in them, so the
 * host's handlers never run there. */
size_t td_threads_start(pthread_t *threads, size_t wanted, void *(*work)(void *), void *context);
/* Waits for a signal, but not so long that the user would notice a late interrupt. */
void td_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

#endif
