/* trend_memory_peak: the blocks that are live at each device's peak, by operator, module and line.
 */
#include "ext/glue/functions.h"
#include "ext/glue/table_function.h"
#include "ext/profile/call_tree.h"
#include "ext/profile/memory_peak.sql.h"

#include <stdlib.h>

enum { RANK, DEVICE, TIME, OP, MODULE, SOURCE, BYTES, BLOCKS, PLACE, COLUMNS };

/* NULL stands for what was taken before the recording. */
#define NO_OPERATOR "(no operator)"

typedef struct peak {
    int64_t rank, first_id, device, time;
    int64_t unexplained; /* the bytes that no block has accounted for yet */
    int64_t source_id;
} peak;

typedef struct block {
    size_t peak;
    int64_t start, bytes;
    td_text thread, op; /* a profile tells one of the two */
} block;

typedef struct group {
    td_field fields[COLUMNS];
} group;

typedef struct peak_rows {
    td_scope scope;
    peak *peaks;
    size_t peak_count, peak_capacity;
    block *blocks; /* of the recording in hand */
    size_t block_count, block_capacity;
    td_map groups; /* by peak, operator, module and source */
    td_buffer key;
    group **rows;
    size_t current;
} peak_rows;

static int list_peaks(peak_rows *self, td_db *db) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, memory_peaks_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        if (!TD_RESERVE(self->peaks, self->peak_capacity, self->peak_count + 1))
            return SQLITE_NOMEM;
        self->peaks[self->peak_count++] =
            (peak){td_column_int(row, 0), td_column_int(row, 1), td_column_int(row, 2),
                   td_column_int(row, 3), td_column_int(row, 4), td_column_int(row, 5)};
    }
    return td_done(rc);
}

static int list_blocks(peak_rows *self, td_db *db, size_t index, td_arena *texts) {
    const peak *at = &self->peaks[index];
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(
        db, live_blocks_sql,
        TD_TUPLE(td_int(at->rank), td_int(at->source_id), td_int(at->device), td_int(at->time)),
        &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        block live = {index, td_column_int(row, 0), .bytes = td_column_int(row, 1)};
        if (td_column_text(row, 2, &live.thread) != SQLITE_OK ||
            td_column_text(row, 3, &live.op) != SQLITE_OK || !td_arena_keep(texts, &live.thread) ||
            !td_arena_keep(texts, &live.op) ||
            !TD_RESERVE(self->blocks, self->block_capacity, self->block_count + 1))
            return SQLITE_NOMEM;
        self->blocks[self->block_count++] = live;
    }
    return td_done(rc);
}

static int add_to_group(peak_rows *self, size_t index, td_text op, td_origin origin,
                        int64_t bytes) {
    peak *at = &self->peaks[index];
    td_field module = td_str(origin.module ? origin.module->name : NULL);
    td_tuple_pack(&self->key,
                  TD_TUPLE(td_int((int64_t)index), td_txt(op), module, td_str(origin.source)));
    group *found = self->key.failed
                       ? NULL
                       : td_map_put(&self->groups, td_buffer_text(&self->key), sizeof *found);
    if (!found) return SQLITE_NOMEM;
    td_field *fields = found->fields;
    /* The key's first field lands in the place of the time, and its texts outlive the recording. */
    td_tuple_unpack(td_map_key(found), &fields[TIME], SOURCE - TIME + 1);
    fields[RANK] = td_int(at->rank);
    fields[DEVICE] = td_int(at->device);
    fields[TIME] = td_int(at->time);
    fields[BYTES].integer += bytes;
    fields[BLOCKS].integer = op.data ? fields[BLOCKS].integer + 1 : TD_NO_INT;
    at->unexplained -= bytes;
    return SQLITE_OK;
}

/* The innermost operator from `call` outwards, of the name `wanted` if there is one. */
static td_host_call *find_operator(td_host_call *call, td_text wanted) {
    while (call && (call->event.type->kind != TD_OP ||
                    (wanted.data && !td_text_is(wanted, call->event.type->name))))
        call = td_caller_of(call);
    return call;
}

/* Where the profile names no thread, it is the one that was running the block's operator. */
static int place_block(peak_rows *self, const td_recordings *recordings, td_call_tree *tree,
                       block live) {
    td_text op = live.op.data ? live.op : td_text_of(NO_OPERATOR);
    for (const td_host_thread *thread = td_map_first(&recordings->threads); thread;
         thread = td_map_next(thread)) {
        if (live.thread.data && !td_text_is(live.thread, thread->name)) continue;
        td_host_call *call = NULL;
        int rc = td_call_tree_at(tree, thread, live.start, &call);
        if (rc == SQLITE_DONE) continue;
        if (rc != SQLITE_ROW) return rc;
        td_host_call *taker = find_operator(call, live.op);
        if (taker) op = td_text_of(taker->event.type->name);
        if (taker || live.thread.data)
            return add_to_group(self, live.peak, op, call->origin, live.bytes);
    }
    return add_to_group(self, live.peak, op, (td_origin){0}, live.bytes);
}

static int add_event(void *tree, const td_host_event *event, td_text args) {
    return td_call_tree_add(tree, event, args, 0);
}

static int by_start(const void *first, const void *second) {
    return TD_COMPARE(((const block *)first)->start, ((const block *)second)->start);
}

static int place_blocks(peak_rows *self, td_recordings *recordings) {
    td_call_tree tree = td_call_tree_make(recordings->db->err);
    qsort(self->blocks, self->block_count, sizeof *self->blocks, by_start);
    int rc = td_each_host_event(recordings, add_event, &tree);
    for (size_t i = 0; rc == SQLITE_OK && i < self->block_count; i++)
        rc = place_block(self, recordings, &tree, self->blocks[i]);
    td_call_tree_free(&tree);
    return rc;
}

/* Peaks and recordings both come by rank and then by id, so `*next` only moves forward. */
static int explain_recording(peak_rows *self, td_recordings *recordings, size_t *next) {
    td_arena texts = {0};
    int rc = SQLITE_OK;
    self->block_count = 0;
    for (; rc == SQLITE_OK && *next < self->peak_count; ++*next) {
        const peak *at = &self->peaks[*next];
        if (at->rank > recordings->rank ||
            (at->rank == recordings->rank && at->first_id > recordings->last_id))
            break;
        rc = list_blocks(self, recordings->db, *next, &texts);
    }
    if (rc == SQLITE_OK && self->block_count > 0) rc = place_blocks(self, recordings);
    td_arena_free(&texts);
    return rc;
}

static int explain_peaks(peak_rows *self, td_db *whole) {
    td_recordings recordings = td_recordings_make(whole, &self->scope);
    size_t next = 0;
    int rc = SQLITE_OK;
    while (rc == SQLITE_OK && next < self->peak_count &&
           (rc = td_recordings_next(&recordings)) == SQLITE_ROW)
        rc = explain_recording(self, &recordings, &next);
    td_recordings_free(&recordings);

    /* A table of memory may have been loaded without any timeline. */
    recordings = (td_recordings){whole, &self->scope, .rank = INT64_MAX};
    if (rc == SQLITE_DONE) rc = explain_recording(self, &recordings, &next);
    td_recordings_free(&recordings);
    for (size_t i = 0; rc == SQLITE_OK && i < self->peak_count; i++)
        if (self->peaks[i].unexplained > 0)
            rc = add_to_group(self, i, TD_NO_TEXT, (td_origin){0}, self->peaks[i].unexplained);
    return rc;
}

static int by_device_and_size(const void *first, const void *second) {
    const group *a = *(group *const *)first, *b = *(group *const *)second;
    for (int column = RANK; column <= DEVICE; column++)
        if (a->fields[column].integer != b->fields[column].integer)
            return TD_COMPARE(a->fields[column].integer, b->fields[column].integer);
    int order = TD_COMPARE(b->fields[BYTES].integer, a->fields[BYTES].integer);
    return order ? order : TD_COMPARE(a->fields[PLACE].integer, b->fields[PLACE].integer);
}

static int sort_groups(peak_rows *self) {
    self->rows = calloc(self->groups.count + 1, sizeof(group *));
    if (!self->rows) return SQLITE_NOMEM;
    int64_t count = 0;
    for (group *row = td_map_first(&self->groups); row; row = td_map_next(row)) {
        row->fields[PLACE] = td_int(count);
        self->rows[count++] = row;
    }
    qsort(self->rows, self->groups.count, sizeof(group *), by_device_and_size);
    return count > 0 ? SQLITE_ROW : SQLITE_DONE;
}

/* The options choose the peak. What is live at it may have been taken in any step. */
static int start(void *state, const td_table_function *function, sqlite3 *handle,
                 sqlite3_value **arguments, td_error *err) {
    (void)function;
    static const td_setting settings[] = {TD_SCOPE_SETTINGS(peak_rows, scope)};
    peak_rows *self = state;
    td_db db = {.handle = handle, .err = err};
    cJSON *document = NULL;
    int rc = td_read_options(arguments[0], settings, TD_COUNT(settings), self, &document, err);
    if (rc == SQLITE_OK) rc = td_reading_begin_as(&db, "main", &self->scope);
    if (rc == SQLITE_OK) rc = list_peaks(self, &db);
    td_db_finalize(&db);
    if (rc == SQLITE_OK) rc = td_reading_begin(&db, self->scope.schema);
    if (rc == SQLITE_OK) rc = explain_peaks(self, &db);
    td_db_finalize(&db);
    cJSON_Delete(document);
    return rc == SQLITE_OK ? sort_groups(self) : rc;
}

static int next(void *state) {
    peak_rows *self = state;
    return self->rows[++self->current] ? SQLITE_ROW : SQLITE_DONE;
}

static void column(void *state, sqlite3_context *context, int index) {
    const peak_rows *self = state;
    td_result_field(context, index == PLACE ? td_int((int64_t)self->current + 1)
                                            : self->rows[self->current]->fields[index]);
}

static void stop(void *state) {
    peak_rows *self = state;
    td_scope_free(&self->scope);
    free(self->peaks);
    free(self->blocks);
    free(self->rows);
    td_map_free(&self->groups);
    td_buffer_free(&self->key);
}

int td_register_memory_peak(sqlite3 *db, td_error *err) {
    static const td_table_function function = {
        .name = "trend_memory_peak",
        .declaration = memory_peak_columns_sql,
        .columns = COLUMNS,
        .most_arguments = 1,
        .safety = SQLITE_VTAB_DIRECTONLY,
        .state_size = sizeof(peak_rows),
        .start = start,
        .next = next,
        .column = column,
        .stop = stop,
    };
    return td_register_table_function(db, &function, err);
}
