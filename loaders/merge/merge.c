#include "loaders/merge/merge.h"

#include "loaders/base/number.h"
#include "loaders/merge/files.h"
#include "loaders/merge/places.h"
#include "loaders/merge/records.h"
#include "loaders/merge/shard.h"
#include "loaders/read/json/json_write.h"
#include "loaders/store/schema.h"
#include "loaders/store/transaction.h"

#include <stdlib.h>

/* Shards whose ranks interleave take many turns, and opening one may mean unpacking it. So many of
 * them stay open from turn to turn. */
enum { MOST_OPEN_SHARDS = 16 };

typedef struct shard {
    const char *path;
    int64_t bytes;
    int64_t turns, turns_done;
    int64_t next_rank; /* the files of lower ranks have been merged */
    td_database opened;
    bool is_open;
} shard;

/* Shards take turns, so that ranks come in the order in which a load would read them. */
typedef struct turn {
    int64_t rank, step;
    shard *shard;
} turn;

typedef struct merge {
    td_options options;
    const td_progress *progress;
    td_buffer *json;
    shard *shards;
    size_t shard_count, open_count;
    turn *turns;
    size_t turn_count, turn_capacity;

    td_store store;
    td_map tagged;
    td_summary summary;
    int64_t outdated;
    bool has_changed;
} merge;

static int name_shard_in_error(td_db *db, const shard *each, int rc) {
    if (rc == SQLITE_OK || rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT) return rc;
    return td_fail(db->err, rc, "merging %s: %s", each->path, db->err->message);
}

static int add_turn(merge *run, shard *each, sqlite3_stmt *row) {
    if (!TD_RESERVE(run->turns, run->turn_capacity, run->turn_count + 1)) return SQLITE_NOMEM;
    /* With `replace` the last shard wins, so they keep the order in which they were given. */
    int64_t step = run->options.replace ? 0 : td_column_int(row, 1);
    run->turns[run->turn_count++] = (turn){td_column_int(row, 0), step, each};
    each->turns++;
    return SQLITE_OK;
}

static int add_turns(merge *run, td_db *db, shard *each) {
    td_database opened;
    td_file file;
    sqlite3_stmt *row = NULL;
    if (td_file_measure(each->path, &file)) each->bytes = file.bytes;
    int rc = td_shard_open(&opened, each->path, db);
    if (rc == SQLITE_OK)
        rc = td_db_query(&opened.db, "SELECT * FROM temp.leading_ranks", TD_EMPTY_TUPLE, &row);
    while (rc == SQLITE_ROW && (rc = add_turn(run, each, row)) == SQLITE_OK)
        rc = td_db_next(&opened.db, row);
    td_database_close(&opened);
    return name_shard_in_error(db, each, td_done(rc));
}

static int compare_turns(const void *a, const void *b) {
    const turn *left = a;
    const turn *right = b;
    int order = td_compare_ints(left->rank, right->rank);
    if (order == 0) order = td_compare_ints(left->step, right->step);
    return order ? order : td_compare_ints(left->shard - right->shard, 0);
}

static int plan(merge *run, td_db *db, const char *path) {
    const td_strings *more = &run->options.more_paths;
    run->shards = calloc(more->count + 1, sizeof *run->shards);
    if (!run->shards) return SQLITE_NOMEM;
    run->shard_count = more->count + 1;
    for (size_t i = 0; i < run->shard_count; i++) {
        run->shards[i] = (shard){i == 0 ? path : more->items[i - 1], .next_rank = -TD_INT_LIMIT};
        int rc = add_turns(run, db, &run->shards[i]);
        if (rc != SQLITE_OK) return rc;
    }
    if (run->turns) qsort(run->turns, run->turn_count, sizeof *run->turns, compare_turns);
    return SQLITE_OK;
}

static void report_progress(const merge *run) {
    int64_t done = 0;
    int64_t all = 0;
    if (!run->progress) return;
    for (const shard *each = run->shards; each < run->shards + run->shard_count; each++) {
        done += each->bytes * each->turns_done / each->turns;
        all += each->bytes;
    }
    run->progress->report(run->progress->context, done, all);
}

static int begin_turn(merge *run, shard *each) {
    if (each->is_open) return td_shard_forget_notes(&each->opened);
    each->is_open = true;
    run->open_count++;
    return td_shard_open(&each->opened, each->path, run->store.db);
}

static void close_shard(merge *run, shard *each) {
    if (!each->is_open) return;
    td_database_close(&each->opened);
    each->is_open = false;
    run->open_count--;
}

static int merge_ranks(merge *run, shard *each, td_range ranks) {
    td_files files = {.store = &run->store, .shard = &each->opened.db};
    td_ids ids = {.shard = &each->opened.db, .writer = &run->store.writer};
    int rc = begin_turn(run, each);
    if (rc == SQLITE_OK) rc = td_schema_version(&each->opened.db, &ids.format);
    if (rc == SQLITE_OK) rc = td_merge_files(&files, ranks);
    if (rc == SQLITE_OK && files.has_changed) rc = td_merge_places(&run->store, &ids);
    if (rc == SQLITE_OK && files.has_changed)
        rc = td_merge_records(&ids, &run->tagged, &run->summary);
    run->outdated += files.outdated;
    run->has_changed |= files.has_changed;
    td_ids_free(&ids);
    return name_shard_in_error(run->store.db, each, rc);
}

/* The turns of one shard that follow each other are taken together. */
static int take_turns(merge *run) {
    const turn *end = run->turns + run->turn_count;
    int rc = SQLITE_OK;
    for (const turn *next = run->turns; rc == SQLITE_OK && next < end; next++) {
        shard *each = next->shard;
        bool is_last = ++each->turns_done == each->turns;
        if (next + 1 < end && next[1].shard == each) continue;
        rc = merge_ranks(run, each, (td_range){each->next_rank, is_last ? INT64_MAX : next->rank});
        each->next_rank = next->rank + 1;
        if (is_last || run->open_count > MOST_OPEN_SHARDS) close_shard(run, each);
        report_progress(run);
    }
    for (size_t i = 0; i < run->shard_count; i++)
        close_shard(run, &run->shards[i]);
    return rc;
}

/* Before the commit, after which nothing may fail. */
static int write_summary(const merge *run, td_buffer *json) {
    const td_summary *summary = &run->summary;
    td_summary_write_counts(summary, json);
    td_json_write_int_member(json, "shards", (int64_t)run->shard_count);
    td_json_write_int_member(json, "merged", summary->loaded);
    td_json_write_int_member(json, "unchanged", summary->unchanged);
    td_json_write_int_member(json, "outdated", run->outdated);
    td_summary_write_warnings(summary, json);
    td_json_end_object(json);
    return td_buffer_string(json) ? SQLITE_OK : SQLITE_NOMEM;
}

static int write_all(td_db *db, void *context) {
    merge *run = context;
    td_store_init(&run->store, db, &run->options, &run->summary);
    int rc = td_schema_update(db);
    if (rc == SQLITE_OK) rc = take_turns(run);
    if (rc == SQLITE_OK && run->has_changed) rc = td_store_finish(&run->store);
    td_store_free(&run->store);
    return rc == SQLITE_OK ? write_summary(run, run->json) : rc;
}

int td_merge(td_db *db, const char *path, td_text options, const td_progress *progress,
             td_buffer *json) {
    static const td_setting settings[] = {
        {TD_SETTING(td_options, replace, td_read_flag)},
        {TD_SETTING(td_options, more_paths, td_read_strings)},
    };
    merge run = {.progress = progress, .json = json};
    int rc = td_settings_read(options, settings, TD_COUNT(settings), &run.options,
                              &run.options.document, db->err);
    if (rc == SQLITE_OK) rc = plan(&run, db, path);
    if (rc == SQLITE_OK) rc = td_atomically(db, write_all, &run);
    free(run.shards);
    free(run.turns);
    td_map_free(&run.tagged);
    td_summary_free(&run.summary);
    td_options_free(&run.options);
    return rc;
}
