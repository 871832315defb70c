#include "ext/compare/input/run.h"

#include "ext/compare/input/run.sql.h"
#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/store/reading.h"
#include "loaders/store/sources/stamp.h"

#include <stdlib.h>
#include <sys/stat.h>

int td_run_select(td_run *run, const char *sql, td_tuple arguments, td_buffer *text) {
    sqlite3_stmt *row = NULL;
    td_text value = TD_NO_TEXT;
    text->size = 0;
    int rc = td_db_query(&run->db, sql, arguments, &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, 0, &value);
    td_buffer_add(text, value);
    td_db_stop(row);
    return rc == SQLITE_OK ? td_buffer_status(text) : rc;
}

static int list_dumps(td_run *run) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(&run->db, list_dumps_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(&run->db, row)) {
        if (!TD_RESERVE(run->dumps, run->dump_capacity, run->dump_count + 1)) return SQLITE_NOMEM;
        run->dumps[run->dump_count++] =
            (td_rank_step){td_column_int(row, 0), td_column_int(row, 1)};
    }
    return td_done(rc);
}

static int describe(td_run *run) {
    enum { FRAMEWORK, FILES, CHECKSUMS, STACKS, MINDSPORE_TENSORS, STATISTICS_TASK, BARE_FLOATS };
    sqlite3_stmt *row = NULL;
    td_text framework;
    td_rank_step first = run->dumps[0];
    int rc = td_db_query(&run->db, describe_run_sql,
                         TD_TUPLE(td_int(first.rank), td_int(first.step)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, FRAMEWORK, &framework);
    run->is_mindspore = td_text_is(framework, "mindspore") || td_column_int(row, MINDSPORE_TENSORS);
    run->has_files = td_column_int(row, FILES);
    run->has_checksums = td_column_int(row, CHECKSUMS);
    run->has_stacks = td_column_int(row, STACKS);
    run->is_statistics_task = td_column_int(row, STATISTICS_TASK);
    run->floats_lack_checksums = td_column_int(row, BARE_FLOATS) == 1;
    td_db_stop(row);
    return rc;
}

int td_run_open(td_run *run, td_db *db, const char *schema) {
    *run = (td_run){
        .db = {.handle = db->handle, .err = db->err}, .schema = schema, .folder_source = TD_NO_INT};
    int rc = td_reading_begin(&run->db, schema ? schema : "");
    if (rc == SQLITE_OK) rc = list_dumps(run);
    if (rc != SQLITE_OK) return rc;
    if (run->dump_count > 0) return describe(run);
    return td_fail(db->err, SQLITE_ERROR, "the database \"%.200s\" holds no dump to compare",
                   schema);
}

void td_run_close(td_run *run) {
    td_db_finalize(&run->db);
    free(run->dumps);
    td_buffer_free(&run->folder);
}

static int by_rank_and_step(const void *left, const void *right) {
    const td_rank_step *a = left, *b = right;
    return a->rank != b->rank ? td_compare_ints(a->rank, b->rank)
                              : td_compare_ints(a->step, b->step);
}

bool td_run_has(const td_run *run, td_rank_step rank_step) {
    return bsearch(&rank_step, run->dumps, run->dump_count, sizeof rank_step, by_rank_and_step);
}

static int find_source(td_run *run, int64_t source, td_buffer *path) {
    sqlite3_stmt *row = NULL;
    td_text stored;
    path->size = 0;
    int rc = td_db_query(&run->db, select_source_sql, TD_TUPLE(td_int(source)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    td_stamp stamp = td_column_stamp(row, 1);
    rc = td_column_text(row, 0, &stored);
    td_buffer_add(path, stored);
    td_db_stop(row);
    if (rc != SQLITE_OK) return rc;
    return td_stamp_find_file(stamp, sqlite3_db_filename(run->db.handle, run->schema), path);
}

/* dump_data_dir is not used: it names the place where the run wrote, not where the dump is now. */
static int find_folder(td_run *run, const td_op *op) {
    td_buffer *folder = &run->folder;
    struct stat status;
    int rc = find_source(run, op->source_id, folder);
    if (rc != SQLITE_OK) return rc;
    if (!td_buffer_string(folder)) return SQLITE_NOMEM;
    bool is_folder = stat(folder->data, &status) == 0 && S_ISDIR(status.st_mode);
    if (!is_folder) folder->size = td_path_folder(td_buffer_text(folder)).size;
    td_buffer_add_string(folder, op->is_static ? "/" : "/dump_tensor_data/");
    run->folder_source = op->source_id;
    return td_buffer_status(folder);
}

int td_run_locate(td_run *run, const td_op *op, const td_leaf *leaf, td_arena *arena,
                  const char **path) {
    int rc = run->folder_source == op->source_id ? SQLITE_OK : find_folder(run, op);
    if (rc != SQLITE_OK) return rc;
    size_t folder_size = run->folder.size;
    td_buffer_add(&run->folder, td_path_name(leaf->file, 0)); /* a dump names no other folder */
    *path = run->folder.failed ? NULL : td_arena_copy(arena, td_buffer_text(&run->folder));
    run->folder.size = folder_size;
    return *path ? SQLITE_OK : SQLITE_NOMEM;
}
