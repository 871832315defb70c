#include "loaders/load/load.h"

#include "loaders/formats/format_list.h"
#include "loaders/load/discover.h"
#include "loaders/load/pipeline.h"
#include "loaders/load/unread.h"
#include "loaders/store/schema.h"
#include "loaders/store/sources/moving.h"
#include "loaders/store/sources/plan.h"
#include "loaders/store/sources/rereading.h"
#include "loaders/store/store.h"
#include "loaders/store/transaction.h"

typedef struct load {
    const char *path;
    td_discovery discovery;
    const td_progress *progress;
    td_summary *summary;
    td_buffer *json;
} load;

static int fail_nothing_loaded(const load *run) {
    const td_summary *summary = run->summary;
    const char *gravest = td_summary_gravest(summary);
    td_error *err = run->discovery.err;
    if (gravest && summary->refused > 1)
        return td_fail(err, SQLITE_ERROR,
                       "nothing could be loaded; %lld files were refused, first %s",
                       (long long)summary->refused, gravest);
    if (gravest) return td_fail(err, SQLITE_ERROR, "nothing could be loaded: %s", gravest);
    return td_fail(err, SQLITE_ERROR,
                   "%s: nothing to load: no record is within the chosen ranks, steps and keys",
                   run->path);
}

static int next_batch(void *pipeline, td_batch **batch, td_report **reports) {
    return td_pipeline_next(pipeline, batch, reports);
}

static int read_jobs(td_store *store, const td_jobs *jobs, const td_progress *progress) {
    td_pipeline *pipeline = NULL;
    int rc = td_pipeline_start(jobs, store->sources.options, store->db, progress, &pipeline);
    for (size_t i = 0; rc == SQLITE_OK && i < jobs->count; i++)
        rc = td_store_job(store, &jobs->items[i], (td_batch_source){next_batch, pipeline});
    td_pipeline_stop(pipeline);
    return rc == SQLITE_OK ? td_pending_flush(&store->writer.pending) : rc;
}

/* These files are unchanged, or counted already, so the summary gains only their warnings. */
static int read_again(td_store *store, td_rereading *again) {
    td_summary *summary = store->sources.summary;
    td_summary before = *summary;
    td_pending_forget_keys(&store->writer.pending);
    int rc = td_rereading_plan(again, &store->sources, &store->sweeper);
    if (rc == SQLITE_OK && again->jobs.count > 0) rc = read_jobs(store, &again->jobs, NULL);
    summary->loaded = before.loaded;
    summary->rows = before.rows;
    summary->events = before.events;
    return rc;
}

static int load_jobs(load *run, td_store *store) {
    td_jobs *jobs = &run->discovery.jobs;
    td_rereading again = {0};
    int rc = td_follow_moves(jobs, &store->sources);
    if (rc == SQLITE_OK) rc = td_rereading_begin(&again, jobs, store->db);
    if (rc == SQLITE_OK) rc = td_plan(jobs, &store->sources, &store->sweeper);
    if (rc == SQLITE_OK && jobs->count > 0) {
        rc = read_jobs(store, jobs, run->progress);
        if (rc == SQLITE_OK) rc = read_again(store, &again);
        if (rc == SQLITE_OK) rc = td_store_finish(store);
    }
    td_jobs_free(&again.jobs);
    return rc;
}

static int record_ignored(const td_discovery *found, td_sources *sources) {
    int rc = td_sources_forget_unread(sources);
    for (size_t i = 0; rc == SQLITE_OK && i < found->ignored.count; i++) {
        const char *path = found->ignored.items[i];
        td_error why;
        rc = td_sources_ignore(sources, path);
        if (rc == SQLITE_OK) rc = td_unread_explain(found, path, &why);
        if (rc == SQLITE_OK && why.message[0]) rc = td_sources_warn_unread(sources, path, &why);
    }
    return rc;
}

static int write_summary(const load *run) {
    if (!run->json) return SQLITE_OK;
    td_summary_write(run->summary, run->json);
    return td_buffer_string(run->json) ? SQLITE_OK : SQLITE_NOMEM;
}

static int write_all(td_db *db, void *context) {
    load *run = context;
    td_discovery *found = &run->discovery;
    td_store store;
    td_store_init(&store, db, found->options, run->summary);
    int rc = td_schema_update(db);
    if (rc == SQLITE_OK) rc = load_jobs(run, &store);
    if (rc == SQLITE_OK) rc = record_ignored(found, &store.sources);
    td_store_free(&store);
    if (rc != SQLITE_OK) return rc;

    if (!run->summary->has_data && !found->options->allow_empty) return fail_nothing_loaded(run);
    return write_summary(run);
}

static int find_newly_ignored(const td_discovery *found, td_sources *sources, bool *has_news) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && !*has_news && i < found->ignored.count; i++) {
        const char *path = found->ignored.items[i];
        bool is_known = false;
        td_error why;
        rc = td_unread_explain(found, path, &why);
        if (rc == SQLITE_OK)
            rc = td_sources_knows_ignored(sources, path, why.message[0], &is_known);
        *has_news = !is_known;
    }
    return rc;
}

/* Only reads. The open query holds one snapshot, which spares locking the file for each look-up. */
static int find_news(td_db *db, load *run, bool *has_news) {
    td_store store;
    sqlite3_stmt *snapshot = NULL;
    int64_t version = 0;
    td_store_init(&store, db, run->discovery.options, run->summary);
    int rc = td_schema_version(db, &version);
    *has_news = !td_schema_is_current(version);
    if (rc == SQLITE_OK)
        rc = td_db_query(db, "SELECT 1 FROM main.sqlite_schema", TD_EMPTY_TUPLE, &snapshot);
    if (rc == SQLITE_ROW) rc = td_plan_find_change(&run->discovery.jobs, &store.sources, has_news);
    if (rc == SQLITE_OK) rc = find_newly_ignored(&run->discovery, &store.sources, has_news);
    td_db_stop(snapshot);
    td_store_free(&store);
    return td_done(rc);
}

/* Most passes over a running job find nothing new, and those must be in nobody's way. */
static int follow(td_db *db, load *run) {
    bool has_news = false;
    int rc = find_news(db, run, &has_news);
    if (rc != SQLITE_OK) return rc;
    if (has_news) return td_atomically(db, write_all, run);

    td_checkpoint_wal(db); /* a reader may have held up the last one */
    run->summary->unchanged = (int64_t)run->discovery.jobs.count;
    run->summary->ignored = (int64_t)run->discovery.ignored.count;
    return write_summary(run);
}

int td_load(td_db *db, const char *path, const td_options *options, const td_progress *progress,
            td_summary *summary, td_buffer *json) {
    const char *database = sqlite3_db_filename(db->handle, "main");
    load run = {
        .path = path,
        .discovery = {.formats = td_formats,
                      .options = options,
                      .database = database && *database ? database : NULL,
                      .err = db->err},
        .progress = progress,
        .summary = summary,
        .json = json,
    };
    bool has_switched = false;
    int rc = td_discover(&run.discovery, path);
    if (rc == SQLITE_OK && options->wal) rc = td_use_wal(db, &has_switched);
    if (rc == SQLITE_OK)
        rc = options->follow ? follow(db, &run) : td_atomically(db, write_all, &run);
    if (rc != SQLITE_OK && has_switched) td_leave_wal(db);
    td_discovery_free(&run.discovery);
    return rc;
}
