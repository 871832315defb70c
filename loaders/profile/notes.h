/* What the records of a profile leave for each other, under a topic and a few numbers. */
#ifndef TD_NOTES_H
#define TD_NOTES_H
#include "loaders/base/spill_map.h"

typedef enum td_topic {
    TD_NOTE_NAME,            /* hash of an operator's name: the name */
    TD_NOTE_OP_FLOW,         /* index of a task: the link of the flow from its operator */
    TD_NOTE_API_FLOW,        /* index of a task: the link of the flow from its API call */
    TD_NOTE_MARK_FLOW,       /* lane, time: the link of the mark's flow that starts or ends there */
    TD_NOTE_MARK_COPY,       /* link: the mark's start and duration on the device */
    TD_NOTE_OP_LAUNCH,       /* link: its time, and its operator's index and name */
    TD_NOTE_API_LAUNCH,      /* link: the same, as an API call tells it */
    TD_NOTE_TASK_COLLECTIVE, /* index of a task: the operation that it belongs to */
    TD_NOTE_COLLECTIVE,      /* operation: its collective's index and step */
    TD_NOTE_PLANE_TASK,      /* start, stream, task id: nothing */
    TD_NOTE_TABLE_ROW,       /* start, hash of name, stream: the record */
    TD_NOTE_TABLE_NAME,      /* start, stream, task id: the hash of its name in the table */
    TD_NOTE_REPORT,          /* 0, hash of name, step: the record */
    TD_NOTE_TASK_ARGS,       /* stream, task id, hash of name: the record */
    TD_NOTE_MERGED,          /* index of a record that has been merged into another: nothing */
    TD_TOPICS,
} td_topic;

typedef struct td_note_key {
    int64_t topic, a, b, c;
} td_note_key;

typedef struct td_notes {
    td_spill_map map;
    bool has[TD_TOPICS]; /* which spares most profiles most look-ups */
} td_notes;

int td_notes_put(td_notes *notes, td_note_key key, td_tuple value);
/* The fields are valid until the next call, and left as they are unless `*is_found`. */
int td_notes_get(td_notes *notes, td_note_key key, td_field *fields, size_t count, bool *is_found);

static inline int64_t td_name_hash(td_text name) {
    return (int64_t)(td_hash(name) >> 1);
}

#endif
