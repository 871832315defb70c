#include "loaders/store/plan.h"

/* Points `*wanted` at its union with `had`, which it changes. */
static int widen(td_jobs *jobs, const td_ranges **wanted, td_ranges *had) {
    if (td_ranges_cover(*wanted, had)) return SQLITE_OK;
    int rc = td_ranges_add(had, *wanted);
    if (rc != SQLITE_OK) return rc;
    td_ranges *both = td_arena_alloc(&jobs->arena, sizeof *both + had->count * sizeof *had->items);
    if (!both) return SQLITE_NOMEM;
    *both = (td_ranges){(td_range *)(both + 1), had->count, had->count};
    if (had->count > 0) memcpy(both->items, had->items, had->count * sizeof *had->items);
    *wanted = both;
    return SQLITE_OK;
}

static int prepare_rereading(td_jobs *jobs, td_job *job, td_history *history, td_sweeper *sweeper) {
    if (history->source_id == TD_NO_INT) return SQLITE_OK;
    /* Its old place may be another file's new one, so it has to be free before any is read. */
    if (history->is_moved) return td_sweeper_remove_source(sweeper, history->source_id);
    int rc = widen(jobs, &job->ranks, &history->ranks);
    return rc == SQLITE_OK ? widen(jobs, &job->steps, &history->steps) : rc;
}

static int skip(td_sources *sources, const td_job *job, const td_history histories[TD_JOB_FILES]) {
    sources->summary->unchanged++;
    sources->summary->has_data |= histories[TD_MAIN_FILE].has_records;
    if (sources->options->follow) return SQLITE_OK; /* an earlier pass has told of its faults */
    int rc = SQLITE_OK;
    for (int file = 0; rc == SQLITE_OK && file < TD_JOB_FILES; file++)
        if (job->files[file].path)
            rc =
                td_sources_repeat_faults(sources, histories[file].source_id, job->files[file].path);
    return rc;
}

static int plan_job(td_jobs *jobs, td_job *job, td_sources *sources, td_sweeper *sweeper,
                    bool *must_read) {
    td_history histories[TD_JOB_FILES] = {0};
    int rc = SQLITE_OK;
    for (int file = 0; rc == SQLITE_OK && file < TD_JOB_FILES; file++) {
        if (!job->files[file].path) continue;
        rc = td_sources_recall(sources, job, file, &histories[file]);
        *must_read |= !histories[file].is_current;
    }
    if (rc == SQLITE_OK)
        rc = *must_read ? prepare_rereading(jobs, job, &histories[TD_MAIN_FILE], sweeper)
                        : skip(sources, job, histories);
    for (int file = 0; file < TD_JOB_FILES; file++)
        td_history_free(&histories[file]);
    return rc;
}

/* Where the paths of one load replace each other, all are read, so that the last wins again. */
static int any_was_replaced(const td_jobs *jobs, td_sources *sources, bool *found) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && !*found && i < jobs->count; i++) {
        td_history history;
        rc = td_sources_recall(sources, &jobs->items[i], TD_MAIN_FILE, &history);
        *found = history.is_replaced;
        td_history_free(&history);
    }
    return rc;
}

int td_plan(td_jobs *jobs, td_sources *sources, td_sweeper *sweeper) {
    bool read_all = false;
    int rc = sources->options->replace ? any_was_replaced(jobs, sources, &read_all) : SQLITE_OK;
    size_t kept = 0;
    for (size_t i = 0; rc == SQLITE_OK && i < jobs->count; i++) {
        bool must_read = read_all;
        rc = plan_job(jobs, &jobs->items[i], sources, sweeper, &must_read);
        if (must_read) jobs->items[kept++] = jobs->items[i];
    }
    jobs->count = kept;
    return rc;
}
