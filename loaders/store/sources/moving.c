#include "loaders/store/sources/moving.h"

#include "loaders/base/path.h"
#include "loaders/store/sources/moving.sql.h"
#include "loaders/store/sources/stamp.h"

#include <unistd.h>

/* What was in the folder `from` is now in `to`. The root is "". */
typedef struct move {
    td_text from, to;
    td_text searched; /* the path of the load under which it was noticed */
} move;

typedef struct search {
    td_db *db;
    td_sources *sources;
    const td_jobs *jobs;
    td_map new_jobs; /* those whose files are not listed, by the ends of their paths */
    td_map judged;   /* moves, by their two folders */
    td_buffer path;  /* scratch space */
} search;

/* `path`, which lies in the folder `from`, as it is in `to`; or NULL if memory is out. */
static const char *carry_over(const char *path, td_text from, td_text to, td_buffer *room) {
    room->size = 0;
    td_buffer_add(room, to);
    td_buffer_add_string(room, path + from.size);
    return td_buffer_string(room);
}

/* SQLITE_ROW if a file with records was loaded from `path`. `step` may be TD_NO_INT. */
static int find_stamp(td_db *db, const char *path, int64_t step, td_stamp *stamp) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, find_stamp_sql, TD_TUPLE(td_str(path), td_int(step)), &row);
    if (rc == SQLITE_ROW) *stamp = td_column_stamp(row, 0);
    td_db_stop(row);
    return rc;
}

/* Judging a move */

/* How many files in the new place are like those that were loaded from the old. */
typedef struct evidence {
    int64_t same, alike, unlike;
    bool has_false_time; /* a file is another although it has the time, so times prove nothing */
} evidence;

static int weigh_file(search *self, const move *guess, const td_file *file, evidence *found) {
    td_stamp stamp = {0};
    if (!file->path || !td_path_lies_in(td_text_of(file->path), guess->to)) return SQLITE_OK;
    const char *old_path = carry_over(file->path, guess->to, guess->from, &self->path);
    int rc = old_path ? find_stamp(self->db, old_path, TD_NO_INT, &stamp) : SQLITE_NOMEM;
    if (rc != SQLITE_ROW) return td_done(rc);
    td_likeness likeness = td_stamp_compare(stamp, file);
    found->same += likeness == TD_SAME;
    found->alike += likeness == TD_ALIKE;
    /* Without a digest, a file of the right size may be a copy too. */
    bool is_unknown = stamp.digest == TD_NO_INT && file->bytes == stamp.bytes;
    found->unlike += likeness == TD_UNLIKE && !is_unknown;
    found->has_false_time |= likeness == TD_UNLIKE && td_stamp_has_time(stamp, file);
    return SQLITE_OK;
}

/* Two runs of one seed may begin with equal files. Without their times, it takes all to agree. */
static int weigh_move(search *self, const move *guess, bool *is_true) {
    evidence found = {0};
    int rc = SQLITE_OK;
    for (size_t i = 0; i < self->jobs->count; i++) {
        const td_job *job = &self->jobs->items[i];
        for (int file = 0; rc == SQLITE_OK && file < job->file_count; file++)
            if (td_job_reads_records_from(job, file))
                rc = weigh_file(self, guess, &job->files[file], &found);
    }
    *is_true = found.same > 0 ? !found.has_false_time : found.alike > 0 && found.unlike == 0;
    return rc;
}

static size_t count_folders(const char *path, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += path[i] == '/';
    return count;
}

static size_t count_common_folders(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    return count_folders(a, same);
}

/* While the original is still there, a copy takes its place only if it is nearer to the database,
 * which has then been copied with it. */
static bool is_nearer(td_db *db, const char *copy, const char *original) {
    const char *database = sqlite3_db_filename(db->handle, "main");
    if (!database || !*database) return false;
    size_t with_copy = count_common_folders(database, copy);
    size_t with_original = count_common_folders(database, original);
    if (with_copy != with_original) return with_copy > with_original;
    return count_folders(copy, strlen(copy)) < count_folders(original, strlen(original));
}

/* Whether the job could be that of the source at `old_path`, with the same rank and steps. */
static int check_counterpart(search *self, const td_job *job, const char *old_path,
                             bool *is_possible) {
    td_stamp stamp = {0};
    int rc = find_stamp(self->db, old_path, job->step, &stamp);
    if (rc != SQLITE_ROW) return td_done(rc);
    bool is_gone = job->is_folder ? access(old_path, F_OK) != 0
                                  : td_stamp_compare_path(stamp, old_path) == TD_UNLIKE;
    if (!is_gone && !is_nearer(self->db, td_job_path(job), old_path)) return SQLITE_OK;

    td_job as_before = *job;
    as_before.files = &(td_file){.path = old_path};
    td_history history;
    rc = td_sources_look_up(self->sources, &as_before, TD_MAIN_FILE, &history);
    *is_possible = rc == SQLITE_OK && !history.is_shifted;
    td_history_free(&history);
    return rc;
}

/* The folders that remain when the names that both paths end in are taken off. */
static move guess_move(td_text old_path, const td_job *job) {
    move guess = {old_path, td_text_of(td_job_path(job)), job->searched};
    while (guess.from.size > 0 && guess.to.size > 0 &&
           td_text_equal(td_path_name(guess.from, 0), td_path_name(guess.to, 0))) {
        td_text_take_last(&guess.from, '/');
        td_text_take_last(&guess.to, '/');
    }
    return guess;
}

/* SQLITE_ROW, with the move in `*found`, if the job shows that the source has moved. */
static int judge(search *self, const td_job *job, td_text old_path, move *found) {
    move guess = guess_move(old_path, job);
    td_buffer key = {0};
    td_tuple_pack(&key, TD_TUPLE(td_txt(guess.from), td_txt(guess.to)));
    bool is_possible = false;
    bool is_true = false;
    int rc = td_buffer_status(&key);
    if (rc == SQLITE_OK && !td_map_find(&self->judged, td_buffer_text(&key)))
        rc = check_counterpart(self, job, old_path.data, &is_possible);
    if (is_possible)
        rc = td_map_put(&self->judged, td_buffer_text(&key), 0) ? weigh_move(self, &guess, &is_true)
                                                                : SQLITE_NOMEM;
    td_buffer_free(&key);
    if (rc != SQLITE_OK || !is_true) return rc;
    *found = guess;
    return td_arena_keep(&self->judged.arena, &found->from) ? SQLITE_ROW : SQLITE_NOMEM;
}

/* Finding a move */

/* The folder that the load was given may have another name now, but nothing in it. */
static int list_new_jobs(search *self) {
    for (const td_job *job = self->jobs->items; job < self->jobs->items + self->jobs->count;
         job++) {
        int64_t id;
        int rc = td_sources_find(self->db, td_job_path(job), &id);
        if (rc != SQLITE_OK) return rc;
        if (id != TD_NO_INT) continue;
        const char *tail = td_job_path(job) + job->searched.size;
        if (*tail != '/') tail = strrchr(td_job_path(job), '/');
        const td_job **first = td_map_put(&self->new_jobs, td_text_of(tail), sizeof(td_job *));
        if (!first) return SQLITE_NOMEM;
        if (!*first) *first = job;
    }
    return SQLITE_OK;
}

static int judge_source(search *self, sqlite3_stmt *row, move *found) {
    td_text path;
    int rc = td_column_text(row, 0, &path);
    for (const char *tail = path.data; rc == SQLITE_OK && tail; tail = strchr(tail + 1, '/')) {
        const td_job *const *job = td_map_find(&self->new_jobs, td_text_of(tail));
        if (job) rc = judge(self, *job, path, found);
    }
    return rc;
}

/* SQLITE_ROW or SQLITE_DONE. */
static int find_move(search *self, move *found) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(self->db, list_paths_sql, TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW && (rc = judge_source(self, row, found)) == SQLITE_OK)
        rc = td_db_next(self->db, row);
    td_db_stop(row);
    return rc;
}

/* Following a move */

typedef struct moved_file {
    td_buffer old_path, new_path;
    td_stamp stamp;
} moved_file;

/* SQLITE_ROW unless the source lies outside the folder that has moved. */
static int describe_file(td_db *db, const move *known, int64_t id, moved_file *file) {
    sqlite3_stmt *row = NULL;
    td_text path;
    int rc = td_db_query(db, describe_file_sql, TD_TUPLE(td_int(id)), &row);
    if (rc != SQLITE_ROW) return rc;
    file->stamp = td_column_stamp(row, 1);
    file->old_path.size = 0;
    rc = td_column_text(row, 0, &path);
    td_buffer_add(&file->old_path, path);
    td_db_stop(row);
    if (rc != SQLITE_OK || !td_buffer_string(&file->old_path)) return SQLITE_NOMEM;
    if (!td_path_lies_in(td_buffer_text(&file->old_path), known->from)) return SQLITE_DONE;
    return carry_over(file->old_path.data, known->from, known->to, &file->new_path) ? SQLITE_ROW
                                                                                    : SQLITE_NOMEM;
}

/* A copy may lack some files. Beyond the path that the load was given, there may be other runs. */
static bool has_moved(const move *known, const moved_file *file) {
    td_text path = td_buffer_text(&file->new_path);
    if (td_path_lies_in(path, known->searched) || td_text_equal(path, known->searched))
        return access(path.data, F_OK) == 0 || access(file->old_path.data, F_OK) != 0;
    return td_stamp_compare_path(file->stamp, path.data) != TD_UNLIKE;
}

static int move_launches(td_db *db, int64_t id, td_text new_path) {
    td_text path = td_path_unpacked(new_path);
    td_buffer order = {0};
    td_path_write_sortable(path, &order);
    td_tuple launch =
        TD_TUPLE(td_int(id), td_txt(td_buffer_text(&order)), td_txt(td_path_folder(path)));
    int rc = order.failed ? SQLITE_NOMEM : td_db_execute(db, move_launches_sql, launch);
    td_buffer_free(&order);
    return rc;
}

static int move_file(td_db *db, int64_t id, const moved_file *file) {
    td_field old_path = td_str(file->old_path.data);
    td_field new_path = td_str(file->new_path.data);
    td_file now;
    bool has_time =
        td_file_measure(new_path.text.data, &now) && td_stamp_has_time(file->stamp, &now);
    td_field time = td_int(has_time ? now.modified_ns : file->stamp.modified_ns);
    int rc = td_db_execute(db, move_source_sql, TD_TUPLE(td_int(id), new_path, time));
    if (rc != SQLITE_OK || sqlite3_changes(db->handle) == 0) return rc;
    rc = td_db_execute(db, move_warnings_sql, TD_TUPLE(td_int(id), old_path, new_path));
    return rc == SQLITE_OK ? move_launches(db, id, new_path.text) : rc;
}

/* Lists the sources that have moved, with their members and their origins. */
static int list_moved(td_db *db, const move *known, moved_file *room, td_map *ids,
                      td_map *origins) {
    td_map owners = {0};
    int rc = td_db_select_ids(db, list_owners_under_sql, TD_TUPLE(td_txt(known->from)), &owners);
    for (const int64_t *id = td_map_first(&owners); id && rc == SQLITE_OK; id = td_map_next(id)) {
        rc = describe_file(db, known, *id, room);
        bool is_moved = rc == SQLITE_ROW && has_moved(known, room);
        td_tuple owner = TD_TUPLE(td_int(*id));
        if (rc == SQLITE_ROW)
            rc = is_moved ? td_db_select_ids(db, list_with_members_sql, owner, ids) : SQLITE_OK;
        if (rc == SQLITE_OK && is_moved)
            rc = td_db_select_ids(db, list_origins_sql, owner, origins);
    }
    td_map_free(&owners);
    return td_done(rc);
}

static int follow_move(td_db *db, const move *known) {
    td_map ids = {0};
    td_map origins = {0};
    moved_file file = {0};
    int rc = list_moved(db, known, &file, &ids, &origins);
    for (const int64_t *id = td_map_first(&ids); id && rc == SQLITE_OK; id = td_map_next(id)) {
        rc = describe_file(db, known, *id, &file);
        rc = rc == SQLITE_ROW ? move_file(db, *id, &file) : td_done(rc);
    }
    for (const int64_t *id = td_map_first(&origins); id && rc == SQLITE_OK; id = td_map_next(id))
        rc = td_db_execute(db, move_origin_sql,
                           TD_TUPLE(td_int(*id), td_txt(known->from), td_txt(known->to)));
    td_map_free(&ids);
    td_map_free(&origins);
    td_buffer_free(&file.old_path);
    td_buffer_free(&file.new_path);
    return rc;
}

/* SQLITE_DONE when there is no more. */
static int follow_next(search *self) {
    move found = {0};
    td_map_free(&self->new_jobs);
    int rc = list_new_jobs(self);
    if (rc == SQLITE_OK) rc = self->new_jobs.count > 0 ? find_move(self, &found) : SQLITE_DONE;
    return rc == SQLITE_ROW ? follow_move(self->db, &found) : rc;
}

int td_follow_moves(const td_jobs *jobs, td_sources *sources) {
    search self = {sources->db, sources, .jobs = jobs};
    int64_t has_records = 0;
    int rc = td_db_select_int(self.db, "SELECT EXISTS (SELECT 1 FROM main.coverage)",
                              TD_EMPTY_TUPLE, &has_records);
    while (rc == SQLITE_OK && has_records)
        rc = follow_next(&self);
    td_map_free(&self.new_jobs);
    td_map_free(&self.judged);
    td_buffer_free(&self.path);
    return td_done(rc);
}
