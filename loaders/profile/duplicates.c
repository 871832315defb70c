#include "loaders/profile/duplicates.h"

#include "loaders/profile/event_log.h"

#include <limits.h>

enum { STRIDE_BYTES = 8 << 10 }; /* a timeline may go through a table once for each stream */

/* MindSpore's CSV files put the framework's operator and a slash before a kernel's name. */
static int64_t name_of(const td_event *event) {
    td_text name = event->name;
    return td_name_hash(td_text_take_last(&name, '/'));
}

static td_note_key task_key(td_topic topic, const td_event *event) {
    return (td_note_key){topic, event->start, event->stream, event->task_id};
}

static td_note_key task_args_key(const td_event *event) {
    return (td_note_key){TD_NOTE_TASK_ARGS, event->stream, event->task_id, name_of(event)};
}

static td_note_key twin_key(int64_t from, const td_event *event, int offset) {
    if (from == TD_FROM_REPORT)
        return (td_note_key){TD_NOTE_REPORT, 0, name_of(event), event->step};
    return (td_note_key){TD_NOTE_TABLE_ROW, event->start + offset, name_of(event), event->stream};
}

static size_t bit_of(const td_twins *twins, const td_event *twin) {
    return (size_t)(twin->index - twins->first_index);
}

static bool is_merged(const td_twins *twins, const td_event *twin) {
    size_t bit = bit_of(twins, twin);
    return bit / CHAR_BIT < twins->is_merged.size &&
           (unsigned char)twins->is_merged.data[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

static void set_merged(td_twins *twins, const td_event *twin) {
    size_t bit = bit_of(twins, twin);
    ((unsigned char *)twins->is_merged.data)[bit / CHAR_BIT] |= 1U << bit % CHAR_BIT;
}

/* Logs the record, and gives the note that leads to it. */
static int keep(td_twins *twins, const td_event *twin, td_note *place) {
    *place = (td_note){{td_spool_size(&twins->log)}};
    if (twins->is_merged.size == 0) twins->first_index = twin->index;
    while (!twins->is_merged.failed && twins->is_merged.size <= bit_of(twins, twin) / CHAR_BIT)
        td_buffer_add_char(&twins->is_merged, 0);
    return twins->is_merged.failed ? SQLITE_NOMEM : td_event_write(&twins->log, twin);
}

int td_twins_index(td_twins *twins, const td_event *event) {
    td_note place = {0};
    if (event->kind == TD_COMM_TASK)
        return td_notes_put(twins->notes, task_key(TD_NOTE_PLANE_TASK, event), place);
    if (event->kind != TD_TASK_NOTE && event->from == TD_FROM_TIMELINE) return SQLITE_OK;

    int rc = keep(twins, event, &place);
    if (rc != SQLITE_OK) return rc;
    if (event->kind == TD_TASK_NOTE) return td_notes_put(twins->notes, task_args_key(event), place);
    rc = td_notes_put(twins->notes, twin_key(event->from, event, 0), place);
    if (rc != SQLITE_OK || event->task_id == TD_NO_INT) return rc;
    return td_notes_put(twins->notes, task_key(TD_NOTE_TABLE_TASK, event), place);
}

static bool is_device_task(const td_event *event) {
    return event->kind == TD_KERNEL || event->kind == TD_COPY || event->kind == TD_OTHER;
}

int td_twins_is_repeat(td_twins *twins, const td_event *event, bool *is_repeat) {
    *is_repeat = event->from != TD_FROM_TIMELINE && is_merged(twins, event);
    if (event->from != TD_FROM_TIMELINE || event->kind == TD_KERNEL || !is_device_task(event) ||
        event->stream == TD_NO_INT)
        return SQLITE_OK;
    return td_notes_get(twins->notes, task_key(TD_NOTE_PLANE_TASK, event), &(td_note){0},
                        is_repeat);
}

/* Joins two JSON objects. */
static td_text join_args(td_twins *twins, td_text first, td_text second) {
    if (first.size <= strlen("{}") || first.data[0] != '{') return second.data ? second : first;
    if (second.size <= strlen("{}")) return first;
    td_buffer *joined = &twins->args;
    /* `first` is the result of the last call if a record has several twins. */
    joined->size = first.data == joined->data ? first.size - 1 : 0;
    if (joined->size == 0) td_buffer_add(joined, (td_text){first.data, first.size - 1});
    td_buffer_add_char(joined, ',');
    td_buffer_add(joined, (td_text){second.data + 1, second.size - 1});
    return td_buffer_text(joined);
}

static int take_from(td_twins *twins, const td_event *twin, td_event *event) {
    event->args = join_args(twins, event->args, twin->args);
    /* The table knows better what a task is and which core ran it, and its times are those
     * that the vendor's summaries add up. */
    if (twin->kind == TD_KERNEL && event->kind == TD_OTHER) event->kind = TD_KERNEL;
    if (twin->core.data) event->core = twin->core;
    if (twin->op_type.data) event->op_type = twin->op_type;
    if (twin->dur != TD_NO_INT && twin->from == TD_FROM_TABLE) event->dur = twin->dur;
    if (twin->group.data) event->group = twin->group;
    td_event_fill(event, twin);
    set_merged(twins, twin);
    return td_buffer_status(&twins->args);
}

/* Merges the record under `key`, if there is one, into `event`; `reader` holds its texts. */
static int merge(td_twins *twins, td_note_key key, td_spool_reader *reader, td_event *event,
                 bool *is_found) {
    td_note place;
    td_event twin;
    int rc = td_notes_get(twins->notes, key, &place, is_found);
    if (rc != SQLITE_OK || !*is_found) return rc;
    if (!reader->spool) *reader = td_spool_reader_of(&twins->log, STRIDE_BYTES);
    reader->next = place.numbers[0];
    rc = td_event_read(reader, &twin);
    return rc == SQLITE_ROW ? take_from(twins, &twin, event) : rc;
}

/* The timeline may not have the stream or the step, or count it otherwise. */
static int merge_nearest(td_twins *twins, td_note_key key, td_spool_reader *reader, td_event *event,
                         bool *is_found) {
    int rc = key.c == TD_NO_INT ? SQLITE_OK : merge(twins, key, reader, event, is_found);
    key.c = TD_ANY;
    return rc == SQLITE_OK && !*is_found ? merge(twins, key, reader, event, is_found) : rc;
}

/* task_time.csv names the binary, or nothing, where the table names the operator. */
static int merge_by_task_id(td_twins *twins, td_event *event) {
    td_text own_name = event->name;
    bool is_found = false;
    event->name = TD_NO_TEXT; /* so that it takes the table's */
    int rc = merge(twins, task_key(TD_NOTE_TABLE_TASK, event), &twins->rows, event, &is_found);
    if (!is_found) event->name = own_name;
    return rc;
}

int td_twins_merge_tables(td_twins *twins, td_event *event) {
    static const int offsets[] = {0, -1, 1}; /* a collective's two starts can differ by 1 ns */
    bool is_found = event->from != TD_FROM_TIMELINE || event->start == TD_NO_INT ||
                    !twins->notes->has[TD_NOTE_TABLE_ROW];
    int rc = SQLITE_OK;
    if (!is_device_task(event) && event->kind != TD_COMM) return SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && !is_found && i < TD_COUNT(offsets); i++)
        rc = merge_nearest(twins, twin_key(TD_FROM_TABLE, event, offsets[i]), &twins->rows, event,
                           &is_found);
    if (rc == SQLITE_OK && !is_found && event->kind != TD_COMM && event->task_id != TD_NO_INT)
        rc = merge_by_task_id(twins, event);
    if (rc != SQLITE_OK || event->kind != TD_KERNEL || !twins->notes->has[TD_NOTE_TASK_ARGS])
        return rc;
    return merge(twins, task_args_key(event), &twins->task_args, event, &is_found);
}

int td_twins_merge_report(td_twins *twins, td_event *event) {
    bool is_found = false;
    if (event->kind != TD_COMM || event->from == TD_FROM_REPORT) return SQLITE_OK;
    return merge_nearest(twins, twin_key(TD_FROM_REPORT, event, 0), &twins->reports, event,
                         &is_found);
}

void td_twins_free(td_twins *twins) {
    td_spool_free(&twins->log);
    td_buffer_free(&twins->rows.window);
    td_buffer_free(&twins->reports.window);
    td_buffer_free(&twins->task_args.window);
    td_buffer_free(&twins->is_merged);
    td_buffer_free(&twins->args);
}
