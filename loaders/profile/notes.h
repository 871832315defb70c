/* A key-value index through which the records of a profile find each other. A key is a topic and up
 * to three numbers. All notes are put, then sorted, and only then looked up. They need not fit in
 * memory, since neighbouring records look up neighbouring keys. Each topic below gives its key, a
 * colon, and its value. */
#ifndef TD_NOTES_H
#define TD_NOTES_H
#include "loaders/base/map.h"
#include "loaders/base/sorter.h"

typedef enum td_topic {
    TD_NOTE_OP_FLOW,         /* index of a task: the link of the flow from its operator */
    TD_NOTE_API_FLOW,        /* index of a task: the link of the flow from its API call */
    TD_NOTE_MARK_FLOW,       /* lane, time: the link of the mark's flow that starts or ends there */
    TD_NOTE_MARK_COPY,       /* link: the mark's start and duration on the device */
    TD_NOTE_OP_LAUNCH,       /* link: its time, and its operator's index and offset */
    TD_NOTE_API_LAUNCH,      /* link, merged trace, process: the same, as an API call tells it */
    TD_NOTE_ALLOCATOR,       /* index of an allocation: its operator's offset */
    TD_NOTE_RELEASE,         /* index of an allocation: the time of its release */
    TD_NOTE_TASK_COLLECTIVE, /* index of a task: the operation that it belongs to */
    TD_NOTE_COLLECTIVE,      /* operation: its collective's index and step */
    TD_NOTE_PLANE_TASK,      /* start, stream, task id: nothing */
    TD_NOTE_TABLE_ROW,       /* start, hash of name, stream: the record's offset in the log */
    TD_NOTE_TABLE_TASK,      /* start, stream, task id: the same */
    TD_NOTE_ROUNDED_ROW,     /* hash of name, hash of stream and task id, start: the same */
    TD_NOTE_TIMELINE_TASK,   /* the same key: nothing */
    TD_NOTE_REPORT,          /* 0, hash of name, step: the record's offset in the log */
    TD_NOTE_TASK_ARGS,       /* stream, task id, hash of name: the same */
    TD_TOPICS,
} td_topic;

typedef struct td_note_key {
    int64_t topic, a, b, c;
} td_note_key;

/* As the `c` of a look-up, it matches the greatest `c` that was put. */
#define TD_ANY INT64_MAX

typedef struct td_note {
    int64_t numbers[3];
} td_note;

typedef struct td_notes {
    td_sorter unsealed;
    size_t count, in_block;
    td_spool blocks;
    td_note_key *first_keys; /* one for each block */
    size_t block_count;
    td_spool_reader readers[TD_TOPICS];
    bool has[TD_TOPICS]; /* whether a topic has notes, which saves most look-ups */
} td_notes;

td_notes td_notes_make(size_t budget, td_error *err);
/* Of the notes with one key, the last counts. */
int td_notes_put(td_notes *notes, td_note_key key, td_note note);
/* Call it after the last td_notes_put. `*notes` must not move in memory afterwards. */
int td_notes_seal(td_notes *notes);
/* `*note` is left as it is unless `*is_found`. */
int td_notes_get(td_notes *notes, td_note_key key, td_note *note, bool *is_found);
/* The same for the note with the greatest `c` up to that of `key`, which is then set to it. */
int td_notes_get_floor(td_notes *notes, td_note_key *key, td_note *note, bool *is_found);
void td_notes_free(td_notes *notes);

static inline int64_t td_name_hash(td_text name) {
    return (int64_t)(td_hash(name) >> 1);
}

#endif
