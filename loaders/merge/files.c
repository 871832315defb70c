#include "loaders/merge/files.h"

#include "loaders/merge/files.sql.h"
#include "loaders/merge/shard.h"
#include "loaders/merge/version.h"
#include "loaders/merge/version.sql.h"
#include "loaders/store/sources/sources.sql.h"

/* An input file, as the shard and the merged file know it. */
typedef struct file {
    td_files *files;
    td_db *db;
    const char *path;
    td_version theirs, ours;
    int64_t label; /* if another node's file has its path, the rank in its name; else TD_NO_INT */
    td_buffer name;
} file;

/* The path under which the file, or a member of it, is listed in the merged file. */
static const char *listed_path(file *input, const char *path) {
    if (input->label == TD_NO_INT) return path;
    input->name.size = 0;
    td_buffer_add_string(&input->name, path);
    td_buffer_add_string(&input->name, " (rank ");
    td_buffer_add_int(&input->name, input->label);
    td_buffer_add_char(&input->name, ')');
    return td_buffer_string(&input->name);
}

static int read_ours(file *input, int64_t label) {
    int64_t id = TD_NO_INT;
    input->label = label;
    td_version_free(&input->ours);
    const char *path = listed_path(input, input->path);
    int rc = path ? td_sources_find(input->db, path, &id) : SQLITE_NOMEM;
    return rc == SQLITE_OK ? td_version_read(input->db, id, &input->ours) : rc;
}

/* Nodes with disks of their own may each have a different file at one path. Such a file is labelled
 * with the lowest rank that it had when it first came. */
static int find_ours(file *input) {
    const td_version *theirs = &input->theirs;
    const td_version *ours = &input->ours;
    const td_ranges *own = &theirs->own_ranks;
    int rc = read_ours(input, TD_NO_INT);
    if (rc != SQLITE_OK || ours->id == TD_NO_INT || td_version_shares_rank(ours, theirs)) return rc;

    int64_t new_label = td_version_is_other_file(ours, theirs) ? own->items->first : TD_NO_INT;
    for (size_t i = 0; i < own->count; i++) {
        for (int64_t rank = own->items[i].first; rank <= own->items[i].last; rank++) {
            rc = read_ours(input, rank);
            if (rc != SQLITE_OK || ours->id != TD_NO_INT) return rc;
        }
    }
    return read_ours(input, new_label);
}

static int copy_warnings(file *input, int64_t theirs, int64_t ours) {
    td_db *shard = input->files->shard;
    td_field fields[5];
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(shard, read_warnings_sql, TD_TUPLE(td_int(theirs)), &row);
    while (rc == SQLITE_ROW) {
        fields[0] = td_int(ours);
        rc = td_column_fields(row, 1, fields + 1, TD_COUNT(fields) - 1);
        if (rc == SQLITE_OK)
            rc = td_db_execute(input->db, keep_warning_sql, (td_tuple){fields, TD_COUNT(fields)});
        if (rc == SQLITE_OK) rc = td_db_next(shard, row);
    }
    return td_done(rc);
}

/* Copies a row of list_with_members, with its warnings. */
static int copy_source(file *input, sqlite3_stmt *row, int64_t *id) {
    enum { ID, PATH, COLUMNS = 16 };
    td_sources *sources = &input->files->store->sources;
    td_field fields[COLUMNS];
    int rc = td_column_fields(row, 0, fields, COLUMNS);
    if (rc != SQLITE_OK) return rc;
    int64_t theirs = fields[ID].integer;
    const char *path = listed_path(input, fields[PATH].text.data);
    rc = path ? td_sources_begin(sources, path, id) : SQLITE_NOMEM;
    if (rc != SQLITE_OK) return rc;

    fields[ID] = td_int(*id);
    fields[PATH] = td_str(path);
    rc = td_db_execute(input->db, record_source_sql, (td_tuple){fields, COLUMNS});
    if (rc == SQLITE_OK) rc = copy_warnings(input, theirs, *id);
    return rc == SQLITE_OK ? td_sources_repeat_faults(sources, path) : rc;
}

static int copy_with_members(file *input) {
    td_db *shard = input->files->shard;
    int64_t *owner = &input->ours.id;
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(shard, list_with_members_sql, TD_TUPLE(td_int(input->theirs.id)), &row);
    if (rc == SQLITE_ROW) rc = copy_source(input, row, owner);
    td_tuple owners = TD_TUPLE(td_int(*owner));
    if (rc == SQLITE_OK) rc = td_db_execute(input->db, forget_members_warnings_sql, owners);
    if (rc == SQLITE_OK) rc = td_db_execute(input->db, forget_members_sql, owners);
    while (rc == SQLITE_OK && (rc = td_db_next(shard, row)) == SQLITE_ROW) {
        int64_t member = 0;
        rc = copy_source(input, row, &member);
        if (rc == SQLITE_OK)
            rc = td_db_execute(input->db, set_owner_sql, TD_TUPLE(td_int(member), td_int(*owner)));
    }
    return td_done(rc);
}

static int remove_selected(file *input) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(input->db, list_coverage_keys_sql, TD_TUPLE(td_int(input->ours.id)), &row);
    while (rc == SQLITE_ROW) {
        td_coverage_key key = {td_column_int(row, 0), td_column_int(row, 1), td_column_int(row, 2),
                               input->ours.id};
        rc = td_version_selects(&input->theirs, key.rank, key.step)
                 ? td_sweeper_remove(&input->files->store->sweeper, key)
                 : SQLITE_OK;
        if (rc == SQLITE_OK) rc = td_db_next(input->db, row);
    }
    return td_done(rc);
}

/* Removes our records of the ranks and steps that the shard took from the file. */
static int remove_overlap(file *input, td_overlap held) {
    if (held.outside > 0 && (input->ours.is_profile || input->theirs.is_profile))
        return td_fail(input->db->err, SQLITE_ERROR,
                       "it has only a part of the profile %s, and another part is here already; "
                       "load each profile whole into one shard",
                       input->path);
    if (held.inside == 0) return SQLITE_OK;
    input->files->has_changed = true;
    return held.outside > 0
               ? remove_selected(input)
               : td_sweeper_remove_source(&input->files->store->sweeper, input->ours.id);
}

static int take_records(file *input) {
    if (!input->theirs.has_records) return SQLITE_OK;
    input->files->has_changed = true;
    return td_db_execute(input->files->shard, note_taken_sql,
                         TD_TUPLE(td_int(input->theirs.id), td_int(input->ours.id)));
}

static int keep_ours(file *input) {
    input->files->store->sources.summary->unchanged += input->theirs.has_records;
    return SQLITE_OK;
}

/* A blank version removes no records. As in a load, a file that is now refused keeps its rows. A
 * file without records or a known rank may belong to another node. */
static bool is_blank(const td_version *version) {
    return !version->has_records && (version->is_refused || version->own_ranks.count == 0);
}

/* A file with records from two readings counts as read by the older. */
static int note_reading(file *input, const td_version *part) {
    return td_db_execute(input->db, note_older_reading_sql,
                         TD_TUPLE(td_int(input->ours.id), td_int(part->read_in_format)));
}

/* The shard's version takes the place of ours. */
static int replace_ours(file *input, td_overlap held) {
    int rc = is_blank(&input->theirs) ? SQLITE_OK : remove_overlap(input, held);
    if (rc == SQLITE_OK) rc = copy_with_members(input);
    if (rc == SQLITE_OK && held.outside > 0) rc = note_reading(input, &input->ours);
    return rc == SQLITE_OK ? take_records(input) : rc;
}

/* The shard has other ranks or steps of the file than we have. */
static int add_part(file *input, td_overlap held) {
    int rc = remove_overlap(input, held);
    if (rc == SQLITE_OK)
        rc = td_db_execute(input->db, recount_rows_sql, TD_TUPLE(td_int(input->ours.id)));
    if (rc == SQLITE_OK) rc = copy_warnings(input, input->theirs.id, input->ours.id);
    if (rc == SQLITE_OK) rc = note_reading(input, &input->theirs);
    return rc == SQLITE_OK ? take_records(input) : rc;
}

/* Records the ranks and steps of both versions as loaded. Those of a version without records only
 * spare a later reading, so they are not worth a selection that is no plain grid. */
static int join_selections(file *input, td_version *base, const td_version *more) {
    int rc = td_selection_add(&base->taken, &more->taken);
    if (rc != SQLITE_OK || (base->taken.count > 0 && !more->has_records)) return rc;
    return td_sources_set_selection(input->db, input->ours.id, &base->taken);
}

/* A file whose path gives no rank is listed by every shard, each with its own ranks. */
static int merge_same_file(file *input, td_overlap held) {
    td_overlap offered;
    int rc = td_version_overlap(input->files->shard, input->theirs.id, &input->ours, &offered);
    if (rc != SQLITE_OK) return rc;
    if (offered.outside > 0 && held.outside == 0) {
        rc = replace_ours(input, held);
        return rc == SQLITE_OK ? join_selections(input, &input->theirs, &input->ours) : rc;
    }
    /* What we hold beyond the shard, in its ranks and steps, is left from an earlier version. */
    bool has_stale = held.inside > offered.inside && !is_blank(&input->theirs);
    rc = offered.outside > 0 || has_stale ? add_part(input, held) : keep_ours(input);
    return rc == SQLITE_OK ? join_selections(input, &input->ours, &input->theirs) : rc;
}

static int merge_changed_file(file *input, td_overlap held) {
    const td_version *theirs = &input->theirs;
    const td_version *ours = &input->ours;
    if (theirs->is_filtered && !ours->is_filtered && (held.inside == 0 || is_blank(theirs)))
        return keep_ours(input);
    if (ours->is_filtered && !theirs->is_filtered) return replace_ours(input, held);
    if (theirs->modified_ns >= ours->modified_ns || input->files->store->sources.options->replace) {
        if (held.inside > 0) input->files->rewritten = ours->id;
        return replace_ours(input, held);
    }
    if (!theirs->has_records) return SQLITE_OK;
    if (held.inside == 0 && (is_blank(ours) || !td_version_covers(ours, theirs)))
        return add_part(input, held);
    input->files->outdated++;
    return SQLITE_OK;
}

static int merge_other_options(file *input, td_overlap held) {
    const td_version *theirs = &input->theirs;
    const td_version *ours = &input->ours;
    bool has_more_keys = theirs->key_filter == TD_NO_INT && theirs->placing == ours->placing &&
                         theirs->naming == ours->naming && theirs->modified_ns >= ours->modified_ns;
    if (!theirs->has_records) return SQLITE_OK;
    if (!ours->has_records || has_more_keys || input->files->store->sources.options->replace)
        return replace_ours(input, (td_overlap){.inside = held.inside + held.outside});
    return td_fail(input->db->err, SQLITE_CONSTRAINT,
                   "%s is here already, loaded with another mapping, filter, rank or step offset. "
                   "Use the option replace to take the shard's; nothing changed",
                   input->path);
}

static int reconcile(file *input) {
    const td_version *theirs = &input->theirs;
    const td_version *ours = &input->ours;
    td_overlap held = {0};
    if (ours->id == TD_NO_INT) return replace_ours(input, held);
    bool has_same_options = theirs->placing == ours->placing && theirs->naming == ours->naming &&
                            theirs->key_filter == ours->key_filter;
    bool is_same_file = td_version_same_file(theirs, ours);
    bool is_mended = has_same_options && is_same_file && theirs->has_records &&
                     theirs->read_in_format > ours->read_in_format &&
                     td_version_covers(theirs, ours);
    if (has_same_options && is_same_file && !is_mended && td_version_covers(ours, theirs))
        return keep_ours(input);

    int rc = td_version_overlap(input->db, ours->id, theirs, &held);
    if (rc != SQLITE_OK) return rc;
    if (is_mended) return replace_ours(input, held);
    if (!has_same_options) return merge_other_options(input, held);
    return is_same_file ? merge_same_file(input, held) : merge_changed_file(input, held);
}

/* `cause` is why the file is unread although it looks like input, or NULL. */
static int ignore(td_sources *sources, const char *path, const char *cause) {
    int rc = td_sources_ignore(sources, path);
    if (rc != SQLITE_OK || !cause) return rc;
    td_error why;
    td_error_set(&why, TD_NO_OFFSET, "%s", cause);
    return td_sources_warn_unread(sources, path, &why);
}

static int merge_file(td_files *files, sqlite3_stmt *row) {
    enum { ID, PATH, IS_IGNORED, UNREAD };
    td_text path;
    int rc = td_column_text(row, PATH, &path);
    if (rc != SQLITE_OK) return rc;
    if (sqlite3_column_int(row, IS_IGNORED)) {
        td_text cause;
        rc = td_column_text(row, UNREAD, &cause);
        return rc == SQLITE_OK ? ignore(&files->store->sources, path.data, cause.data) : rc;
    }

    file input = {.files = files, .db = files->store->db, .path = path.data};
    rc = td_version_read(files->shard, td_column_int(row, ID), &input.theirs);
    if (rc == SQLITE_OK) rc = find_ours(&input);
    if (rc == SQLITE_OK) rc = reconcile(&input);
    td_version_free(&input.theirs);
    td_version_free(&input.ours);
    td_buffer_free(&input.name);
    return rc;
}

/* If some files are rewritten and others are gone, a new run may have reused the folder. */
static int check_vanished(td_files *files) {
    td_db *db = files->store->db;
    sqlite3_stmt *row = NULL;
    td_text path = TD_NO_TEXT;
    int64_t theirs = 0;
    int rc = td_db_query(db, list_same_rank_sql, TD_TUPLE(td_int(files->rewritten)), &row);
    while (rc == SQLITE_ROW) {
        rc = td_column_text(row, 0, &path);
        if (rc == SQLITE_OK) rc = td_sources_find(files->shard, path.data, &theirs);
        if (rc == SQLITE_OK && theirs != TD_NO_INT) rc = td_db_next(db, row);
    }
    if (rc == SQLITE_OK)
        rc = td_summary_note(files->store->sources.summary, path.data, TD_WARN_VANISHED,
                             "its rows stay, though a shard that renews others of its rank lacks "
                             "it; if that is a new run, merge it into a new file");
    td_db_stop(row);
    return td_done(rc);
}

int td_merge_files(td_files *files, td_range ranks) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(files->shard, list_files_sql,
                         TD_TUPLE(td_int(ranks.first), td_int(ranks.last)), &row);
    while (rc == SQLITE_ROW && (rc = merge_file(files, row)) == SQLITE_OK)
        rc = td_db_next(files->shard, row);
    return rc == SQLITE_DONE && files->rewritten ? check_vanished(files) : td_done(rc);
}
