#include "loaders/store/store.h"

#include "loaders/store/derive/bandwidth.h"
#include "loaders/store/derive/overview.h"
#include "loaders/store/derive/profile.h"
#include "loaders/store/rollup/recount.h"
#include "loaders/store/sources/rereading.h"

void td_store_init(td_store *store, td_db *db, const td_options *options, td_summary *summary) {
    *store = (td_store){
        .db = db,
        .sources = {db, options, td_options_mapping_digest(options),
                    td_options_filter_digest(options), .summary = summary,
                    .next_free_rank = options->as_rank},
        .sweeper = {.db = db, .rollup = &store->writer.rollup},
        .first_new_event = INT64_MAX,
    };
    td_writer_init(&store->writer, db);
}

/* The files of one process for the same steps interleave in trend_data, so they go in together. */
static bool belong_together(const td_job *a, const td_job *b) {
    return a->first_step == b->first_step && td_text_equal(a->origin, b->origin);
}

/* A file of several batches may yet be refused when some are stored, so it gets a savepoint. */
static int open_savepoint(td_store *store) {
    int rc = td_pending_flush(&store->writer.pending);
    store->rows_at_savepoint = store->writer.rollup.rows;
    return rc == SQLITE_OK ? td_db_script(store->db, "SAVEPOINT trenddb_file") : rc;
}

static int begin_file(td_store *store, const td_claims *claims, bool needs_savepoint) {
    int rc = needs_savepoint ? open_savepoint(store) : SQLITE_OK;
    if (rc != SQLITE_OK) return rc;
    if (claims->job->resume_state)
        return td_sweeper_resume_source(&store->sweeper, claims->source_id,
                                        claims->job->reread_step);
    return td_sweeper_remove_source(&store->sweeper, claims->source_id);
}

static int undo_file(td_store *store, td_claims *claims) {
    td_rollup *rollup = &store->writer.rollup;
    rollup->must_rebuild |= rollup->rows != store->rows_at_savepoint;
    td_writer_reset(&store->writer);
    td_report_free(claims->report);
    return td_db_script(store->db, "ROLLBACK TO trenddb_file; RELEASE trenddb_file");
}

void td_store_note_new_events(td_store *store, int64_t first_id) {
    if (first_id < store->first_new_event) store->first_new_event = first_id;
}

static int end_file(td_store *store, td_claims *claims, bool has_savepoint) {
    bool is_profile = store->writer.facts.first_id != 0;
    if (is_profile) td_store_note_new_events(store, store->writer.facts.first_id);
    int rc = is_profile ? td_writer_end_profile(&store->writer, claims) : SQLITE_OK;
    if (rc == SQLITE_OK) rc = td_claims_record(claims);
    /* A profile gives way as a whole, whichever of the two is read first. */
    if (rc == SQLITE_OK && claims->is_outdated) rc = td_claims_withdraw(claims);
    return rc == SQLITE_OK && has_savepoint ? td_db_script(store->db, "RELEASE trenddb_file") : rc;
}

/* SQLITE_DONE when the job is over, and `*reports` tell how it went. */
static int take_batches(td_store *store, td_claims *claims, td_batch_source batches,
                        td_report **reports) {
    bool has_begun = false;
    bool has_savepoint = false;
    td_batch *batch = NULL;
    int rc;
    while ((rc = batches.next(batches.context, &batch, reports)) == SQLITE_ROW) {
        has_savepoint |= !batch->is_final;
        rc = has_begun ? SQLITE_OK : begin_file(store, claims, has_savepoint);
        has_begun = true;
        if (rc != SQLITE_OK) td_batch_free(batch);
        if (rc == SQLITE_OK) rc = td_writer_add(&store->writer, batch, claims);
        if (rc != SQLITE_OK) return rc;
    }
    if (rc != SQLITE_DONE) return rc;

    if ((*reports)->is_refused)
        rc = has_savepoint ? undo_file(store, claims) : SQLITE_OK;
    else if (!has_begun)
        rc = begin_file(store, claims, false);
    else
        rc = end_file(store, claims, has_savepoint);
    return rc == SQLITE_OK ? SQLITE_DONE : rc;
}

static const char *main_status(const td_report *report, const td_claims *claims) {
    if (claims->has_records) return td_report_status(report, "loaded");
    if (claims->job->left_out_for || td_report_has(claims->report, TD_WARN_RESTART))
        return td_report_status(report, "superseded");
    return td_report_status(report, report->left_out + claims->report->left_out > 0 ? "filtered"
                                                                                    : "loaded");
}

static int record_outcome(td_store *store, const td_claims *claims, const td_report *reports) {
    td_sources *sources = &store->sources;
    const td_job *job = claims->job;
    int64_t rank = job->rank == TD_NO_INT ? store->writer.facts.rank : job->rank;
    bool is_refused = reports[TD_MAIN_FILE].is_refused;
    if (!is_refused && claims->has_records) {
        sources->summary->loaded++;
        sources->summary->rows += claims->kept_rows;
        for (td_table_id table = TD_FIRST_TABLE; table < TD_TABLE_COUNT; table++)
            td_summary_count(sources->summary, table, store->writer.facts.rows[table]);
        sources->summary->has_data = true;
    }

    int rc = td_sources_end(sources, claims->source_id, job, TD_MAIN_FILE, rank,
                            &reports[TD_MAIN_FILE], main_status(&reports[TD_MAIN_FILE], claims));
    if (rc == SQLITE_OK)
        rc = td_sources_warn_all(sources, claims->source_id, td_job_path(job), claims->report);
    return rc == SQLITE_OK ? td_sources_list_members(sources, claims->source_id, job, rank, reports)
                           : rc;
}

int td_store_job(td_store *store, const td_job *job, td_batch_source batches) {
    td_report losses = {0}; /* the writer's: the job's own belong to its worker until it ends */
    td_report *reports = NULL;
    td_claims claims = {.sources = &store->sources,
                        .sweeper = &store->sweeper,
                        .pending = &store->writer.pending,
                        .job = job,
                        .report = &losses,
                        .is_part = job->shares_steps,
                        .has_records = job->resume_state != NULL};
    td_fact_writer_begin_job(&store->writer.facts);
    int rc = SQLITE_OK;
    if (store->previous && !belong_together(store->previous, job))
        rc = td_pending_flush(&store->writer.pending);
    store->previous = job;

    if (rc == SQLITE_OK)
        rc = (job->resume_state ? td_sources_resume : td_sources_begin)(
            &store->sources, td_job_path(job), &claims.source_id);
    if (rc == SQLITE_OK) rc = take_batches(store, &claims, batches, &reports);
    if (rc == SQLITE_DONE && reports) rc = record_outcome(store, &claims, reports);
    td_claims_free(&claims);
    td_report_free(&losses);
    return rc;
}

static int derive_curves(td_store *store) {
    td_sweeper *sweeper = &store->sweeper;
    int rc = sweeper->stale_curves.are_merged
                 ? td_curves_left_targets(store->db, &sweeper->names.are_all_suspect)
                 : SQLITE_OK;
    if (rc != SQLITE_OK) return rc;
    return td_derive_curves(&store->writer.targets, &store->writer.rollup, &sweeper->stale_curves,
                            store->sources.summary);
}

static int derive_across_profiles(td_store *store) {
    const td_map *stale_ranks = &store->sweeper.profiled_ranks;
    if (store->first_new_event == INT64_MAX && stale_ranks->count == 0) return SQLITE_OK;
    int rc = td_derive_summaries(store->db, store->first_new_event, stale_ranks);
    return rc == SQLITE_OK ? td_derive_bandwidth(store->db, store->first_new_event) : rc;
}

int td_store_finish(td_store *store) {
    int rc = td_pending_flush(&store->writer.pending);
    if (rc == SQLITE_OK) rc = derive_curves(store);
    td_writer_reset(&store->writer);
    if (rc == SQLITE_OK) rc = td_rollup_finish(&store->writer.rollup);
    if (rc == SQLITE_OK) rc = td_sweeper_finish(&store->sweeper);
    if (rc == SQLITE_OK && store->sweeper.removed[TD_TABLE_COVERAGE] > 0)
        rc = td_rereading_defer_superseded(&store->sources);
    if (rc == SQLITE_OK) rc = derive_across_profiles(store);
    return rc == SQLITE_OK ? td_overview_update(store->db) : rc;
}

void td_store_free(td_store *store) {
    td_writer_free(&store->writer);
    td_sweeper_free(&store->sweeper);
    td_sources_free(&store->sources);
}
