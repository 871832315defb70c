#include "loaders/profile/twins.h"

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

static int put_record(td_twins *twins, td_note_key key, const td_event *event) {
    twins->packed.size = 0;
    td_event_pack(event, &twins->packed);
    if (twins->packed.failed) return SQLITE_NOMEM;
    return td_notes_put(twins->notes, key, TD_TUPLE(td_txt(td_buffer_text(&twins->packed))));
}

int td_twins_index(td_twins *twins, const td_event *event) {
    if (event->kind == TD_COMM_TASK)
        return td_notes_put(twins->notes, task_key(TD_NOTE_PLANE_TASK, event), TD_EMPTY_TUPLE);
    if (event->kind == TD_TASK_NOTE) return put_record(twins, task_args_key(event), event);
    if (event->from == TD_FROM_TIMELINE) return SQLITE_OK;

    /* Once more without the stream or the step, which the timeline may not have, or count
     * otherwise. */
    td_note_key key = twin_key(event->from, event, 0);
    int rc = put_record(twins, key, event);
    key.c = TD_NO_INT;
    if (rc == SQLITE_OK) rc = put_record(twins, key, event);
    if (rc != SQLITE_OK || event->task_id == TD_NO_INT) return rc;
    return td_notes_put(twins->notes, task_key(TD_NOTE_TABLE_NAME, event),
                        TD_TUPLE(td_int(name_of(event))));
}

static bool is_device_task(const td_event *event) {
    return event->kind == TD_KERNEL || event->kind == TD_COPY || event->kind == TD_OTHER;
}

int td_twins_is_repeat(td_twins *twins, const td_event *event, bool *is_repeat) {
    *is_repeat = false;
    if (event->from != TD_FROM_TIMELINE)
        return td_notes_get(twins->notes, (td_note_key){TD_NOTE_MERGED, event->index, 0, 0}, NULL,
                            0, is_repeat);
    if (event->kind == TD_KERNEL || !is_device_task(event) || event->stream == TD_NO_INT)
        return SQLITE_OK;
    return td_notes_get(twins->notes, task_key(TD_NOTE_PLANE_TASK, event), NULL, 0, is_repeat);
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

/* Merges the record under `key`, if there is one, into `event`; `room` holds its texts. */
static int merge(td_twins *twins, td_note_key key, td_buffer *room, td_event *event,
                 bool *is_found) {
    td_field packed;
    int rc = td_notes_get(twins->notes, key, &packed, 1, is_found);
    if (rc != SQLITE_OK || !*is_found) return rc;
    room->size = 0;
    td_buffer_add(room, packed.text);
    if (room->failed) return SQLITE_NOMEM;

    td_event twin;
    td_event_unpack(&twin, room->data);
    event->args = join_args(twins, event->args, twin.args);
    if (twins->args.failed) return SQLITE_NOMEM;
    /* The table knows better what a task is and which core ran it, and its times are those
     * that the vendor's summaries add up. */
    if (twin.kind == TD_KERNEL && event->kind == TD_OTHER) event->kind = TD_KERNEL;
    if (twin.core.data) event->core = twin.core;
    if (twin.op_type.data) event->op_type = twin.op_type;
    if (twin.dur != TD_NO_INT && twin.from == TD_FROM_TABLE) event->dur = twin.dur;
    if (twin.group.data) event->group = twin.group;
    td_event_fill(event, &twin);
    return td_notes_put(twins->notes, (td_note_key){TD_NOTE_MERGED, twin.index, 0, 0},
                        TD_EMPTY_TUPLE);
}

static int merge_nearest(td_twins *twins, td_note_key key, td_buffer *room, td_event *event,
                         bool *is_found) {
    int rc = merge(twins, key, room, event, is_found);
    key.c = TD_NO_INT;
    return rc == SQLITE_OK && !*is_found ? merge(twins, key, room, event, is_found) : rc;
}

/* task_time.csv names the binary, or nothing, where the table names the operator. */
static int merge_by_task_id(td_twins *twins, td_event *event) {
    td_field name;
    bool is_found = false;
    int rc = td_notes_get(twins->notes, task_key(TD_NOTE_TABLE_NAME, event), &name, 1, &is_found);
    if (rc != SQLITE_OK || !is_found) return rc;
    td_note_key key = {TD_NOTE_TABLE_ROW, event->start, name.integer, event->stream};
    event->name = TD_NO_TEXT; /* so that it takes the table's */
    return merge(twins, key, &twins->row, event, &is_found);
}

int td_twins_merge_tables(td_twins *twins, td_event *event) {
    static const int offsets[] = {0, -1, 1}; /* a collective's two starts can differ by 1 ns */
    bool is_found = event->from != TD_FROM_TIMELINE || event->start == TD_NO_INT ||
                    !twins->notes->has[TD_NOTE_TABLE_ROW];
    int rc = SQLITE_OK;
    if (!is_device_task(event) && event->kind != TD_COMM) return SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && !is_found && i < TD_COUNT(offsets); i++)
        rc = merge_nearest(twins, twin_key(TD_FROM_TABLE, event, offsets[i]), &twins->row, event,
                           &is_found);
    if (rc == SQLITE_OK && !is_found && event->kind == TD_KERNEL)
        rc = merge_by_task_id(twins, event);
    if (rc != SQLITE_OK || event->kind != TD_KERNEL || !twins->notes->has[TD_NOTE_TASK_ARGS])
        return rc;
    return merge(twins, task_args_key(event), &twins->task_args, event, &is_found);
}

int td_twins_merge_report(td_twins *twins, td_event *event) {
    bool is_found = false;
    if (event->kind != TD_COMM || event->from == TD_FROM_REPORT) return SQLITE_OK;
    return merge_nearest(twins, twin_key(TD_FROM_REPORT, event, 0), &twins->report, event,
                         &is_found);
}

void td_twins_free(td_twins *twins) {
    td_buffer_free(&twins->packed);
    td_buffer_free(&twins->row);
    td_buffer_free(&twins->report);
    td_buffer_free(&twins->task_args);
    td_buffer_free(&twins->args);
}
