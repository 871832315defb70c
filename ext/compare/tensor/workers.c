/* Workers take the pairs one at a time, while the calling thread watches for an interrupt. */
#include "ext/compare/tensor/workers.h"

#include "loaders/base/thread.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_WORKERS = 8 }; /* each holds up to 8 MB of tiles */

typedef struct worker_pool {
    td_tensor_pair *pairs;
    size_t count;
    atomic_size_t next;
    atomic_bool cancelled;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t worker_finished;
    size_t finished; /* workers */
    int rc;          /* the first failure */
} worker_pool;

static void note_failure(worker_pool *self, int rc) {
    if (self->rc == SQLITE_OK) self->rc = rc;
    if (rc != SQLITE_OK) self->cancelled = true;
}

static void *work(void *context) {
    worker_pool *self = context;
    int rc = SQLITE_OK;
    size_t taken;
    while (rc == SQLITE_OK && !self->cancelled && (taken = self->next++) < self->count)
        rc = td_pair_measure(&self->pairs[taken], &self->cancelled);
    pthread_mutex_lock(&self->lock);
    note_failure(self, rc);
    self->finished++;
    pthread_cond_signal(&self->worker_finished);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void watch(worker_pool *self, size_t workers, td_db *host) {
    pthread_mutex_lock(&self->lock);
    while (self->finished < workers && !self->cancelled) {
        td_wait_briefly(&self->worker_finished, &self->lock);
        /* Before 3.41, SQLite tells of an interrupt only by failing a statement. */
        note_failure(self, td_db_execute(host, "SELECT 1", TD_EMPTY_TUPLE));
    }
    pthread_mutex_unlock(&self->lock);
}

static size_t choose_workers(int threads, size_t pairs) {
    long wanted = threads > 0 ? threads : sysconf(_SC_NPROCESSORS_ONLN);
    if (wanted < 1) wanted = 1;
    if (wanted > MOST_WORKERS) wanted = MOST_WORKERS;
    return (size_t)wanted < pairs ? (size_t)wanted : pairs;
}

int td_tensor_pairs_measure(td_tensor_pair *pairs, size_t count, int threads, td_db *host) {
    if (count == 0) return SQLITE_OK;
    worker_pool self = {pairs, count, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .worker_finished = PTHREAD_COND_INITIALIZER};
    pthread_t workers[MOST_WORKERS];
    size_t started = td_threads_start(workers, choose_workers(threads, count), work, &self);
    watch(&self, started, host);
    for (size_t i = 0; i < started; i++)
        pthread_join(workers[i], NULL);
    pthread_cond_destroy(&self.worker_finished);
    pthread_mutex_destroy(&self.lock);
    return started > 0 ? self.rc : td_fail(host->err, SQLITE_ERROR, "cannot start a thread");
}

void td_tensor_pairs_clear(td_tensor_pair *pairs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(pairs[i].message);
        pairs[i].message = NULL;
    }
}
