#include "loaders/load/pipeline.h"

#include "loaders/base/heap.h"
#include "loaders/base/thread.h"
#include "loaders/formats/format.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* More workers would only wait for the writer, and each one's heap stays as large as the most
     * that it ever had queued. */
    MOST_WORKERS = 4,
    JOBS_AHEAD = 128,
    QUEUE_BYTES = 24 << 20,
    HUGE_BATCH_BYTES = 2 * TD_HUGE_BYTES, /* more than any batch of ordinary records */
    LOADER_BYTES = 48 << 20,              /* for the look-up tables of all workers together */
};

/* A job that has been started and not yet handed over. */
typedef struct slot {
    td_pipeline *pipeline;
    size_t job;
    td_batch *first, *last;
    size_t batches_made, batches_shipped; /* the first starts again if the job does */
    bool is_huge; /* it has a record that only the thread for huge records may hold */
    bool is_done;
    int rc;
    td_report *reports;
    td_error err;
} slot;

struct td_pipeline {
    const td_jobs *jobs;
    const td_options *options;
    td_db *host;
    const td_progress *progress;
    int64_t bytes_in_all;
    td_meter meter;
    pthread_t workers[MOST_WORKERS];
    size_t worker_count, loader_bytes;
    bool is_parallel;
    /* The allocator keeps a heap for each thread, which stays as large as it ever was. So that only
     * one grows huge, a job that needs such a window starts again on this thread. */
    pthread_t huge_worker;
    bool has_huge_worker;
    bool must_advance; /* the caller has seen the end of the current job */

    /* The lock guards the fields below, except that a slot's reports and error belong to its worker
     * until it is done. Locking and waiting cannot fail on a default mutex that is used
     * correctly. */
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_output, has_huge_job;
    slot *huge_job;
    size_t current, next_to_start;
    size_t queued_bytes;
    size_t bytes_with_writer; /* of the batch that it took last, until it asks for the next */
    slot slots[JOBS_AHEAD];
};

/* The current job must always be able to go on, or the queue would never drain. */
static bool may_ship(const td_pipeline *pipeline, const slot *job) {
    return pipeline->queued_bytes < QUEUE_BYTES || (job->job == pipeline->current && !job->first);
}

static bool is_written(const td_pipeline *pipeline, const slot *job) {
    return !job->first && pipeline->bytes_with_writer <= HUGE_BATCH_BYTES;
}

static int ship(void *receiver, td_batch *batch) {
    slot *job = receiver;
    td_pipeline *pipeline = job->pipeline;
    if (++job->batches_made <= job->batches_shipped) {
        td_batch_free(batch);
        return SQLITE_OK;
    }
    job->batches_shipped++;
    size_t bytes = td_batch_bytes(batch);
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->meter.cancelled && !may_ship(pipeline, job))
        pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
    *(job->first ? &job->last->next : &job->first) = batch;
    job->last = batch;
    pipeline->queued_bytes += bytes;
    if (job->job == pipeline->current) pthread_cond_signal(&pipeline->has_output);
    /* The copies of one huge record must be gone before those of the next are made. */
    while (bytes > HUGE_BATCH_BYTES && !pipeline->meter.cancelled && !is_written(pipeline, job))
        pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
    return pipeline->meter.cancelled ? SQLITE_INTERRUPT : SQLITE_OK;
}

static _Thread_local td_task *own_task;

static int await_turn(size_t bytes) {
    slot *own_job = own_task->receiver;
    td_pipeline *pipeline = own_job->pipeline;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->meter.cancelled && own_job->job != pipeline->current)
        pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
    bool must_move = bytes > TD_HUGE_BYTES && pipeline->is_parallel && !own_job->is_huge;
    own_job->is_huge |= must_move;
    pthread_mutex_unlock(&pipeline->lock);
    return must_move ? td_fail(own_task->err, SQLITE_INTERRUPT, "stopped") : SQLITE_OK;
}

static int note_repairs(td_repair_kind kind, int64_t offset, int64_t count) {
    return td_task_note_repairs(own_task, kind, offset, count);
}

static void free_reports(slot *job) {
    for (int file = 0; job->reports && file < job->pipeline->jobs->items[job->job].file_count;
         file++)
        td_report_free(&job->reports[file]);
    free(job->reports);
    job->reports = NULL;
}

static int run_job(td_pipeline *pipeline, slot *job, td_vocabulary **vocabulary) {
    free_reports(job);
    job->batches_made = 0;
    job->reports = calloc((size_t)pipeline->jobs->items[job->job].file_count, sizeof *job->reports);
    if (!job->reports) return SQLITE_NOMEM;
    td_task task = {
        .job = &pipeline->jobs->items[job->job],
        .options = pipeline->options,
        .meter = &pipeline->meter,
        .memory = pipeline->loader_bytes,
        .reports = job->reports,
        .err = &job->err,
        .vocabulary = vocabulary,
        .ship = ship,
        .receiver = job,
    };
    own_task = &task;
    int rc = task.job->format->load(&task);
    own_task = NULL;
    return td_task_finish(&task, rc);
}

static void end_job(slot *job, int rc) {
    job->rc = rc;
    job->is_done = true;
    if (job->job == job->pipeline->current) pthread_cond_signal(&job->pipeline->has_output);
}

static void *work_on_huge_jobs(void *context) {
    td_pipeline *pipeline = context;
    td_vocabulary *vocabulary = NULL;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->meter.cancelled) {
        slot *job = pipeline->huge_job;
        if (!job) {
            pthread_cond_wait(&pipeline->has_huge_job, &pipeline->lock);
            continue;
        }
        pipeline->huge_job = NULL;
        pthread_mutex_unlock(&pipeline->lock);
        int rc = run_job(pipeline, job, &vocabulary);
        pthread_mutex_lock(&pipeline->lock);
        end_job(job, rc);
    }
    pthread_mutex_unlock(&pipeline->lock);
    td_vocabulary_release(vocabulary);
    return NULL;
}

/* The job has awaited its turn, so that thread is idle. */
static void move_to_huge_worker(td_pipeline *pipeline, slot *job) {
    if (!pipeline->has_huge_worker)
        pipeline->has_huge_worker =
            td_threads_start(&pipeline->huge_worker, 1, work_on_huge_jobs, pipeline) == 1;
    if (!pipeline->has_huge_worker) {
        end_job(job, td_fail(&job->err, SQLITE_ERROR, "cannot start a thread"));
        return;
    }
    pipeline->huge_job = job;
    pthread_cond_signal(&pipeline->has_huge_job);
}

static void *work(void *context) {
    td_pipeline *pipeline = context;
    td_vocabulary *vocabulary = NULL;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->meter.cancelled && pipeline->next_to_start < pipeline->jobs->count) {
        if (pipeline->next_to_start - pipeline->current >= JOBS_AHEAD) {
            pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
            continue;
        }
        slot *job = &pipeline->slots[pipeline->next_to_start % JOBS_AHEAD];
        job->pipeline = pipeline;
        job->job = pipeline->next_to_start++;
        pthread_mutex_unlock(&pipeline->lock);
        int rc = run_job(pipeline, job, &vocabulary);
        pthread_mutex_lock(&pipeline->lock);
        if (job->is_huge)
            move_to_huge_worker(pipeline, job);
        else
            end_job(job, rc);
    }
    pthread_mutex_unlock(&pipeline->lock);
    td_vocabulary_release(vocabulary);
    return NULL;
}

/* One core is left for the writer, except with profiles: they emit nothing until they are fully
 * read, so the writer mostly waits. */
static long spare_cores(const td_jobs *jobs) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    for (size_t i = 0; i < jobs->count; i++)
        if (td_format_is_profile(jobs->items[i].format)) return cores;
    return cores - 1;
}

static size_t choose_workers(const td_pipeline *pipeline) {
    long wanted = pipeline->options->threads;
    if (wanted == 0) wanted = spare_cores(pipeline->jobs);
    if (wanted < 1) wanted = 1;
    if (wanted > MOST_WORKERS) wanted = MOST_WORKERS;
    return (size_t)wanted < pipeline->jobs->count ? (size_t)wanted : pipeline->jobs->count;
}

static int start_workers(td_pipeline *pipeline) {
    size_t wanted = choose_workers(pipeline);
    if (wanted == 0) return SQLITE_OK;
    pipeline->is_parallel = wanted > 1;
    pipeline->loader_bytes = LOADER_BYTES / wanted;
    pipeline->worker_count = td_threads_start(pipeline->workers, wanted, work, pipeline);
    if (pipeline->worker_count > 0) return SQLITE_OK;
    return td_fail(pipeline->host->err, SQLITE_ERROR, "cannot start a thread");
}

int td_pipeline_start(const td_jobs *jobs, const td_options *options, td_db *host,
                      const td_progress *progress, td_pipeline **out) {
    td_pipeline *pipeline = *out = calloc(1, sizeof *pipeline);
    if (!pipeline) return SQLITE_NOMEM;
    pipeline->jobs = jobs;
    pipeline->meter.encoding = options->encoding;
    pipeline->meter.await_turn = await_turn;
    pipeline->meter.note_repairs = note_repairs;
    pipeline->options = options;
    pipeline->host = host;
    pipeline->progress = progress;
    pipeline->bytes_in_all = td_jobs_bytes(jobs);
    pipeline->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pipeline->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pipeline->has_output = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pipeline->has_huge_job = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    return start_workers(pipeline);
}

static void clear(slot *job) {
    td_batch_free(job->first);
    free_reports(job);
    *job = (slot){0};
}

/* Waits briefly for the current job. Returns its slot if it has finished and has no batch left. */
static slot *poll_current(td_pipeline *pipeline, td_batch **batch) {
    bool wrote_huge_batch = pipeline->bytes_with_writer > HUGE_BATCH_BYTES;
    if (wrote_huge_batch) td_heap_trim();
    pthread_mutex_lock(&pipeline->lock);
    pipeline->bytes_with_writer = 0;
    if (pipeline->must_advance) clear(&pipeline->slots[pipeline->current++ % JOBS_AHEAD]);
    slot *job = &pipeline->slots[pipeline->current % JOBS_AHEAD];
    if (pipeline->must_advance || wrote_huge_batch) pthread_cond_broadcast(&pipeline->has_room);
    if (!job->first && !job->is_done) td_wait_briefly(&pipeline->has_output, &pipeline->lock);

    *batch = job->first;
    if (*batch) {
        job->first = (*batch)->next;
        (*batch)->next = NULL;
        pipeline->bytes_with_writer = td_batch_bytes(*batch);
        pipeline->queued_bytes -= pipeline->bytes_with_writer;
        pthread_cond_broadcast(&pipeline->has_room);
    }
    pipeline->must_advance = !*batch && job->is_done;
    pthread_mutex_unlock(&pipeline->lock);
    return pipeline->must_advance ? job : NULL;
}

int td_pipeline_next(td_pipeline *pipeline, td_batch **batch, td_report **reports) {
    const td_progress *progress = pipeline->progress;
    slot *ended = NULL;
    *batch = NULL;
    while (!*batch && !ended) {
        /* SQLite 3.40 tells of an interrupt only by failing a statement. */
        int rc = td_db_execute(pipeline->host, "SELECT 1", TD_EMPTY_TUPLE);
        if (rc != SQLITE_OK) return rc;
        ended = poll_current(pipeline, batch);
        if (progress)
            progress->report(progress->context, pipeline->meter.bytes_read, pipeline->bytes_in_all);
    }
    if (*batch) return SQLITE_ROW;

    *reports = ended->reports;
    if (ended->rc == SQLITE_OK) return SQLITE_DONE;
    if (ended->rc == SQLITE_NOMEM) return SQLITE_NOMEM;
    *pipeline->host->err = ended->err;
    td_error_name_file(pipeline->host->err, td_job_path(&pipeline->jobs->items[ended->job]));
    return ended->rc;
}

void td_pipeline_stop(td_pipeline *pipeline) {
    if (!pipeline) return;
    pthread_mutex_lock(&pipeline->lock);
    pipeline->meter.cancelled = true;
    pthread_cond_broadcast(&pipeline->has_room);
    pthread_cond_signal(&pipeline->has_huge_job);
    pthread_mutex_unlock(&pipeline->lock);
    for (size_t i = 0; i < pipeline->worker_count; i++)
        pthread_join(pipeline->workers[i], NULL);
    if (pipeline->has_huge_worker) pthread_join(pipeline->huge_worker, NULL);

    for (size_t i = 0; i < JOBS_AHEAD; i++)
        clear(&pipeline->slots[i]);
    pthread_cond_destroy(&pipeline->has_huge_job);
    pthread_cond_destroy(&pipeline->has_output);
    pthread_cond_destroy(&pipeline->has_room);
    pthread_mutex_destroy(&pipeline->lock);
    free(pipeline);
}
