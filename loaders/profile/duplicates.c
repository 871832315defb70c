#include "loaders/profile/duplicates.h"

#include "loaders/profile/profile.h"

#include <limits.h>
#include <stdlib.h>

/* Reads are small, because a timeline may go through a table once for each stream. */
enum { STRIDE_BYTES = 8 << 10 };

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

static td_note_key duplicate_key(int64_t from, const td_event *event, int offset) {
    if (from == TD_FROM_REPORT)
        return (td_note_key){TD_NOTE_REPORT, 0, name_of(event), event->step};
    return (td_note_key){TD_NOTE_TABLE_ROW, event->start + offset, name_of(event), event->stream};
}

/* Where a table's starts are rounded, a task is known by its name, stream and task id, and only
 * roughly by its start. A table may lack the ids. */
static td_note_key rough_key(td_topic topic, const td_event *event, bool has_ids) {
    int64_t ids[] = {event->stream, event->task_id};
    has_ids &= event->kind != TD_COMM && event->stream != TD_NO_INT && event->task_id != TD_NO_INT;
    return (td_note_key){topic, name_of(event), has_ids ? td_name_hash(TD_KEY(ids)) : 0,
                         event->start};
}

static bool is_device_task(const td_event *event) {
    return event->kind == TD_KERNEL || event->kind == TD_COPY || event->kind == TD_OTHER;
}

static bool is_matched_roughly(const td_duplicates *self, const td_event *event, int64_t from) {
    return self->rounding_ns > 0 && event->from == from && event->start != TD_NO_INT &&
           (is_device_task(event) || event->kind == TD_COMM);
}

/* Moves `key` to the note whose start is nearest, among those within the rounding. */
static int find_nearest(td_duplicates *self, td_note_key *key, bool *is_found) {
    enum { MOST_CANDIDATES = 16 };
    int64_t start = key->c;
    int64_t least_distance = self->rounding_ns + 1;
    td_note_key next = {key->topic, key->a, key->b, start + self->rounding_ns};
    *is_found = false;
    for (int i = 0; i < MOST_CANDIDATES; i++, next.c--) {
        bool has_next = false;
        int rc = td_notes_get_floor(self->notes, &next, &(td_note){0}, &has_next);
        if (rc != SQLITE_OK || !has_next || llabs(next.c - start) >= least_distance) return rc;
        least_distance = llabs(next.c - start);
        *key = next;
        *is_found = true;
    }
    return SQLITE_OK;
}

static size_t bit_of(const td_duplicates *self, const td_event *duplicate) {
    return (size_t)(duplicate->index - self->first_index);
}

static bool is_merged(const td_duplicates *self, const td_event *duplicate) {
    size_t bit = bit_of(self, duplicate);
    return bit / CHAR_BIT < self->is_merged.size &&
           (unsigned char)self->is_merged.data[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

static void set_merged(td_duplicates *self, const td_event *duplicate) {
    size_t bit = bit_of(self, duplicate);
    ((unsigned char *)self->is_merged.data)[bit / CHAR_BIT] |= 1U << bit % CHAR_BIT;
}

/* Appends the record to the log, and sets `place` to its offset there. */
static int log_record(td_duplicates *self, const td_event *duplicate, td_note *place) {
    *place = (td_note){{td_spool_size(&self->log)}};
    if (self->is_merged.size == 0) self->first_index = duplicate->index;
    while (!self->is_merged.failed && self->is_merged.size <= bit_of(self, duplicate) / CHAR_BIT)
        td_buffer_add_char(&self->is_merged, 0);
    return self->is_merged.failed ? SQLITE_NOMEM : td_event_write(&self->log, duplicate);
}

static int index_timeline_task(td_duplicates *self, const td_event *task) {
    int rc = td_notes_put(self->notes, rough_key(TD_NOTE_TIMELINE_TASK, task, true), (td_note){0});
    if (rc != SQLITE_OK) return rc;
    return td_notes_put(self->notes, rough_key(TD_NOTE_TIMELINE_TASK, task, false), (td_note){0});
}

int td_duplicates_index(td_duplicates *self, const td_event *event) {
    td_note place = {0};
    if (event->kind == TD_COMM_TASK)
        return td_notes_put(self->notes, task_key(TD_NOTE_PLANE_TASK, event), place);
    if (is_matched_roughly(self, event, TD_FROM_TIMELINE)) return index_timeline_task(self, event);
    if (event->kind != TD_TASK_NOTE && event->from == TD_FROM_TIMELINE) return SQLITE_OK;

    int rc = log_record(self, event, &place);
    if (rc != SQLITE_OK) return rc;
    if (event->kind == TD_TASK_NOTE) return td_notes_put(self->notes, task_args_key(event), place);
    rc = td_notes_put(self->notes, duplicate_key(event->from, event, 0), place);
    if (rc == SQLITE_OK && is_matched_roughly(self, event, TD_FROM_TABLE))
        rc = td_notes_put(self->notes, rough_key(TD_NOTE_ROUNDED_ROW, event, true), place);
    if (rc != SQLITE_OK || event->task_id == TD_NO_INT) return rc;
    return td_notes_put(self->notes, task_key(TD_NOTE_TABLE_TASK, event), place);
}

int td_duplicates_is_repeat(td_duplicates *self, const td_event *event, bool *is_repeat) {
    *is_repeat = event->from != TD_FROM_TIMELINE && is_merged(self, event);
    /* Of the rows that rounding has made alike, only one was merged. */
    if (!*is_repeat && is_matched_roughly(self, event, TD_FROM_TABLE)) {
        td_note_key key = rough_key(TD_NOTE_TIMELINE_TASK, event, true);
        return find_nearest(self, &key, is_repeat);
    }
    if (event->from != TD_FROM_TIMELINE || event->kind == TD_KERNEL || !is_device_task(event) ||
        event->stream == TD_NO_INT)
        return SQLITE_OK;
    return td_notes_get(self->notes, task_key(TD_NOTE_PLANE_TASK, event), &(td_note){0}, is_repeat);
}

/* Joins two JSON objects. */
static td_text join_args(td_duplicates *self, td_text first, td_text second) {
    if (first.size <= strlen("{}") || first.data[0] != '{') return second.data ? second : first;
    if (second.size <= strlen("{}")) return first;
    td_buffer *joined = &self->args;
    /* `first` is the result of the last call if a record has several duplicates. */
    joined->size = first.data == joined->data ? first.size - 1 : 0;
    if (joined->size == 0) td_buffer_add(joined, (td_text){first.data, first.size - 1});
    td_buffer_add_char(joined, ',');
    td_buffer_add(joined, (td_text){second.data + 1, second.size - 1});
    return td_buffer_text(joined);
}

static int merge_fields(td_duplicates *self, const td_event *duplicate, td_event *event) {
    event->args = join_args(self, event->args, duplicate->args);
    /* The table is more precise about the kind of task and its core, and its times are those that
     * the vendor's summaries add up. */
    if (duplicate->kind == TD_KERNEL && event->kind == TD_OTHER) event->kind = TD_KERNEL;
    if (duplicate->core.data) event->core = duplicate->core;
    if (duplicate->op_type.data) event->op_type = duplicate->op_type;
    if (duplicate->dur != TD_NO_INT && duplicate->from == TD_FROM_TABLE)
        event->dur = duplicate->dur;
    if (duplicate->group.data) event->group = duplicate->group;
    td_event_fill(event, duplicate);
    set_merged(self, duplicate);
    return td_buffer_status(&self->args);
}

/* Merges the record under `key`, if there is one, into `event`; `reader` holds its texts. */
static int merge(td_duplicates *self, td_note_key key, td_spool_reader *reader, td_event *event,
                 bool *is_found) {
    td_note place;
    td_event duplicate;
    int rc = td_notes_get(self->notes, key, &place, is_found);
    if (rc != SQLITE_OK || !*is_found) return rc;
    if (!reader->spool) *reader = td_spool_reader_of(&self->log, STRIDE_BYTES);
    reader->next = place.numbers[0];
    rc = td_event_read(reader, &duplicate);
    if (rc != SQLITE_ROW) return rc;
    if (key.topic == TD_NOTE_ROUNDED_ROW && self->rounding_ns > TD_USABLE_ROUNDING_NS)
        duplicate.dur = duplicate.step = TD_NO_INT; /* it may be another run of the same task */
    return merge_fields(self, &duplicate, event);
}

/* Tries the exact key, and then any stream or step: the timeline may lack them, or number them
 * differently. */
static int merge_nearest(td_duplicates *self, td_note_key key, td_spool_reader *reader,
                         td_event *event, bool *is_found) {
    int rc = key.c == TD_NO_INT ? SQLITE_OK : merge(self, key, reader, event, is_found);
    key.c = TD_ANY;
    return rc == SQLITE_OK && !*is_found ? merge(self, key, reader, event, is_found) : rc;
}

/* Matches without the name, since task_time.csv gives the binary's name or none, and the table
 * gives the operator's. */
static int merge_by_task_id(td_duplicates *self, td_event *event, bool *is_found) {
    td_text own_name = event->name;
    event->name = TD_NO_TEXT; /* so that it takes the table's */
    int rc = merge(self, task_key(TD_NOTE_TABLE_TASK, event), &self->rows, event, is_found);
    if (!*is_found) event->name = own_name;
    return rc;
}

static int merge_roughly(td_duplicates *self, td_event *event, bool has_ids, bool *is_found) {
    td_note_key key = rough_key(TD_NOTE_ROUNDED_ROW, event, has_ids);
    int rc = find_nearest(self, &key, is_found);
    return rc == SQLITE_OK && *is_found ? merge(self, key, &self->rows, event, is_found) : rc;
}

int td_duplicates_merge_tables(td_duplicates *self, td_event *event) {
    static const int offsets[] = {0, -1, 1}; /* a collective's two starts can differ by 1 ns */
    bool is_found = event->from != TD_FROM_TIMELINE || event->start == TD_NO_INT ||
                    !self->notes->has[TD_NOTE_TABLE_ROW];
    int rc = SQLITE_OK;
    if (!is_device_task(event) && event->kind != TD_COMM) return SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && !is_found && i < TD_COUNT(offsets); i++)
        rc = merge_nearest(self, duplicate_key(TD_FROM_TABLE, event, offsets[i]), &self->rows,
                           event, &is_found);
    if (rc == SQLITE_OK && !is_found && event->kind != TD_COMM && event->task_id != TD_NO_INT)
        rc = merge_by_task_id(self, event, &is_found);
    if (rc == SQLITE_OK && !is_found && self->rounding_ns > 0) {
        rc = merge_roughly(self, event, true, &is_found);
        if (rc == SQLITE_OK && !is_found) rc = merge_roughly(self, event, false, &is_found);
    }
    if (rc != SQLITE_OK || event->kind != TD_KERNEL || !self->notes->has[TD_NOTE_TASK_ARGS])
        return rc;
    return merge(self, task_args_key(event), &self->task_args, event, &is_found);
}

int td_duplicates_merge_report(td_duplicates *self, td_event *event) {
    bool is_found = false;
    if (event->kind != TD_COMM || event->from == TD_FROM_REPORT) return SQLITE_OK;
    return merge_nearest(self, duplicate_key(TD_FROM_REPORT, event, 0), &self->reports, event,
                         &is_found);
}

void td_duplicates_free(td_duplicates *self) {
    td_spool_free(&self->log);
    td_buffer_free(&self->rows.window);
    td_buffer_free(&self->reports.window);
    td_buffer_free(&self->task_args.window);
    td_buffer_free(&self->is_merged);
    td_buffer_free(&self->args);
}
