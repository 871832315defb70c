#include "loaders/store/sources/plan.h"

#include "loaders/records/resume.h"
#include "loaders/store/sources/plan.sql.h"

#include <unistd.h>

static int prepare_rereading(td_sources *sources, td_job *job, td_history *history,
                             td_sweeper *sweeper) {
    if (history->source_id == TD_NO_INT) return SQLITE_OK;
    /* Its old place may be another file's new one, so it has to be free before any is read. */
    if (history->is_shifted) return td_sweeper_remove_source(sweeper, history->source_id);
    return td_sources_widen(sources, job, history);
}

/* Only the two ends of what was read are checked, so this is for a file that is known to grow. */
static int find_resume_point(td_jobs *jobs, td_job *job, td_sources *sources,
                             const td_history *history) {
    enum { OFFSET, DIGEST, REREAD_STEP, STATE };
    bool may_resume = sources->options->follow && history->has_same_options &&
                      history->has_records && !history->is_replaced && !history->has_old_reading;
    if (!may_resume) return SQLITE_OK;
    sqlite3_stmt *row = NULL;
    int rc =
        td_db_query(sources->db, find_resume_point_sql, TD_TUPLE(td_int(history->source_id)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);

    td_text state;
    job->resume_offset = td_column_int(row, OFFSET);
    job->reread_step = td_column_int(row, REREAD_STEP);
    rc = td_column_text(row, STATE, &state);
    if (rc == SQLITE_OK &&
        td_column_int(row, DIGEST) == td_resume_digest(td_job_path(job), job->resume_offset)) {
        job->resume_state = td_arena_copy(&jobs->arena, state);
        if (!job->resume_state) rc = SQLITE_NOMEM;
    }
    td_db_stop(row);
    return rc;
}

static int any_companion_changed(td_sources *sources, const td_job *job, bool *has_changed) {
    int rc = SQLITE_OK;
    for (int file = TD_MAIN_FILE + 1; rc == SQLITE_OK && !*has_changed && file < job->file_count;
         file++) {
        if (!job->files[file].path) continue;
        td_history history;
        rc = td_sources_look_up(sources, job, file, &history);
        *has_changed = !history.is_current;
        td_history_free(&history);
    }
    return rc;
}

/* Reading an unchanged file again must lose no rows: those that this load's filter drops, or those
 * from a companion that is gone. */
static int can_reread(td_sources *sources, const td_history *history, bool *can) {
    if (history->is_refiltered) return SQLITE_OK;
    sqlite3_stmt *row = NULL;
    td_text path;
    int rc =
        td_db_query(sources->db, list_member_paths_sql, TD_TUPLE(td_int(history->source_id)), &row);
    while (rc == SQLITE_ROW && (rc = td_column_text(row, 0, &path)) == SQLITE_OK &&
           access(path.data, F_OK) == 0)
        rc = td_db_next(sources->db, row);
    *can = rc == SQLITE_DONE;
    td_db_stop(row);
    return td_done(rc);
}

static int skip(td_sources *sources, const td_job *job, const td_history *history) {
    sources->summary->unchanged++;
    sources->summary->has_data |= history->has_records;
    if (sources->options->follow) return SQLITE_OK; /* an earlier pass has told of its faults */
    int rc = SQLITE_OK;
    for (int file = 0; rc == SQLITE_OK && file < job->file_count; file++)
        if (job->files[file].path) rc = td_sources_repeat_faults(sources, job->files[file].path);
    return rc;
}

/* A profile that tells no rank keeps the one that it was given, and no other may get that. */
static int reserve_rank(td_sources *sources, td_job *job, const td_history *history) {
    if (job->likely_rank == TD_NO_INT && history->source_id != TD_NO_INT && !history->is_shifted)
        job->likely_rank = history->rank;
    return td_sources_reserve_rank(sources, job->rank == TD_NO_INT ? job->likely_rank : job->rank);
}

static int check_for_change(td_sources *sources, const td_job *job, const td_history *history,
                            bool *must_read) {
    *must_read |= !history->is_current;
    int rc = any_companion_changed(sources, job, must_read);
    if (rc != SQLITE_OK || *must_read || !history->has_old_reading) return rc;
    return can_reread(sources, history, must_read); /* to mend what an earlier format misread */
}

static int plan_job(td_jobs *jobs, td_job *job, td_sources *sources, td_sweeper *sweeper,
                    bool *must_read, bool *is_any_rewritten) {
    td_history history;
    int rc = td_sources_look_up(sources, job, TD_MAIN_FILE, &history);
    if (rc == SQLITE_OK) rc = check_for_change(sources, job, &history, must_read);
    *is_any_rewritten |= history.is_rewritten && !history.is_replaced && !job->is_optional;
    if (rc == SQLITE_OK && *must_read && history.is_refiltered && history.has_records &&
        !sources->options->replace)
        rc = td_summary_note(
            sources->summary, td_job_path(job), TD_WARN_REFILTERED,
            "its rows from an earlier load give way to those that this filter selects");
    if (rc == SQLITE_OK && *must_read) rc = find_resume_point(jobs, job, sources, &history);
    if (rc == SQLITE_OK && job->is_profile) rc = reserve_rank(sources, job, &history);
    if (rc == SQLITE_OK)
        rc = *must_read ? prepare_rereading(sources, job, &history, sweeper)
                        : skip(sources, job, &history);
    td_history_free(&history);
    return rc;
}

/* Where the paths of one load replace each other, all are read, so that the last wins again. */
static int any_was_replaced(const td_jobs *jobs, td_sources *sources, bool *found) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && !*found && i < jobs->count; i++) {
        td_history history;
        rc = td_sources_look_up(sources, &jobs->items[i], TD_MAIN_FILE, &history);
        *found = history.is_replaced && history.is_rewritten;
        td_history_free(&history);
    }
    return rc;
}

int td_plan(td_jobs *jobs, td_sources *sources, td_sweeper *sweeper) {
    bool read_all = false;
    int rc = sources->options->replace ? any_was_replaced(jobs, sources, &read_all) : SQLITE_OK;
    bool is_any_rewritten = false;
    size_t kept = 0;
    for (size_t i = 0; rc == SQLITE_OK && i < jobs->count; i++) {
        bool must_read = read_all;
        rc = plan_job(jobs, &jobs->items[i], sources, sweeper, &must_read, &is_any_rewritten);
        if (must_read) jobs->items[kept++] = jobs->items[i];
    }
    jobs->count = kept;
    /* If some files are rewritten and others are gone, a new run may have reused the folder. */
    return rc == SQLITE_OK && is_any_rewritten && !sources->options->follow
               ? td_sources_check_vanished(sources)
               : rc;
}

int td_plan_find_change(const td_jobs *jobs, td_sources *sources, bool *found) {
    int rc = SQLITE_OK;
    /* A running job writes its latest steps, which come last. */
    for (size_t i = jobs->count; rc == SQLITE_OK && !*found && i > 0; i--) {
        const td_job *job = &jobs->items[i - 1];
        td_history history;
        rc = td_sources_look_up(sources, job, TD_MAIN_FILE, &history);
        if (rc == SQLITE_OK) rc = check_for_change(sources, job, &history, found);
        td_history_free(&history);
    }
    return rc;
}

int td_plan_again(td_job *job, td_sources *sources, bool *is_possible) {
    td_history history;
    int rc = td_sources_look_up(sources, job, TD_MAIN_FILE, &history);
    if (rc == SQLITE_OK && !history.is_refused && access(td_job_path(job), R_OK) == 0)
        rc = can_reread(sources, &history, is_possible);
    if (rc == SQLITE_OK && job->is_profile) rc = reserve_rank(sources, job, &history);
    if (rc == SQLITE_OK) rc = td_sources_widen(sources, job, &history);
    td_history_free(&history);
    return rc;
}
