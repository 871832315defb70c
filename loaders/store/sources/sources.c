#include "loaders/store/sources/sources.h"

#include "loaders/base/path.h"
#include "loaders/records/resume.h"
#include "loaders/store/schema.h"
#include "loaders/store/sources/sources.sql.h"

#include <unistd.h>

/* The columns of find_source. */
enum {
    ID,
    PATH,
    STATUS,
    RANK,
    BYTES,
    MODIFIED,
    PLACING,
    NAMING,
    KEY_FILTER,
    RANKS,
    STEPS,
    SELECTION,
    HAS_RECORDS,
    READ_IN_FORMAT
};

static td_field unpacked_path(const char *path) {
    return td_txt(td_path_unpacked(td_text_of(path)));
}

static int explain_bad_list(td_db *db, td_text text, int rc) {
    if (rc != TD_MISUSE) return rc;
    return td_fail(db->err, SQLITE_CORRUPT,
                   "the table sources holds \"%.*s\" for a list of numbers", TD_QUOTE(text));
}

int td_column_ranges(td_db *db, sqlite3_stmt *row, int column, td_ranges *ranges) {
    td_text text;
    int rc = td_column_text(row, column, &text);
    if (rc == SQLITE_OK && text.data) rc = td_ranges_parse(ranges, text);
    return explain_bad_list(db, text, rc);
}

int td_column_selection(td_db *db, sqlite3_stmt *row, int column, td_selection *selection) {
    td_text grids;
    int rc = td_column_ranges(db, row, column, &selection->bounds.ranks);
    if (rc == SQLITE_OK) rc = td_column_ranges(db, row, column + 1, &selection->bounds.steps);
    if (rc == SQLITE_OK) rc = td_column_text(row, column + 2, &grids);
    if (rc != SQLITE_OK) return rc;
    return explain_bad_list(db, grids, td_selection_parse_grids(selection, grids));
}

/* A selection as the columns of `sources` have it. */
typedef struct written_selection {
    td_buffer ranks, steps, grids;
} written_selection;

static int write_selection(const td_selection *selection, written_selection *out) {
    *out = (written_selection){0};
    td_ranges_write(&selection->bounds.ranks, &out->ranks);
    td_ranges_write(&selection->bounds.steps, &out->steps);
    td_selection_write_grids(selection, &out->grids);
    return out->ranks.failed || out->steps.failed || out->grids.failed ? SQLITE_NOMEM : SQLITE_OK;
}

static void written_selection_free(written_selection *written) {
    td_buffer_free(&written->ranks);
    td_buffer_free(&written->steps);
    td_buffer_free(&written->grids);
}

static td_field null_if_empty(const td_buffer *text) {
    return td_txt(text->size > 0 ? td_buffer_text(text) : TD_NO_TEXT);
}

int td_sources_set_selection(td_db *db, int64_t id, const td_selection *selection) {
    written_selection text;
    int rc = write_selection(selection, &text);
    if (rc == SQLITE_OK)
        rc = td_db_execute(db, set_selection_sql,
                           TD_TUPLE(td_int(id), null_if_empty(&text.ranks),
                                    null_if_empty(&text.steps), null_if_empty(&text.grids)));
    written_selection_free(&text);
    return rc;
}

/* It points into the job. */
static td_selection selection_of(const td_job *job) {
    return job->selection ? *job->selection : (td_selection){.bounds = {*job->ranks, *job->steps}};
}

/* A file that is left out has no place, so its rows go before those of its successor come. */
static int64_t placing_of(const td_sources *sources, const td_job *job) {
    if (job->left_out_for) return 0;
    int64_t parts[] = {job->step_offset, job->rank == TD_NO_INT ? sources->options->as_rank : 0};
    return (int64_t)(td_hash(TD_KEY(parts)) >> 1);
}

/* The patterns of communication concern only profiles, so other files are not read again. */
static int64_t naming_of(const td_sources *sources, const td_job *job) {
    if (!job->is_profile) return sources->naming;
    return sources->naming ^ td_options_communication_digest(sources->options);
}

static int read_history(td_sources *sources, sqlite3_stmt *row, const td_job *job,
                        const td_file *file, td_history *history) {
    td_text path;
    td_text status;
    int rc = td_column_text(row, PATH, &path);
    if (rc == SQLITE_OK) rc = td_column_text(row, STATUS, &status);
    if (rc == SQLITE_OK) rc = td_column_selection(sources->db, row, RANKS, &history->taken);
    if (rc != SQLITE_OK) return rc;

    history->source_id = td_column_int(row, ID);
    history->is_replaced = td_text_is(status, "replaced");
    history->is_refused = td_text_is(status, "refused");
    history->has_records = td_column_int(row, HAS_RECORDS);
    history->rank = td_column_int(row, RANK);
    history->is_shifted = (job->rank != TD_NO_INT && history->rank != job->rank) ||
                          td_column_int(row, PLACING) != placing_of(sources, job);
    history->is_rewritten = td_column_int(row, BYTES) != file->bytes ||
                            td_column_int(row, MODIFIED) != file->modified_ns ||
                            (history->is_replaced && !sources->options->follow);

    /* A file that was loaded without a key filter has all that any could select. */
    int64_t key_filter = td_column_int(row, KEY_FILTER);
    bool has_keys = key_filter == sources->key_filter ||
                    (key_filter == TD_NO_INT && !sources->options->replace);
    history->is_refiltered = key_filter != sources->key_filter && sources->key_filter != TD_NO_INT;
    td_selection wanted = selection_of(job);
    history->has_same_options = !history->is_shifted && has_keys && td_text_is(path, file->path) &&
                                td_column_int(row, NAMING) == naming_of(sources, job) &&
                                td_selection_covers(&history->taken, &wanted);
    history->has_old_reading = td_column_int(row, READ_IN_FORMAT) < td_schema_current();
    history->is_current = history->has_same_options && !history->is_rewritten;
    return SQLITE_OK;
}

bool td_job_reads_records_from(const td_job *job, int file) {
    bool has_members = job->is_folder && job->file_count > 1;
    return has_members ? file != TD_MAIN_FILE : file == TD_MAIN_FILE;
}

int td_sources_find(td_db *db, const char *path, int64_t *id) {
    return td_db_select_int(db, find_source_sql, TD_TUPLE(unpacked_path(path)), id);
}

int td_sources_look_up(td_sources *sources, const td_job *job, int file, td_history *history) {
    sqlite3_stmt *row = NULL;
    *history = (td_history){.source_id = TD_NO_INT};
    int rc = td_db_query(sources->db, find_source_sql,
                         TD_TUPLE(unpacked_path(job->files[file].path)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = read_history(sources, row, job, &job->files[file], history);
    td_db_stop(row);
    return rc;
}

void td_history_free(td_history *history) {
    td_selection_free(&history->taken);
}

int td_sources_widen(td_sources *sources, td_job *job, td_history *history) {
    td_selection wanted = selection_of(job);
    if (td_selection_covers(&wanted, &history->taken)) return SQLITE_OK;
    int rc = td_selection_add(&history->taken, &wanted);
    if (rc != SQLITE_OK) return rc;
    td_selection *both = td_map_put(&sources->selections, TD_KEY(history->source_id), sizeof *both);
    if (!both) return SQLITE_NOMEM;
    td_selection_free(both);
    *both = history->taken;
    history->taken = (td_selection){0};
    job->ranks = &both->bounds.ranks;
    job->steps = &both->bounds.steps;
    job->selection = both->count > 0 ? both : NULL;
    return SQLITE_OK;
}

static int tell_caller(td_sources *sources, const char *path, td_warning_kind kind,
                       const td_warning *warning) {
    if (sources->options->strict && kind < TD_FAULTS)
        return td_fail(sources->db->err, SQLITE_ERROR,
                       "%s (the load is strict, so nothing changed)", warning->message);
    return td_summary_warn(sources->summary, path, kind, warning);
}

int td_sources_repeat_faults(td_sources *sources, const char *path) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(sources->db, list_warnings_sql, TD_TUPLE(td_str(path)), &row);
    while (rc == SQLITE_ROW) {
        td_text name;
        td_text message;
        rc = td_column_text(row, 0, &name);
        if (rc == SQLITE_OK) rc = td_column_text(row, 1, &message);
        for (td_warning_kind kind = 0; rc == SQLITE_OK && kind < TD_FAULTS; kind++) {
            td_warning warning = {td_column_int(row, 2), td_column_int(row, 3),
                                  (char *)message.data};
            if (td_text_is(name, td_warning_name(kind)))
                rc = tell_caller(sources, path, kind, &warning);
        }
        if (rc == SQLITE_OK) rc = td_db_next(sources->db, row);
    }
    td_db_stop(row);
    return td_done(rc);
}

int td_sources_begin(td_sources *sources, const char *path, int64_t *id) {
    td_db *db = sources->db;
    int rc = td_db_execute(db, release_warning_sql, TD_TUPLE(td_str(path)));
    if (rc == SQLITE_OK) rc = td_db_execute(db, release_path_sql, TD_TUPLE(td_str(path)));
    if (rc == SQLITE_OK) rc = td_sources_find(db, path, id);
    if (rc != SQLITE_OK) return rc;
    if (*id != TD_NO_INT) {
        rc = td_db_execute(db, clear_warnings_sql, TD_TUPLE(td_int(*id)));
    } else {
        rc = td_db_execute(db, add_source_sql, TD_TUPLE(td_str(path)));
        *id = sqlite3_last_insert_rowid(db->handle);
    }
    return td_map_put(&sources->begun, TD_KEY(*id), 0) ? rc : SQLITE_NOMEM;
}

int td_sources_resume(td_sources *sources, const char *path, int64_t *id) {
    int rc = td_sources_find(sources->db, path, id);
    return rc == SQLITE_OK ? td_db_execute(sources->db, clear_cut_sql, TD_TUPLE(td_int(*id))) : rc;
}

/* A profile is of one rank, so if nothing was left out, no other choice of ranks would give more.
 */
static td_selection selection_taken(const td_job *job, int64_t rank, const td_report *report) {
    bool is_whole = job->is_profile && rank != TD_NO_INT && report->left_out == 0;
    return is_whole ? (td_selection){.bounds.steps = *job->steps} : selection_of(job);
}

int td_sources_end(td_sources *sources, int64_t id, const td_job *job, int file, int64_t rank,
                   const td_report *report, const char *status) {
    const td_file *input = &job->files[file];
    int64_t digest = td_job_reads_records_from(job, file)
                         ? td_resume_digest(input->path, input->bytes)
                         : TD_NO_INT;
    td_selection taken = selection_taken(job, rank, report);
    written_selection text;
    int rc = write_selection(&taken, &text);
    td_tuple outcome = TD_TUPLE(
        td_int(id), td_str(input->path), td_str(input->format), td_int(rank), td_str(status),
        td_str(report->details), td_int(input->bytes),
        td_int(report->is_unreadable ? TD_NO_INT : input->modified_ns),
        td_int(placing_of(sources, job)), td_int(naming_of(sources, job)),
        td_int(sources->key_filter), null_if_empty(&text.ranks), null_if_empty(&text.steps),
        td_int(td_schema_current()), null_if_empty(&text.grids), td_int(digest));
    if (rc == SQLITE_OK) rc = td_db_execute(sources->db, record_source_sql, outcome);
    written_selection_free(&text);

    return rc == SQLITE_OK ? td_sources_warn_all(sources, id, input->path, report) : rc;
}

int td_sources_list_members(td_sources *sources, int64_t id, const td_job *job, int64_t rank,
                            const td_report *reports) {
    const char *status = reports[TD_MAIN_FILE].is_refused ? "unused" : "loaded";
    if (job->file_count == 1 && !job->is_folder) return SQLITE_OK;
    int rc = td_db_execute(sources->db, forget_members_warnings_sql, TD_TUPLE(td_int(id)));
    if (rc == SQLITE_OK) rc = td_db_execute(sources->db, forget_members_sql, TD_TUPLE(td_int(id)));
    for (int file = TD_MAIN_FILE + 1; rc == SQLITE_OK && file < job->file_count; file++) {
        if (!job->files[file].path) continue;
        int64_t member;
        rc = td_sources_begin(sources, job->files[file].path, &member);
        if (rc == SQLITE_OK)
            rc = td_sources_end(sources, member, job, file, rank, &reports[file],
                                td_report_status(&reports[file], status));
        if (rc == SQLITE_OK)
            rc = td_db_execute(sources->db, set_owner_sql, TD_TUPLE(td_int(member), td_int(id)));
    }
    return rc;
}

int td_sources_warn_all(td_sources *sources, int64_t id, const char *path,
                        const td_report *report) {
    int rc = SQLITE_OK;
    for (td_warning_kind kind = 0; rc == SQLITE_OK && kind < TD_WARNING_KINDS; kind++)
        if (td_report_has(report, kind))
            rc = td_sources_warn(sources, id, path, kind, &report->warnings[kind]);
    return rc;
}

int td_sources_check_vanished(td_sources *sources) {
    sqlite3_stmt *row = NULL;
    td_text path = TD_NO_TEXT;
    int rc = td_db_query(sources->db, list_sources_with_rows_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW && (rc = td_column_text(row, 0, &path)) == SQLITE_OK &&
           access(path.data, F_OK) == 0)
        rc = td_db_next(sources->db, row);
    if (rc == SQLITE_OK)
        rc = td_summary_note(sources->summary, path.data, TD_WARN_VANISHED,
                             "it is gone but its rows stay, while other files have been rewritten; "
                             "if this is a new run, load it into a new file");
    td_db_stop(row);
    return td_done(rc);
}

int td_sources_ignore(td_sources *sources, const char *path) {
    sources->summary->ignored++;
    return td_db_execute(sources->db, record_ignored_sql, TD_TUPLE(td_str(path)));
}

int td_sources_knows_ignored(td_sources *sources, const char *path, bool is_unread, bool *knows) {
    int64_t id = TD_NO_INT;
    int rc = td_db_select_int(sources->db, find_ignored_sql,
                              TD_TUPLE(td_str(path), td_int(is_unread)), &id);
    *knows = id != TD_NO_INT;
    return rc;
}

int td_sources_warn_unread(td_sources *sources, const char *path, td_error *why) {
    td_db *db = sources->db;
    td_error_name_file(why, path);
    int rc = td_db_execute(db, add_unread_sql, TD_TUPLE(td_str(path), td_str(why->message)));
    bool is_old = sqlite3_changes(db->handle) == 0;
    if (rc != SQLITE_OK || (is_old && sources->options->follow)) return rc;
    return tell_caller(sources, path, TD_WARN_UNREAD, &(td_warning){1, TD_NO_OFFSET, why->message});
}

int td_sources_forget_unread(td_sources *sources) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(sources->db, list_unread_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW) {
        td_text path;
        rc = td_column_text(row, 1, &path);
        if (rc == SQLITE_OK && access(path.data, F_OK) != 0)
            rc = td_db_execute(sources->db, clear_warnings_sql,
                               TD_TUPLE(td_int(td_column_int(row, 0))));
        if (rc == SQLITE_OK) rc = td_db_next(sources->db, row);
    }
    td_db_stop(row);
    return td_done(rc);
}

int td_sources_warn(td_sources *sources, int64_t id, const char *path, td_warning_kind kind,
                    const td_warning *warning) {
    int rc = tell_caller(sources, path, kind, warning);
    if (rc != SQLITE_OK) return rc;
    int64_t offset = warning->offset == TD_NO_OFFSET ? TD_NO_INT : warning->offset;
    return td_db_execute(sources->db, add_warning_sql,
                         TD_TUPLE(td_int(id), td_str(td_warning_name(kind)), td_int(offset),
                                  td_int(warning->count), td_str(warning->message)));
}

int td_sources_note_lost_rows(td_sources *sources, int64_t id, int64_t lost, const char *why) {
    bool is_of_this_load = td_map_find(&sources->begun, TD_KEY(id));
    if (is_of_this_load) sources->summary->rows -= lost;
    /* The next pass over the same files would only replace it once more. */
    bool is_settled = is_of_this_load && sources->options->follow;
    bool must_read_again = strcmp(why, "replaced") == 0 && !is_settled;
    return td_db_execute(sources->db, note_lost_rows_sql,
                         TD_TUPLE(td_int(id), td_int(lost), td_str(why), td_int(must_read_again)));
}

int td_sources_reserve_rank(td_sources *sources, int64_t rank) {
    return td_map_put(&sources->profile_ranks, TD_KEY(rank), 0) ? SQLITE_OK : SQLITE_NOMEM;
}

void td_sources_free(td_sources *sources) {
    for (td_selection *each = td_map_first(&sources->selections); each; each = td_map_next(each))
        td_selection_free(each);
    td_map_free(&sources->selections);
    td_map_free(&sources->profile_ranks);
    td_map_free(&sources->cycles);
    td_map_free(&sources->processes);
    td_map_free(&sources->series);
    td_map_free(&sources->begun);
}
